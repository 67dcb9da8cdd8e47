import { Misuse } from "../commands/arguments.ts";
import { clip, oneLine } from "../safety/text.ts";
import { releaseVersion } from "../store/package.ts";
import { codeOf } from "../store/state-folder.ts";
import { print } from "./terminal.ts";

const USAGE = `Usage: pi-suggester <command>

  report [--json]               Time saved, suggestions taken and money spent
  trace [session] [--brief | --json | --mermaid]
                                What happened in a session, step by step; the latest by default
  seed-trace [limit] [--brief]  How the project's seed was written
  forget [--yes] <text>         Forget every past prompt that holds the text
  eval [--json] [DIR...]        Score completion on pi's session files, one person's in each DIR; yours by default
    --local-model               Score a sample with and without the local model, at a few seconds a prompt
    --requests FILE             Write a sample's requests for any model, as {id, system, user} lines
      --strategy NAME           compact (the default) or transcript-cache
      --words N                 Ask the model to finish each prompt's first N words
    --sample N, --seed S        How many turns are sampled (200), and which (1)
    --answers FILE              Score the model's {id, answer} lines, with the same DIRs
      --pairs FILE              Write each suggestion beside the actual prompt, for a judge
      --labels FILE             Read the judge's {id, usable} lines
  local-model install [--yes] | status | remove
                                A small language model on this machine, for better completion
  --help, --version

report and the traces read the project that the current folder is in.
Exit codes: 0 done, 1 the work could not be done, 2 a wrong command line.`;

/** Returns the exit code. */
export async function main([command, ...argv]: string[]): Promise<number> {
  try {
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
  if (command === "--version") return print(releaseVersion());
  if (command === "trace") return (await import("./inspect.ts")).traceCommand(argv);
  if (command === "seed-trace") return (await import("./inspect.ts")).seedTraceCommand(argv);
  if (command === "report") return (await import("./inspect.ts")).reportCommand(argv);
  if (command === "eval") return (await import("./eval.ts")).evalCommand(argv);
  if (command === "forget") return (await import("./manage.ts")).runForget(argv);
  if (command === "local-model") return (await import("./manage.ts")).runLocalModel(argv);
  throw new Misuse(command === undefined ? "name a command" : `there is no command "${command}"`);
}
