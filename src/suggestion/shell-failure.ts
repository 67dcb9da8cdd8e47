import { hasFailed, NOT_FOUND } from "../conversation/exit-codes.ts";
import type { ShellRun } from "../conversation/messages.ts";
import { commandsIn, type ShellCommand } from "../conversation/shell-words.ts";

/**
 * The prompt that asks to fix a failed `!` line. It quotes nothing, since the agent has the command and its output.
 * There is none for a mistyped program, or for a line that the agent will not see.
 */
export function promptToFix(run: ShellRun): string | undefined {
  const { command, exitCode, cancelled, excludeFromContext, output = "" } = run;
  const isNotFound = ({ words }: ShellCommand): boolean =>
    ["command not found", "not found", "No such file"].some((error) => output.includes(`${words[0]?.text}: ${error}`));
  const isTypo = exitCode === NOT_FOUND && commandsIn(command).some(isNotFound);
  return hasFailed(run) && !cancelled && !excludeFromContext && !isTypo ? "fix this failure" : undefined;
}
