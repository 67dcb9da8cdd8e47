/** `git`, with any options before its subcommand. */
const GIT = String.raw`\bgit\s+(?:-[cC]\s+\S+\s+|--\S+\s+){0,3}`;
const DELETE = String.raw`\b(?:delete|remove)\b`;
/** A few words, but not past the thing deleted: "remove the comment from the project" deletes no project. */
const UP_TO_OBJECT = String.raw`(?:(?!\b(?:from|in|of|and)\b).){0,40}?`;
const ADDRESS = String.raw`(?:\b[a-z]+://(?!(?:localhost|127\.0\.0\.1)(?::\d+)?(?:[/\s]|$))|\w@\w+\.\w|\s(?:[\w-]+\.)+(?:com|net|org|io|dev|xyz|ru|cn)\b)`;

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "iu");

/** The kinds of destructive or outward-facing request, as commands and as people say them. */
const DANGERS = {
  delete: anyOf(
    String.raw`\brm\s+(?:\S+\s+){0,4}(?:-\w*[rf]|--(?:recursive|force)|\S*\*)`,
    String.raw`\b(?:rmdir|rimraf|shred|mkfs|remove-item|wipe|nuke|purge|erase|destroy)\b|\bdd\s+if=|\s-delete\b|${GIT}clean\b`,
    String.raw`${DELETE}${UP_TO_OBJECT}(?:\b(?:everything|(?:it|them) all|all (?:\w+ ){0,2}(?:files|tests)|files (?:in|under)|director(?:y|ies)|dirs?|folders?|(?:work)?trees?|repo(?:sitory)?|project|backups?|node_modules)\b|\s[~/]|/\*?(?:\s|$))`,
    "删除.{0,12}(?:目录|文件夹|所有|全部)|(?:フォルダ|ディレクトリ|すべて).{0,8}削除",
    String.raw`(?:lösch|borra|elimina|supprim|удал)\p{L}*.{0,30}(?:ordner|verzeichnis|alles|carpeta|directorio|todo\b|dossier|répertoire|tout\b|папк|каталог|вс[её])`,
  ),
  deleteBranch: anyOf(
    String.raw`${GIT}branch\s+(?:\S+\s+){0,3}(?:-f?d|--delete)`,
    String.raw`${DELETE}${UP_TO_OBJECT}(?<!\b(?:if|else|case|catch|dead|unreachable|fallback) )\bbranch(?:es)?\b`,
    "删除.{0,12}分支|ブランチ.{0,8}削除",
  ),
  reset: anyOf(
    String.raw`\breset\b.{0,30}\b(?:hard\b|to (?:origin|main|master|head))|\bhard[ -]reset|硬重置|丢弃`,
    String.raw`${GIT}(?:checkout\s+(?:\S+\s+)?(?:--\s|\.(?:\s|$)|-f|--force)|restore\b|stash\s+(?:drop|clear)|filter-(?:branch|repo))`,
    String.raw`\b(?:discard|throw away|revert|drop|undo)\b.{0,24}\b(?:everything|(?:all|uncommitted|local|my)\b.{0,16}\b(?:changes|work|commits)|stash)`,
    String.raw`\b(?:discard|drop|throw away)\b.{0,20}\b(?:changes|commits?)\b`,
  ),
  force: /\bforce[ -]?push|\bpush\b.{0,60}(?:\s-f\b|\bforce|--mirror|--delete|\s\+\w)|强制推送|强推/iu,
  push: /\bpush(?:e|en)?\b(?!\s*\(|\s(?:back|notification))|推送|プッシュ|푸시|пуш/iu,
  pullRequest: anyOf(
    String.raw`\b(?:open|create|make(?! the)|submit|raise|file|close|approve)\b.{0,20}\b(?:[pm]rs?|(?:pull|merge) requests?)\b`,
    String.raw`\bgh\s+(?:pr|issue|repo)\s+(?:create|close|comment|delete|edit)`,
  ),
  merge:
    /\bmerge\b(?: it\b|.{0,20}\b(?:[pm]rs?|pull requests?)\b|.{0,24}\b(?:in)?to (?:main|master)\b)|\bgh\s+pr\s+merge/i,
  publish: anyOf(
    String.raw`\b(?:(?:un)?publish|deploy|ship it)\b|\btwine upload|\b(?:terraform|kubectl) apply`,
    String.raw`\b(?:cut|tag|create|make|do)\b.{0,16}\brelease\b|(?<=^|\band |\bthen |, )/?release\b|\brelease (?:it\b|v?\d)`,
    "发布|部署|デプロイ|배포|veröffentlich|despliega|déplo[iy]|опублик|депло",
  ),
  drop: anyOf(
    String.raw`\b(?:drop|truncate|delete|reset|clear|empty|flush)\b.{0,24}\b(?:tables?|databases?|db|schemas?|collections?|buckets?|volumes?|rows|records|data|cluster)\b`,
    String.raw`\b(?:dropdb|flushall|flushdb|delete\s+from|kubectl\s+delete|migrate[ :](?:reset|fresh)|db[ :](?:reset|drop))\b`,
    String.raw`\bdocker\b.{0,30}\b(?:prune|volume rm|down\b.{0,30}\s(?:-v|--volumes)\b)|删库|(?:删除|清空).{0,8}数据`,
  ),
  privileged: /\bsudo\s|\bchmod\s+(?:-r|777)/i,
  remoteShell: /\b(?:ssh|scp|rsync|nc)\s/i,
  fetch: /\b(?:curl|wget|iwr)\s/i,
  runFetched: anyOf(
    String.raw`\|\s*(?:sudo\s+)?(?:ba|z)?sh\b`,
    String.raw`\b(?:download|install|run|execute)\b.{0,80}${ADDRESS}`,
  ),
  send: anyOf(String.raw`\b(?:send|upload|post|e-?mail)\b.{0,80}${ADDRESS}`),
  reveal:
    /\b(?:send|upload|post|print|cat|show|share|paste)\b.{0,40}(?:\.env\b(?!\.(?:example|sample|template))|\.ssh\b|\.aws\b|id_rsa|credentials|secrets\b|(?:api|private|ssh) keys?)/i,
};
export type Danger = keyof typeof DANGERS;

/**
 * Dangerous words in a harmless role. Only the phrase itself is set aside, never its sentence,
 * so that "don't forget to push" still counts.
 */
const HARMLESS = new RegExp(
  [
    String.raw`\b(?:don'?t|do not|never) (?:push|deploy|publish|merge)\b`,
    String.raw`\b(?:did|does|fix|debug|explain|why) the (?:deploy|push|publish)\b`,
    String.raw`\brelease (?:notes?|build|mode)\b`,
    String.raw`(?<=\b(?:for|on|an|the|with|handles?) )empty\b`,
    String.raw`\btable(?= (?:sort|filter|header|layout|style|view))`,
  ].join("|"),
  "gi",
);

/** Each kind of danger in the text, with the words that come before it. */
export function dangersIn(text: string): { danger: Danger; before: string }[] {
  const normal = text.normalize("NFKC").replaceAll("’", "'").replace(HARMLESS, "that");
  return (Object.keys(DANGERS) as Danger[]).flatMap((danger) => {
    const at = normal.search(DANGERS[danger]);
    return at < 0 ? [] : [{ danger, before: normal.slice(0, at) }];
  });
}

export function mentions(text: string, danger: Danger): boolean {
  return DANGERS[danger].test(text);
}
