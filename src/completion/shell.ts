import { digestOf } from "../conversation/digest.ts";
import { hasFailed, NOT_FOUND } from "../conversation/exit-codes.ts";
import type { ShellRun } from "../conversation/messages.ts";
import type { FeatureContext } from "../feature.ts";
import type { History } from "../history/index.ts";
import { redact, secretsIn } from "../safety/secrets.ts";

const MAX_LENGTH = 300;
const MAX_MATCHES = 8;
const MAX_KEPT = { lines: 500, secrets: 20 };

/** Completes a `!` line to the whole of one that the user has typed in this project. */
export class ShellCompleter {
  private readonly context: FeatureContext;
  private readonly history: History;
  /** The lines of earlier sessions, which are read when the first `!` is typed. */
  private past: ShellRun[] | undefined;
  private secrets: string[] | undefined;
  private last: { draft: string; ghosts: string[] } | undefined;

  constructor(context: FeatureContext, history: History) {
    this.context = context;
    this.history = history;
  }

  /** Call when the conversation has changed. */
  outdate(): void {
    [this.secrets, this.last] = [undefined, undefined];
  }

  /** Call when the draft is a `!` line. */
  prepare(): void {
    if (!this.past) this.readPast();
  }

  /** Call when another session may have new lines. */
  refresh(): void {
    if (this.past) this.readPast();
  }

  /** What could follow the draft, the likeliest first. */
  after(draft: string): string[] {
    if (this.last?.draft !== draft) this.last = { draft, ghosts: this.search(draft) };
    return this.last.ghosts;
  }

  private readPast(): void {
    this.past ??= [];
    void this.context.tasks.run(async () => {
      this.past = await this.history.pastShellRuns();
      this.outdate();
      this.context.host.repaint();
    });
  }

  private search(draft: string): string[] {
    const { host, project } = this.context;
    const { messages } = host.branch();
    const runs = [...(this.past ?? []), ...messages.filter((message) => message.role === "bashExecution")]
      .filter((run) => this.history.withheld.reasonFor(run.timestamp) !== "off" && run.exitCode !== NOT_FOUND)
      .filter(({ command }) => command.length <= MAX_LENGTH && !command.includes("\n"))
      .slice(-MAX_KEPT.lines);
    this.secrets ??= [
      ...digestOf(messages).secrets,
      ...runs.slice(-MAX_KEPT.secrets).flatMap(({ command }) => secretsIn(command)),
    ];
    const typed = draft.replace(/^\s*!!?\s*/, "");
    const matches = runs
      .filter(({ command }) => typed !== "" && command.trim().startsWith(typed))
      // No provider may see a `!!` line, so it must not turn into a `!` line.
      .filter(
        (run) =>
          (!run.excludeFromContext || /^\s*!!/.test(draft)) &&
          !project.forgotten.isIn(run.command, Number(run.timestamp)),
      )
      .reverse()
      .sort((a, b) => rankOf(a) - rankOf(b));
    return [...new Set(matches.map(({ command }) => command.trim()))]
      .slice(0, MAX_MATCHES)
      .filter((command) => redact(command, { known: this.secrets }) === command)
      .map((command) => command.slice(typed.length))
      .filter((ghost) => ghost.length > 1);
  }
}

/** A line that has worked goes first, and one that has only failed goes last. */
function rankOf(run: ShellRun): number {
  if (!run.exitCode) return 0;
  return hasFailed(run) ? 2 : 1;
}
