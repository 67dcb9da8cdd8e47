import { DEFAULT_CONFIG } from "../config/schema.ts";
import { digestOf } from "../conversation/digest.ts";
import { DANGER_PATTERNS } from "../safety/dangers.ts";
import { riskOf } from "../safety/risk.ts";
import { excerpt } from "../safety/secrets.ts";
import { closeness } from "./closeness.ts";
import { candidatesFrom } from "./reply.ts";

/**
 * Steps that make V8 compile our large patterns now, and not between the first reply and its ghost. It does
 * so on a pattern's second use, and apart for text beyond Latin-1.
 */
export function warmUpSteps(): (() => unknown)[] {
  const input = { config: DEFAULT_CONFIG, digest: digestOf([]), commands: [] };
  return ["go on", "go on", "go on →", "go on →"].flatMap((text) => [
    () => excerpt(text, 3, { asked: text }),
    ...DANGER_PATTERNS.map((pattern) => () => pattern.test(text)),
    () => riskOf(text, `${text}?`),
    () => candidatesFrom({ text: "none" }, input, []),
    () => candidatesFrom({ text: `${text}\n0.5 ${text}` }, input, []),
    () => closeness(text, "stop"),
  ]);
}
