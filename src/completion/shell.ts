import { digestOf } from "../conversation/digest.ts";
import type { BranchMessage } from "../conversation/messages.ts";
import type { FeatureContext } from "../feature.ts";
import type { History } from "../history/index.ts";
import { type Audience, RareWords } from "../history/rare-words.ts";
import type { PastShellRun } from "../history/shell-runs.ts";
import { withoutDestructive } from "../safety/dangers.ts";
import { redact, secretsIn } from "../safety/secrets.ts";

const MAX_LENGTH = 300;
const MAX_MATCHES = 8;
const NOT_FOUND = 127;
/** As in `test:unit`. Each of its two parts is still judged alone. */
const JOINED = /^[a-z]+[-:./_][a-z]+$/;

/** Completes a `!` line from the user's earlier ones in this project, and the agent's commands in this session. */
export class ShellCompleter {
  private readonly context: FeatureContext;
  private readonly history: History;
  private past: PastShellRun[] | undefined;
  /** The user's own first, and of those the newest. Worked out when a `!` line is typed. */
  private known: { commands: string[]; programs: Set<string>; secrets: string[]; rareWords: RareWords } | undefined;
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
    const hasWord = (word: string): boolean => JOINED.test(word) || programs.has(word) || audience.hasWord(word);
    const ghosts = commands
      .filter((command) => typed !== "" && command.startsWith(typed))
      .slice(0, MAX_MATCHES)
      .filter(
        (command) => redact(command, { known: secrets }) === command && !this.context.project.forgotten.isIn(command),
      )
      .map((command) => rareWords.cut(typed, command.slice(typed.length), { project: "", session: "", hasWord }))
      .map((ghost) => withoutDestructive(typed, ghost).trimEnd())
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

  private gather(messages: readonly BranchMessage[]): NonNullable<ShellCompleter["known"]> {
    const wasOff = (timestamp: unknown): boolean => this.history.withheld.reasonFor(timestamp) === "off";
    const [runs, byAgent] = [[...(this.past ?? [])], [] as string[]];
    let isTurnOff = false;
    for (const message of messages) {
      if (message.role === "bashExecution") runs.push({ ...message, session: "" });
      if (message.role === "user") isTurnOff = wasOff(message.timestamp);
      if (message.role !== "assistant" || isTurnOff || !Array.isArray(message.content)) continue;
      for (const block of message.content)
        if (block?.type === "toolCall" && typeof block.arguments?.command === "string")
          byAgent.push(block.arguments.command);
    }
    const fits = (command: string): boolean => command.length <= MAX_LENGTH && !command.includes("\n");
    const typed = runs
      .filter(({ command, timestamp, exitCode }) => fits(command) && !wasOff(timestamp) && exitCode !== NOT_FOUND)
      .slice(-500);
    const agents = byAgent.filter(fits).slice(-200);
    const rareWords = new RareWords();
    for (const { command, session } of [...typed, ...agents.map((command) => ({ command, session: "" }))])
      rareWords.add(command, "", { project: "", session });
    const commands = [
      ...new Set([...agents, ...typed.map(({ command }) => command)].map((each) => each.trim()).reverse()),
    ];
    const recent = typed.slice(-20).flatMap(({ command }) => secretsIn(command));
    // The name of a program that was found is no password, however rare.
    const programs = new Set(commands.map((command) => /^\w*/.exec(command)?.[0] ?? ""));
    return { commands, programs, secrets: [...digestOf(messages).secrets, ...recent], rareWords };
  }
}
