import { z } from "zod";
import { isAllowed, isLikely } from "../../machines/suggestion-rules.ts";
import type { Candidate } from "../../machines/suggestion-types.ts";
import { digestOf } from "../conversation/digest.ts";
import type { ShellRun } from "../conversation/messages.ts";
import { handle } from "../events.ts";
import type { OfferSource } from "../host.ts";
import { riskOf } from "../safety/risk.ts";
import { oneLine } from "../safety/text.ts";
import { suggestable } from "./request-blocks.ts";
import { type RequestContext, readReply } from "./send.ts";
import { promptToFix } from "./shell-failure.ts";

const offeredSchema = z.object({ text: z.string().max(4000), probability: z.number().min(0).max(1).default(0.5) });
const offerSchema = z.union([
  z.object({ candidates: offeredSchema.array().max(20) }).transform(({ candidates }) => candidates),
  offeredSchema.transform((one) => [one]),
]);

export type FreeCandidate = Candidate & { source: OfferSource; isUnlikely?: boolean };

/** The suggestions that cost no request: to fix a failed `!` line, the usual first prompt, and other extensions'. */
export class FreeOffers {
  /** The likeliest first. */
  candidates: FreeCandidate[] = [];
  /** Esc has hidden them, until Down or the next turn. */
  isDismissed = false;
  private readonly deps: RequestContext;
  private isWorking = false;
  private shellRun: ShellRun | undefined;
  private received: z.output<typeof offerSchema> = [];
  private hasWarned = false;

  constructor(deps: RequestContext) {
    this.deps = deps;
  }

  readonly on = handle({
    agent_started: () => this.startOver({ isWorking: true }),
    turn_ended: () => {
      this.isWorking = false;
      this.deps.tasks.soon(() => this.update());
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
    this.replace([]);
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
      this.update();
    } else if (!this.hasWarned) {
      this.hasWarned = true;
      const form = "{ candidates: [{ text, probability }] }, with at most 20 texts of 4,000 characters";
      this.deps.host.notify(`suggester: an extension's suggester:offer was ignored. It must be ${form}.`, "warning");
    }
  }

  private update(): void {
    const { host, settings } = this.deps;
    this.replace(this.isWorking || !settings.current().enabled || host.hasOtherSuggester() ? [] : this.gather());
  }

  private gather(): FreeCandidate[] {
    const { host, settings, project, history, completion } = this.deps;
    const config = settings.current();
    const { messages } = host.branch();
    const digest = digestOf(messages);
    const first =
      messages.at(-1)?.role === "bashExecution" ? undefined : history.usualFirstPrompt(completion.audience());
    const own = (text: string, source: OfferSource): FreeCandidate => ({
      ...{ text, source, kind: "prediction", precedent: true },
      risk: riskOf(text, digest.reply),
    });
    const routine = first ? [{ ...own(first.text, "routine"), p: first.probability }] : [];
    const isForgotten = (text: string): boolean => project.forgotten.isIn(text);
    const lines = this.received.map(({ text, probability }) => `${probability.toFixed(3)} ${oneLine(text)}`);
    const habits = { repeated: [], afterSimilar: [] };
    const request = { config, digest, habits, seed: "", commands: suggestable(host.commands()) };
    const received = readReply(lines.join("\n"), false, request, { messages, isForgotten })
      .candidates.filter((each) => each.kind !== "correction" && isAllowed(each))
      .map(
        (each): FreeCandidate => ({
          ...each,
          source: "extension",
          isUnlikely: !isLikely(each, config.suggestion.minConfidence),
        }),
      );
    const fix = this.shellRun && promptToFix(this.shellRun, digest.secrets);
    const all: FreeCandidate[] = [...(fix ? [own(fix, "failure")] : []), ...received, ...routine];
    const rank = ({ p = 1, isUnlikely }: FreeCandidate): number => p - Number(isUnlikely === true);
    return all.filter(({ text }) => !isForgotten(text)).sort((a, b) => rank(b) - rank(a));
  }

  private replace(candidates: FreeCandidate[]): void {
    this.candidates = candidates;
    this.deps.emit({ type: "offer_changed" });
  }
}
