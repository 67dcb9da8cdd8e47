import type { ShellRun } from "./messages.ts";
import { commandsIn, lineOf } from "./shell-words.ts";

export const NOT_FOUND = 127;
/** A shell reports a signal as 128 and its number. */
const SIGNALS = { first: 129, last: 192 };
/** For these, 1 means "no match", "false" or "they differ". */
const ANSWERS_WITH_ONE =
  /^(?:\S*\/)?(?:[efz]?grep|rg|ag|ack|diff|cmp|test|\[\[?|which|type|command -v|pgrep|pkill|pidof|lsof|printenv|jq -e|git (?:-C \S+ |--no-pager )*(?:grep|check-ignore|merge-base|config|diff.* --(?:quiet|exit-code|no-index)))(?: |$)/;

/** Whether a `!` line went wrong. An exit code that is a signal, or that may be an answer, does not say so. */
export function hasFailed({ command, exitCode }: Pick<ShellRun, "command" | "exitCode">): boolean {
  if (!exitCode || (exitCode >= SIGNALS.first && exitCode <= SIGNALS.last)) return false;
  return exitCode !== 1 || !decidingCommands(command).some((each) => ANSWERS_WITH_ONE.test(each));
}

/** The commands whose exit code may be the line's: the end of each pipeline in its last run of `&&`. */
function decidingCommands(line: string): string[] {
  let deciding: string[] = [];
  for (const command of commandsIn(line)) {
    if (command.after === "|" || command.after === "|&") deciding.pop();
    else if (command.after !== "&&") deciding = [];
    deciding.push(lineOf(command));
  }
  return deciding;
}
