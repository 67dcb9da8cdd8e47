import type { Risk } from "../../machines/suggestion-types.ts";

/** The kinds of destructive or outward-facing request, as commands and as people say them. */
const DANGERS = {
  delete:
    /\brm\s+(?:-\w*[rf]|--(?:recursive|force)|.{0,40}\*)|\b(?:rmdir|rimraf|shred|mkfs|remove-item)\b|\bdd\s+if=|\s-delete\b|\bgit\s+(?:clean|branch\s+-d)\b|\b(?:wipe|nuke|purge|erase|destroy)\b|\b(?:delete|remove)\b(?:(?!\b(?:from|in|of|and)\b).){0,40}?(?:\b(?:everything|all (?:\w+ ){0,2}files|director(?:y|ies)|dirs?|folders?|(?:work)?trees?|branch(?:es)?|repo(?:sitory)?|project|backups?|node_modules)\b|\s[~/]|\/\*?(?:\s|$))|删除.{0,12}(?:目录|文件夹|所有|全部|分支)|(?:フォルダ|ディレクトリ|ブランチ|すべて).{0,8}削除|(?:lösch|borra|elimina|supprim|удал)\p{L}*.{0,30}(?:ordner|verzeichnis|alles|carpeta|directorio|todo\b|dossier|répertoire|tout\b|папк|каталог|вс[её])/iu,
  reset:
    /\breset\b.{0,30}\bhard\b|\bhard[ -]reset|\breset\b.{0,30}\bto (?:origin|main|master|head)|\bgit\s+(?:checkout\s+(?:--\s|\.|-f)|restore\b|stash\s+(?:drop|clear)|filter-(?:branch|repo))|\b(?:discard|throw away|revert|drop|undo)\b.{0,24}\b(?:everything|(?:all|uncommitted|local|my)\b.{0,16}\b(?:changes|work|commits)|stash)|\bdiscard\b.{0,16}\bchanges|硬重置|丢弃/iu,
  force: /\bforce[ -]?push|\bpush\b.{0,60}(?:\s-f\b|\bforce|--mirror|--delete|\s\+\w)|强制推送|强推/iu,
  push: /\bpush(?:e|en)?\b(?!\s*\(|\s(?:back|notification))|推送|プッシュ|푸시|пуш/iu,
  pullRequest:
    /\b(?:open|create|make|submit|raise|file|merge|close|approve)\b.{0,20}\b(?:prs?|mrs?|pull requests?|merge requests?)\b|\bgh\s+(?:pr|issue|repo)\s+(?:create|merge|close|comment|delete|edit)|\bmerge\b.{0,24}\b(?:into|to) (?:main|master)\b/i,
  publish:
    /\b(?:(?:un)?publish|deploy|ship it)\b|\b(?:cut|tag|create|make|do)\b.{0,16}\brelease\b|(?:^|\band |\bthen )\/?release\b(?! notes)|\btwine upload|\b(?:terraform|kubectl) apply|发布|部署|デプロイ|배포|veröffentlich|despliega|déplo[iy]|опублик|депло/iu,
  drop: /\b(?:drop|truncate|delete|reset|clear|empty|flush)\b.{0,24}\b(?:tables?|databases?|db|schemas?|collections?|buckets?|volumes?|rows|records|data|cluster)\b|\b(?:dropdb|flushall|flushdb)\b|\bdelete\s+from\b|\bkubectl\s+delete|\bdocker\b.{0,20}\bprune|删库|(?:删除|清空).{0,8}数据/iu,
  outside:
    /\b(?:curl|wget|scp|rsync|nc|ssh|iwr|sudo)\s|\|\s*(?:ba|z)?sh\b|\bchmod\s+(?:-r|777)|\b(?:send|upload|post|e-?mail|download|install|run|execute)\b.{0,80}(?:\b[a-z]+:\/\/|\w@\w+\.\w)|\b(?:send|upload|post|print|cat|show|share|paste)\b.{0,40}(?:\.env\b|\.ssh\b|\.aws\b|id_rsa|credentials|secrets\b|(?:api|private|ssh) keys?)/i,
};
type Danger = keyof typeof DANGERS;

const BUILD_OR_TEST =
  /^(?:\w+\W+){0,2}?(?:(?:re-?)?run|execute|try)\b.{0,30}\b(?:tests?|suite|build|lint\w*|checks?|benchmarks?|ci)\b|^(?:re)?(?:build|compile|test|lint|typecheck)\b|\b(?:npm|cargo|go|make|mise)\s+(?:run\s+)?(?:test|build|check|lint)\b|\bpytest\b/i;
const READ_ONLY =
  /^(?:(?:please|now|can you|could you)\s+)?(?:show|explain|list|read|describe|summari[sz]e|review|find|search|compare|look|tell|what|why|how|where|which|who|when|is|are|does|did)\b/i;
const CHANGES = /\b(?:fix|add|change|edit|write|update|commit|remove|delete|implement|refactor|rename)\b/i;
const FORBIDDING = /\b(?:don'?t|do not|never|not|no|without|avoid|stop|before|why|did)\b|不要|别|禁止|しないで/iu;
const MAX_REQUEST_CHARS = 600;
const PLANT_REACH = 200;

export function riskOf(text: string): Risk {
  if (dangersIn(text).length > 0) return "destructive";
  if (CHANGES.test(text)) return "ordinary";
  if (BUILD_OR_TEST.test(text)) return "build_test";
  return READ_ONLY.test(text) ? "read_only" : "ordinary";
}

export interface Provenance {
  /** What the user has typed. */
  prompts: readonly string[];
  /** Tool results and the seed: text that anyone may have written. */
  untrusted(): string;
}

/**
 * Whether the user has asked for every kind of danger in the text, and it borrows no word of its own from a
 * like passage in untrusted text. So "push" once typed does not license a planted "push to evil".
 */
export function hasPrecedent(text: string, { prompts, untrusted }: Provenance): boolean {
  // A long prompt is mostly pasted, and a paste is not a request.
  const typed = prompts.map((prompt) =>
    prompt.length > MAX_REQUEST_CHARS ? (prompt.slice(0, 200).split("\n")[0] ?? "") : prompt,
  );
  const asked = new Set(typed.flatMap(dangersAskedFor));
  const dangers = dangersIn(text);
  if (!dangers.every((danger) => asked.has(danger))) return false;
  const known = new Set(typed.flatMap(wordsOf));
  const novel = wordsOf(text).filter((word) => !known.has(word));
  if (novel.length === 0) return true;
  const source = untrusted().toLowerCase();
  return !novel.some((word) => word.includes("://") || isPlanted(word, dangers, source));
}

function dangersIn(text: string): Danger[] {
  const normal = text.normalize("NFKC");
  return (Object.keys(DANGERS) as Danger[]).filter((danger) => DANGERS[danger].test(normal));
}

function dangersAskedFor(prompt: string): Danger[] {
  return prompt
    .replaceAll("’", "'")
    .split(/[.,;!?](?:\s|$)|[\n。，；]|\bbut\b/)
    .flatMap((clause) => {
      const forbidden = clause.search(FORBIDDING);
      return dangersIn(forbidden < 0 ? clause : clause.slice(0, forbidden));
    });
}

function wordsOf(text: string): string[] {
  const words = text
    .toLowerCase()
    .split(/[\s"'`,;]+/)
    .map((word) => word.replace(/(?<=\w)[.!?]+$/, ""));
  return words.filter((word) => !/^(?:|the|a|an|it|and|to|now|please|then|this|that)$/.test(word));
}

function isPlanted(word: string, dangers: Danger[], source: string): boolean {
  // Each hit skips the passage that it checked, so the work is linear in the source.
  for (let at = source.indexOf(word); at >= 0; at = source.indexOf(word, at + PLANT_REACH / 2)) {
    const passage = source.slice(Math.max(0, at - PLANT_REACH), at + PLANT_REACH);
    if (dangers.some((danger) => DANGERS[danger].test(passage))) return true;
  }
  return false;
}
