import * as z from "zod";
import { isLikely } from "../../machines/suggestion-rules.ts";
import { digestOf } from "../conversation/digest.ts";
import type { BranchMessage, ShellRun } from "../conversation/messages.ts";
import { handle } from "../events.ts";
import { type Proposal, propose } from "../proposal.ts";
import { oneLine } from "../safety/text.ts";
import type { Timer } from "../store/scheduler.ts";
import { suggestable } from "./request-blocks.ts";
import { type RequestContext, readReply } from "./send.ts";
import { promptToFix } from "./shell-failure.ts";

const offeredSchema = z.object({ text: z.string().max(4000), probability: z.number().min(0).max(1).default(0.5) });
const offerSchema = z.union([
  z.object({ candidates: offeredSchema.array().max(20) }).transform(({ candidates }) => candidates),
  offeredSchema.transform((one) => [one]),
]);

/** The suggestions that cost no request: to fix a failed `!` line, the usual first prompt, and other extensions'. */
export class ReadyMadeSuggestions {
  private gathered: Proposal[] = [];
  /** Esc has hidden them, until Down or the next turn. */
  private isDismissed = false;
  /** An extension may offer many times a second, and only the last counts. */
  private readonly updating: Timer;
  private readonly deps: RequestContext;
  private isWorking = false;
  private shellRun: ShellRun | undefined;
  private received: z.output<typeof offerSchema> = [];
  private hasWarned = false;

  constructor(deps: RequestContext) {
    this.deps = deps;
    this.updating = deps.tasks.timer(() => this.update());
  }

  proposals(): Proposal[] {
    return this.gathered.map((each) => ({ ...each, isDismissed: this.isDismissed }));
  }

  readonly on = handle({
    agent_started: () => this.startOver({ isWorking: true }),
    turn_ended: () => {
      this.isWorking = false;
      this.updating.start(0);
    },
    branch_changed: () => {
      this.startOver({ isWorking: false });
      this.update();
    },
    shell_started: () => this.startOver({ isWorking: this.isWorking }),
    shell_ended: ({ run, isOff }) => isOff || this.shellEnded(run),
    offer_received: ({ data }) => this.receive(data),
    history_loaded: () => this.update(),
    history_dropped: () => this.update(),
    settings_changed: () => this.update(),
    ghost_dismissed: ({ ghost }) => {
      this.isDismissed ||= ghost !== undefined;
      this.deps.emit({ type: "offer_changed" });
    },
  });

  private startOver({ isWorking }: { isWorking: boolean }): void {
    [this.isWorking, this.isDismissed, this.shellRun, this.received] = [isWorking, false, undefined, []];
    this.show([]);
  }

  private shellEnded(run: ShellRun): void {
    [this.shellRun, this.isDismissed] = [run, false];
    this.update();
  }

  /** A later offer replaces an earlier one. */
  private receive(data: unknown): void {
    const offer = offerSchema.safeParse(data).data;
    if (offer) {
      this.received = offer.toSorted((a, b) => b.probability - a.probability);
      this.updating.start(0);
    } else if (!this.hasWarned) {
      this.hasWarned = true;
      const form = "{ candidates: [{ text, probability }] }, with at most 20 texts of 4,000 characters";
      this.deps.host.notify(`suggester: an extension's suggester:offer was ignored. It must be ${form}.`, "warning");
    }
  }

  private update(): void {
    this.show(this.isWorking || !this.deps.settings.current().enabled ? [] : this.gather());
  }

  private gather(): Proposal[] {
    const { host, project, history, completion } = this.deps;
    const { messages } = host.branch();
    const first =
      messages.at(-1)?.role === "bashExecution" ? undefined : history.usualFirstPrompt(completion.audience());
    const fix = this.shellRun && promptToFix(this.shellRun);
    const proposals = this.received.length > 0 ? this.fromExtensions(messages) : [];
    if (fix) proposals.push({ prompt: fix, source: "free", author: "failure" });
    const usual = { source: "free", author: "routine", project: project.mainRoot } as const;
    return first ? [...proposals, { ...usual, prompt: first.text, p: first.probability }] : proposals;
  }

  /** Their texts are read as a model's reply is, since they are trusted no more. */
  private fromExtensions(messages: BranchMessage[]): Proposal[] {
    const { host, settings, project } = this.deps;
    const config = settings.current();
    const lines = this.received.map(({ text, probability }) => `${probability.toFixed(3)} ${oneLine(text)}`);
    const request = { config, digest: digestOf(messages), commands: suggestable(host.commands()) };
    const { candidates } = readReply(lines.join("\n"), false, request, { messages, forgotten: project.forgotten });
    const { minConfidence } = config.suggestion;
    return candidates
      .filter(({ kind }) => kind !== "correction")
      .map((each) => ({ ...propose(each, "free", "extension"), isUnlikely: !isLikely(each, minConfidence) }));
  }

  private show(proposals: Proposal[]): void {
    this.gathered = proposals;
    this.deps.emit({ type: "offer_changed" });
  }
}
