import { riskOf } from "../safety/risk.ts";
import { excerpt } from "../safety/secrets.ts";
import { closeness } from "./closeness.ts";
import { parseReply } from "./reply.ts";

const RULES = { maxChars: 200, noSuggestionToken: "", commands: [] };

/**
 * Steps that make V8 compile our large patterns now, and not between the first reply and its ghost. It does
 * so on a pattern's second use, and apart for text beyond Latin-1.
 */
export function warmUpSteps(): (() => unknown)[] {
  return ["go on", "go on", "go on →", "go on →"].flatMap((text) => [
    () => excerpt(text, 3),
    () => parseReply(`${text}\n0.5 ${text}`, RULES),
    () => riskOf(text),
    () => closeness(text, "stop"),
  ]);
}
