import { Misuse } from "../commands/front-end.ts";
import { clip, oneLine } from "../safety/text.ts";
import { releaseVersion } from "../store/package.ts";
import { codeOf } from "../store/state-folder.ts";
import { print } from "./terminal.ts";

const USAGE = `Usage: pi-suggester <command>

  report [--json]               Time saved and money spent, and the experiment
  trace [session] [--brief | --json | --mermaid]
                                Replay a session's journal; the latest by default
  seed-trace [limit] [--brief]  Replay the project's seeder runs
  forget [--yes] <text>         Forget every learned prompt that holds the text
  eval [--json] [DIR...]        Score completion while typing on pi's session files
  local-model install [--yes] | status | remove
                                A small language model on this machine, for better completion
  --help, --version

report and the traces read the project that the current folder is in.
Exit codes: 0 done, 1 the work could not be done, 2 a wrong command line.`;

/** Returns the exit code. */
export async function main([command, ...argv]: string[]): Promise<number> {
  try {
    if (command === "eval") return await (await import("./eval.ts")).evalCommand(argv);
    await run(command, argv);
    return 0;
  } catch (error) {
    const isMisuse = error instanceof Misuse || codeOf(error)?.startsWith("ERR_PARSE_ARGS");
    const message = clip(oneLine(error instanceof Error ? error.message : String(error)), 1000);
    process.stderr.write(`pi-suggester: ${message}\n${isMisuse ? `\n${USAGE}\n` : ""}`);
    return isMisuse ? 2 : 1;
  }
}

async function run(command: string | undefined, argv: string[]): Promise<void> {
  if (command === "help" || [command, ...argv].some((word) => word === "--help" || word === "-h")) return print(USAGE);
  if (command === "--version") {
    return print(releaseVersion());
  }
  if (command === "trace") return (await import("./inspect.ts")).traceCommand(argv);
  if (command === "seed-trace") return (await import("./inspect.ts")).seedTraceCommand(argv);
  if (command === "report") return (await import("./inspect.ts")).reportCommand(argv);
  if (command === "forget") return (await import("./manage.ts")).runForget(argv);
  if (command === "local-model") return (await import("./manage.ts")).runLocalModel(argv);
  throw new Misuse(command === undefined ? "name a command" : `there is no command "${command}"`);
}
