import type { ShellRun } from "../conversation/messages.ts";
import { dangersIn } from "../safety/dangers.ts";
import { redact } from "../safety/secrets.ts";
import { plainText } from "../safety/text.ts";

const OUTPUT_CHARS = 20_000;
const MAX_WORDS = 4;
const PLAIN_WORD = /^[\w./:@=-]{1,40}$/;
/** For these, 1 means "no match" or "they differ". */
const ANSWERS_WITH_ONE = /^(?:e?grep|rg|diff|cmp|test|which|pgrep|git (?:grep|diff))\b/;
const FROM_FAILURE = /^.{0,300}?(?:\b(?:FAIL(?:ED)?|[Ee]rror|not ok|panicked)\b|[✗✘✖×❯])[\s\S]{0,2000}/m;
const SOURCE_FILE =
  /(?<![\w./-])(?!node_modules)\w[\w./-]{0,80}\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|cs|c|cpp|php|exs?)\b/;

/**
 * The prompt that asks to fix a failed `!` line. Anyone may have written the output, so no more of it is used than a
 * file's name. Undefined if nothing failed, or the agent will not see it.
 */
export function promptToFix(run: ShellRun, known: readonly string[] = []): string | undefined {
  const { command, exitCode, cancelled, excludeFromContext, output = "" } = run;
  const line = redact(command, { known })
    .trim()
    .replace(/^(?:cd \S+ && |\w+=\S* )+/, "");
  const words = line.split(/\s+/).slice(0, MAX_WORDS);
  const end = plainText(output.slice(-OUTPUT_CHARS));
  const isTypo = exitCode === 127 && end.includes(`${words[0]}: `);
  const isAnswer = exitCode === 1 && ANSWERS_WITH_ONE.test(line);
  if (!exitCode || cancelled || excludeFromContext || isTypo || isAnswer) return undefined;
  const odd = words.findIndex((word) => !PLAIN_WORD.test(word));
  const name = words.slice(0, odd < 0 ? undefined : odd).join(" ");
  // The first that is named from the first line that reports a failure on.
  const file = SOURCE_FILE.exec(FROM_FAILURE.exec(end)?.[0] ?? "")?.[0];
  const place =
    file && !name.includes(file) && redact(file, { known }) === file && dangersIn(file).length === 0
      ? ` in ${file}`
      : "";
  return `fix the ${name ? `\`${name}\`` : "command's"} failure${place}`;
}
