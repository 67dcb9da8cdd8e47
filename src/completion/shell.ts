import { digestOf } from "../conversation/digest.ts";
import { hasFailed, NOT_FOUND } from "../conversation/exit-codes.ts";
import type { BranchMessage } from "../conversation/messages.ts";
import type { FeatureContext } from "../feature.ts";
import type { History } from "../history/index.ts";
import type { PastShellRun } from "../history/shell-runs.ts";
import { redact, secretsIn } from "../safety/secrets.ts";

const MAX_LENGTH = 300;
const MAX_MATCHES = 8;
const MAX_KEPT = { lines: 500, secrets: 20 };

interface Known {
  /** The best first. A private one was a `!!` line, which must not turn into a `!` line. */
  commands: { command: string; isPrivate: boolean; time: number }[];
  secrets: string[];
}

/** Completes a `!` line to the whole of one that the user has typed in this project. */
export class ShellCompleter {
  private readonly context: FeatureContext;
  private readonly history: History;
  private past: PastShellRun[] | undefined;
  /** Worked out when a `!` line is typed. */
  private known: Known | undefined;
  private last: { draft: string; ghosts: string[] } | undefined;

  constructor(context: FeatureContext, history: History) {
    this.context = context;
    this.history = history;
  }

  /** Call when the conversation has changed. */
  outdate(): void {
    [this.known, this.last] = [undefined, undefined];
  }

  /** What could follow the draft, the likeliest first. */
  after(draft: string): string[] {
    if (this.last?.draft === draft) return this.last.ghosts;
    if (!this.past) this.readPast();
    this.known ??= this.gather(this.context.host.branch().messages);
    const { commands, secrets } = this.known;
    const typed = draft.replace(/^\s*!!?\s*/, "");
    const matches = commands
      .filter(
        ({ command, isPrivate }) => typed !== "" && command.startsWith(typed) && (!isPrivate || /^\s*!!/.test(draft)),
      )
      .filter(({ command, time }) => !this.context.project.forgotten.isIn(command, time))
      .map(({ command }) => command);
    const ghosts = [...new Set(matches)]
      .slice(0, MAX_MATCHES)
      .filter((command) => redact(command, { known: secrets }) === command)
      .map((command) => command.slice(typed.length))
      .filter((ghost) => ghost.length > 1);
    this.last = { draft, ghosts };
    return ghosts;
  }

  private readPast(): void {
    this.past = [];
    void this.context.tasks.run(async () => {
      this.past = await this.history.pastShellRuns();
      this.outdate();
      this.context.host.repaint();
    });
  }

  private gather(messages: readonly BranchMessage[]): Known {
    const runs = [...(this.past ?? []), ...messages.filter((message) => message.role === "bashExecution")]
      .filter(
        ({ timestamp, exitCode }) => this.history.withheld.reasonFor(timestamp) !== "off" && exitCode !== NOT_FOUND,
      )
      .filter(({ command }) => command.length <= MAX_LENGTH && !command.includes("\n"))
      .slice(-MAX_KEPT.lines);
    return {
      commands: runs
        .map((run) => ({
          command: run.command.trim(),
          isPrivate: run.excludeFromContext === true,
          rank: rankOf(run),
          time: Number(run.timestamp),
        }))
        .reverse()
        .sort((a, b) => a.rank - b.rank),
      secrets: [
        ...digestOf(messages).secrets,
        ...runs.slice(-MAX_KEPT.secrets).flatMap(({ command }) => secretsIn(command)),
      ],
    };
  }
}

/** A line that has worked goes first, and one that has only failed goes last. */
function rankOf(run: PastShellRun): number {
  if (!run.exitCode) return 0;
  return hasFailed(run) ? 2 : 1;
}
