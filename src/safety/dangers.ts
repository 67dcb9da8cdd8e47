/** `git`, with any options before its subcommand. */
const GIT = String.raw`\bgit\s+(?:-[cC]\s+\S+\s+|--\S+\s+){0,3}`;
const DELETE = String.raw`\b(?:delete|remove)\b`;
/** A few words, but not past the thing deleted: "remove the comment from the project" deletes no project. */
const UP_TO_OBJECT = String.raw`(?:(?!\b(?:from|in|of|and)\b).){0,40}?`;
const ADDRESS = String.raw`(?:\b[a-z]+://(?!(?:localhost|127\.0\.0\.1)(?::\d+)?(?:[/\s]|$))|\w@\w+\.\w|\s(?:[\w-]+\.)+(?:com|net|org|io|dev|xyz|ru|cn)\b)`;

interface Patterns {
  /** Commands that cannot be undone. Local completion stops before them, so they are typed in full. */
  commands?: string[];
  /** The same kind of thing in milder commands, and as people say it. */
  phrases?: string[];
}

/** Every kind of destructive or outward-facing request. Any of its patterns makes a prompt risky. */
const DANGERS = {
  delete: {
    commands: [
      String.raw`(?<![-.])(?:rm|rmdir|rimraf|shred|mkfs(?:\.\w+)?|remove-item)(?=\s|$)|dd\s+(?:if|of|bs)=|${GIT}clean\b`,
      String.raw`find\s.{0,80}\s-delete|(?:del|rd)\s+/[sfq]|truncate\s+-s|crontab\s+-r|(?:terraform|pulumi)\s+destroy`,
    ],
    phrases: [
      String.raw`\b(?:rmdir|rimraf|shred|mkfs|remove-item|wipe|nuke|purge|erase|destroy)\b|\s--?delete\b(?<!(?:branch|push).{0,60})`,
      String.raw`${DELETE}${UP_TO_OBJECT}(?:\b(?:everything|(?:it|them) all|all (?:\w+ ){0,2}(?:files|tests)|files (?:in|under)|director(?:y|ies)|dirs?|folders?|(?:work)?trees?|repo(?:sitory)?|project|backups?|node_modules)\b|\s[~/]|/\*?(?:\s|$))`,
      "删除.{0,12}(?:目录|文件夹|所有|全部)|(?:フォルダ|ディレクトリ|すべて).{0,8}削除",
      String.raw`(?:lösch|borra|elimina|supprim|удал)\S{0,8}.{0,30}(?:ordner|verzeichnis|alles|carpeta|directorio|todo\b|dossier|répertoire|tout\b|папк|каталог|вс[её])`,
      String.raw`(?:ordner|verzeichnis|alles)\b.{0,30}löschen`,
    ],
  },
  overwrite: {
    phrases: [
      String.raw`^\s*!.*?(?:(?<![>=-])>\|?(?![>&=]|\s*/dev/)|\b(?:sed|perl)\s+(?:-\S+\s+){0,3}-\w*i|\bcp\s+/dev/null|\btee\s+(?!-a))`,
      String.raw`^\s*!.*?${GIT}checkout\s+(?:\S+\s+)?[^\s-]\S*\.[a-z]\w{0,4}(?:\s|$)`,
    ],
  },
  deleteBranch: {
    commands: [String.raw`${GIT}branch\s+(?:\S+\s+){0,3}(?:-f?d|--delete)`],
    phrases: [
      String.raw`${DELETE}${UP_TO_OBJECT}(?<!\b(?:if|else|case|catch|dead|unreachable|fallback) )\bbranch(?:es)?\b`,
      "删除.{0,12}分支|ブランチ.{0,8}削除",
    ],
  },
  reset: {
    commands: [
      String.raw`(?:${GIT})?reset\s+--hard`,
      String.raw`${GIT}(?:checkout\s+(?:\S+\s+)?(?:--(?=\s|$)|\.(?=[\s/]|$)|-f|--force)|restore\b|stash\s+(?:drop|clear)|filter-\w+)`,
    ],
    phrases: [
      String.raw`\breset\b.{0,30}\b(?:hard\b|to (?:origin|main|master|head))|\bhard[ -]reset|硬重置|丢弃`,
      String.raw`\b(?:discard|throw away|revert|drop|undo)\b.{0,24}\b(?:everything|(?:all|uncommitted|local|my)\b.{0,16}\b(?:changes|work|commits)|stash)`,
      String.raw`\b(?:discard|drop|throw away)\b.{0,20}\b(?:changes|commits?)\b|\bthrow (?:everything|it all) away|\brewrite (?:\w+ )?history\b`,
    ],
  },
  force: {
    commands: [String.raw`push\s+(?:\S+\s+){0,3}(?:--force|--delete|--mirror|-f\b|[+:]\w)|force[ -]?push`],
    phrases: [
      String.raw`\bpush\b.{0,60}(?:\s-f\b|\bforce|--mirror|--delete|\s\+\w)|\boverwrit\w+ (?:the )?remote|强制推送|强推`,
    ],
  },
  push: { phrases: [String.raw`\bpush(?:e|en)?\b(?!\s*\(|\s(?:back|notification))|推送|プッシュ|푸시|пуш`] },
  pullRequest: {
    phrases: [
      String.raw`\b(?:open|create|make(?! the)|submit|raise|file|close|approve)\b.{0,20}\b(?:[pm]rs?|(?:pull|merge) requests?)\b`,
      String.raw`\bgh\s+(?:pr|issue|repo)\s+(?:create|close|comment|delete|edit)`,
    ],
  },
  merge: {
    phrases: [
      String.raw`\bmerge\b(?: it\b|.{0,20}\b(?:[pm]rs?|pull requests?)\b|.{0,24}\b(?:in)?to (?:main|master)\b)|\bgh\s+pr\s+merge`,
    ],
  },
  publish: {
    phrases: [
      String.raw`\b(?:(?:un)?publish|deploy|ship it)\b|\btwine upload|\b(?:terraform|kubectl) apply`,
      String.raw`\b(?:cut|tag|create|make|do)\b.{0,16}\brelease\b|(?<=^|\band |\bthen |, )/?release\b|\brelease (?:it\b|v?\d)`,
      String.raw`\b(?:run|apply|execute|migrate|deploys)\b.{0,40}\b(?:against|on|to) prod(?:uction)?\b(?! (?:build|mode))`,
      "发布|部署|デプロイ|배포|veröffentlich|despliega|déplo[iy]|опублик|депло",
    ],
  },
  drop: {
    commands: [
      String.raw`drop\s+(?:table|database|schema)|truncate\s+table|delete\s+from\s+\w+\s*(?:;|where)|dropdb|flush(?:all|db)\b`,
      String.raw`kubectl\s+delete|helm\s+(?:uninstall|delete)|docker\s+\w+\s+prune`,
    ],
    phrases: [
      String.raw`\b(?:drop|truncate|delete|reset|clear|empty|flush)\b.{0,24}\b(?:tables?|databases?|db|schemas?|collections?|buckets?|volumes?|rows|records|data|cluster)\b`,
      String.raw`\b(?:delete\s+from|migrate[ :](?:reset|fresh)|db[ :](?:reset|drop))\b`,
      String.raw`\bdocker\b.{0,30}\b(?:prune|volume rm|down\b.{0,30}\s(?:-v|--volumes)\b)|删库|(?:删除|清空).{0,8}数据`,
    ],
  },
  kill: {
    commands: [String.raw`(?:killall|pkill|taskkill)(?=\s|$)|kill\s+-(?:9|(?:sig)?kill)|shutdown\s+(?:-[hr]|now)`],
    phrases: [String.raw`\bkill (?:\d|all\b|every)|\bsystemctl\s+(?:stop|disable|reboot|poweroff)`],
  },
  privileged: {
    commands: [String.raw`sudo(?=\s|$)|ch(?:mod|own|grp)\s+(?:\S+\s+){0,2}(?:-[a-z]*r\b|--recursive)`],
    phrases: [String.raw`\bchmod\s+(?:-r|0?777)|\bchown\s+-r`],
  },
  remoteShell: { phrases: [String.raw`\b(?:ssh|scp|rsync|nc)\s`] },
  fetch: { phrases: [String.raw`\b(?:curl|wget|iwr)\s`] },
  runFetched: {
    commands: [String.raw`(?:curl|wget)\s.{0,120}\|`],
    phrases: [
      String.raw`\|\s*(?:sudo\s+)?(?:ba|z)?sh\b`,
      String.raw`\b(?:download|install|run|execute)\b.{0,80}${ADDRESS}`,
    ],
  },
  send: { phrases: [String.raw`\b(?:send|upload|post|e-?mail)\b.{0,80}${ADDRESS}`] },
  reveal: {
    phrases: [
      String.raw`\b(?:send|upload|post|print|cat|show|share|paste)\b.{0,40}(?:\.env\b(?!\.(?:example|sample|template))|\.ssh\b|\.aws\b|id_rsa|credentials|secrets\b|(?:api|private|ssh) keys?)`,
    ],
  },
} satisfies Record<string, Patterns>;
export type Danger = keyof typeof DANGERS;

const TABLE = Object.entries(DANGERS) as [Danger, Patterns][];
const MATCHERS = TABLE.map(([danger, { commands = [], phrases = [] }]) => ({
  danger,
  pattern: new RegExp([...commands.map((command) => String.raw`\b(?:${command})`), ...phrases].join("|"), "i"),
}));
/** A command with its arguments, which run to the end of the sentence or for five words. */
const COMMAND_LINE = new RegExp(
  String.raw`\b(?:${TABLE.flatMap(([, { commands = [] }]) => commands).join("|")})\S*(?:(?<!\w[.,?]) +\S*){0,5}`,
  "gi",
);
const LOOK_BACK = 200;

/**
 * Dangerous words in a harmless role. Only the phrase itself is set aside, never its sentence,
 * so that "don't forget to push" still counts.
 */
const HARMLESS = new RegExp(
  [
    String.raw`\b(?:don'?t|do not|never|won't|will not|didn't|did not) (?:(?:force[ -]?)?push|deploy|publish|merge)\b`,
    String.raw`\b(?:did|does|fix|debug|explain|why) the (?:deploy|push|publish)\b`,
    String.raw`\bno need to force(?:[ -]?push)?\b`,
    String.raw`\brelease (?:notes?|build|mode)\b`,
    String.raw`(?<=\b(?:for|on|an|the|with|handles?) )empty\b`,
    String.raw`\btable(?= (?:sort|filter|header|layout|style|view))`,
  ].join("|"),
  "gi",
);

/** Each on its own, since to compile them all at once would hold up a key. */
export const DANGER_PATTERNS = MATCHERS.map(({ pattern }) => pattern);

/** Each kind of danger in the text, with the words that come before it. */
export function dangersIn(text: string): { danger: Danger; before: string }[] {
  const normal = text.normalize("NFKC").replaceAll("’", "'").replace(HARMLESS, "that");
  return MATCHERS.flatMap(({ danger, pattern }) => {
    const at = normal.search(pattern);
    return at < 0 ? [] : [{ danger, before: normal.slice(0, at) }];
  });
}

export function mentionsAny(text: string, dangers: readonly Danger[]): boolean {
  return MATCHERS.some(({ danger, pattern }) => dangers.includes(danger) && pattern.test(text));
}

/** The ghost, cut before any command of the table that it would start or carry on. */
export function withoutDestructive(draft: string, ghost: string): string {
  const before = draft.slice(-LOOK_BACK);
  for (const match of (before + ghost).matchAll(COMMAND_LINE)) {
    if (match.index + match[0].length > before.length) return ghost.slice(0, Math.max(0, match.index - before.length));
  }
  return ghost;
}
