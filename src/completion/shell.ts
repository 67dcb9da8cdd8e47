import { digestOf } from "../conversation/digest.ts";
import { type BranchMessage, textOf } from "../conversation/messages.ts";
import type { FeatureContext } from "../feature.ts";
import type { History } from "../history/index.ts";
import { type Audience, RareWords } from "../history/rare-words.ts";
import type { PastShellRun } from "../history/shell-runs.ts";
import { withoutDestructive } from "../safety/dangers.ts";
import { redact, secretsIn } from "../safety/secrets.ts";

const MAX_LENGTH = 300;
const MAX_MATCHES = 8;
const MAX_KEPT = { typed: 500, byAgent: 200, secrets: 20 };
const NOT_FOUND = 127;
/** A path, or two parts joined as in `test:unit` or `--dry-run`. Each part is still judged alone. */
const COMPOUND = /\/|^-{0,2}[a-z]+[-:._][a-z]+$/;
const JOINED = /^[a-z]+[-:./_][a-z]+$/;

interface Known {
  /** The user's own first, and of those the newest. `isPrivate`: a `!!` line, which must not turn into a `!` line. */
  commands: { command: string; isPrivate: boolean }[];
  /** The name of a program that was found is no password, however rare. */
  programs: Set<string>;
  secrets: string[];
  rareWords: RareWords;
}

/** Completes a `!` line from the user's earlier ones in this project, and the agent's commands in this session. */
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
  after(draft: string, audience: Audience): string[] {
    if (this.last?.draft === draft) return this.last.ghosts;
    if (!this.past) this.readPast();
    this.known ??= this.gather(this.context.host.branch().messages);
    const { commands, programs, secrets, rareWords } = this.known;
    const typed = draft.replace(/^\s*!!?\s*/, "");
    const allowedPart = (command: string): string => {
      const compounds = command.split(" ").filter((word) => COMPOUND.test(word));
      const hasWord = (word: string): boolean =>
        programs.has(word) ||
        audience.hasWord(word) ||
        (JOINED.test(word) && compounds.some((each) => each.includes(word)));
      const known = rareWords.cut(typed, command.slice(typed.length), { project: "", session: "", hasWord });
      return withoutDestructive(typed, known).trimEnd();
    };
    const matches = commands
      .filter(
        ({ command, isPrivate }) => typed !== "" && command.startsWith(typed) && (!isPrivate || /^\s*!!/.test(draft)),
      )
      .map(({ command }) => command);
    const ghosts = [...new Set(matches)]
      .slice(0, MAX_MATCHES)
      .filter(
        (command) => redact(command, { known: secrets }) === command && !this.context.project.forgotten.isIn(command),
      )
      .map(allowedPart)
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
    const wasOff = (timestamp: unknown): boolean => this.history.withheld.reasonFor(timestamp) === "off";
    const present = messages.flatMap((message) =>
      message.role === "bashExecution" ? { ...message, session: "" } : [],
    );
    const typed = [...(this.past ?? []), ...present]
      .filter(({ timestamp, exitCode }) => !wasOff(timestamp) && exitCode !== NOT_FOUND)
      .slice(-MAX_KEPT.typed);
    const byAgent = commandsRun(messages, wasOff)
      .slice(-MAX_KEPT.byAgent)
      .map((command) => ({ command, session: "", excludeFromContext: false }));
    const runs = [...byAgent, ...typed].filter(
      ({ command }) => command.length <= MAX_LENGTH && !command.includes("\n"),
    );
    const rareWords = new RareWords();
    for (const { command, session } of runs) rareWords.add(command, "", { project: "", session });
    return {
      commands: runs
        .map((run) => ({ command: run.command.trim(), isPrivate: run.excludeFromContext === true }))
        .reverse(),
      programs: new Set(runs.map(({ command }) => /^\w*/.exec(command)?.[0] ?? "")),
      secrets: [
        ...digestOf(messages).secrets,
        ...runs.slice(-MAX_KEPT.secrets).flatMap(({ command }) => secretsIn(command)),
      ],
      rareWords,
    };
  }
}

/** The agent's shell commands, less those that were refused, or ran while the suggester was off. */
function commandsRun(messages: readonly BranchMessage[], wasOff: (timestamp: unknown) => boolean): string[] {
  const calls = new Map<string, unknown>();
  let isOff = false;
  return messages.flatMap((message) => {
    if (message.role === "user") isOff = wasOff(message.timestamp);
    if (message.role === "assistant" && Array.isArray(message.content))
      for (const block of message.content)
        if (block?.type === "toolCall") calls.set(block.id, block.arguments?.command);
    if (message.role !== "toolResult" || message.toolName !== "bash" || isOff) return [];
    const command = calls.get(message.toolCallId);
    const hasRun = !message.isError || /exited with code \d+\s*$/.test(textOf(message).slice(-100));
    return hasRun && typeof command === "string" ? command : [];
  });
}
