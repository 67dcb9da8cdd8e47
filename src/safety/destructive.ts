const COMMANDS = [
  String.raw`(?:rm|rmdir|sudo|shred|mkfs(?:\.\w+)?|dd|killall|pkill|Remove-Item)(?=\s|$)`,
  String.raw`git\s+(?:reset\s+--hard|clean|restore|checkout\s+(?:--|\.|-f)|stash\s+(?:drop|clear)|branch\s+-D|filter-\w+)`,
  String.raw`push\s+(?:\S+\s+){0,3}(?:--force|--delete|--mirror|-f\b|[+:]\w)|force[- ]push|reset\s+--hard`,
  String.raw`drop\s+(?:table|database|schema)|truncate\s+(?:table|-s)|delete\s+from\s+\w+\s*(?:;|where)`,
  String.raw`(?:chmod|chown)\s+-R|kill\s+-9|find\s.{0,80}\s-delete|del\s+/[sfq]`,
  String.raw`kubectl\s+delete|(?:terraform|pulumi)\s+destroy|docker\s+\w+\s+prune|(?:curl|wget)\s.{0,120}\|`,
];
/** A command with its arguments, which run to the end of the sentence or for five words. */
const DESTRUCTIVE = new RegExp(String.raw`\b(?:${COMMANDS.join("|")})\S*(?:(?<!\w[.,?]) +\S*){0,5}`, "gi");
const LOOK_BACK = 200;

/** The ghost, cut before any destructive command that it would start or carry on. Those are typed in full. */
export function withoutDestructive(draft: string, ghost: string): string {
  const before = draft.slice(-LOOK_BACK);
  for (const match of (before + ghost).matchAll(DESTRUCTIVE)) {
    if (match.index + match[0].length > before.length) return ghost.slice(0, Math.max(0, match.index - before.length));
  }
  return ghost;
}
