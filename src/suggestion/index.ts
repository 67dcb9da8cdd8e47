import { choose, isLikely, strategyFor } from "../../machines/suggestion-rules.ts";
import type { Candidate, Fallback } from "../../machines/suggestion-types.ts";
import type { Config } from "../config/schema.ts";
import type { Feature, SessionEvent } from "../events.ts";
import { handle } from "../events.ts";
import type { FeatureContext } from "../feature.ts";
import { endsPrefix } from "../model/last-request.ts";
import type { Timer } from "../store/scheduler.ts";
import type { AskView } from "./ask.ts";
import { Ask } from "./ask.ts";
import { Explanations } from "./explanation.ts";
import { factsOf, gatherTurn } from "./facts.ts";
import { type FreeCandidate, FreeOffers } from "./free-offers.ts";
import { candidatesForOption } from "./options.ts";
import { RepositoryReader } from "./repository-state.ts";
import type { Answer, RequestContext, SuggestionSources } from "./send.ts";
import { sendRequest } from "./send.ts";
import type { SuggestionSnapshot } from "./turn.ts";
import { Turn } from "./turn.ts";
import { warmUpSteps } from "./warm-up.ts";

/** Starting git holds up a key for a few milliseconds, so typing does it no more often than this. */
const REPOSITORY_FRESH_MS = 60_000;
const READ_ONLY_TOOLS = ["read", "grep", "find", "ls"];

/** One reply of the model: whole prompts, the likeliest first. */
export interface CandidateList {
  id: string;
  /** The draft that was sent with the request. */
  draft: string;
  /** `isUnlikely`: it was not shown until the user asked for more. */
  candidates: readonly (Candidate & { isUnlikely?: boolean })[];
}

/** The model's suggestions: after each turn, and when the user asks. */
export class Suggestion implements Feature {
  readonly explanations = new Explanations();
  private readonly context: RequestContext;
  private readonly turn: Turn;
  private readonly ask: Ask;
  private readonly free: FreeOffers;
  private readonly publishing: Timer;
  private published = "[]";
  /** The marked answers to the ask key, which are stored nowhere. */
  private readonly markedAsks = new Set<string>();
  private repositoryFreshUntil = 0;

  constructor(context: FeatureContext, sources: SuggestionSources) {
    const repository = new RepositoryReader(context.project.root);
    this.context = { ...context, ...sources, repository, explanations: this.explanations };
    this.turn = new Turn(this.context);
    this.ask = new Ask(
      this.context,
      () => this.turn.snapshot().context,
      () => this.offered(),
    );
    this.free = new FreeOffers(this.context);
    this.publishing = context.tasks.timer(() => this.publish());
    this.publishing.start(0);
    this.readRepository();
    context.tasks.soon(...warmUpSteps());
  }

  on(event: SessionEvent): void {
    if (endsPrefix(event)) this.turn.runs.prefixChanged();
    for (const on of [this.turn.on, this.ask.on, this.free.on, this.onOwn]) on(event);
  }

  private readonly onOwn = handle({
    agent_started: () => this.readRepository(),
    tool_ended: ({ name }) => {
      if (READ_ONLY_TOOLS.includes(name)) return;
      this.context.repository.invalidate();
      this.readRepository();
    },
    // The user may have committed in another terminal, and may be about to ask.
    draft_changed: ({ draft }) => draft !== "" && Date.now() > this.repositoryFreshUntil && this.readRepository(),
    frame_painted: ({ ghost }) =>
      ghost?.source === "asked" && ghost.isRisky && this.markedAsks.add(ghost.draft + ghost.text),
    text_forgotten: () => this.explanations.clear(),
    shell_ended: () => {
      this.context.repository.invalidate();
      this.readRepository();
    },
    offer_changed: () => {
      this.context.host.repaint();
      this.publishing.start(0);
    },
  });

  /** What is on offer for the last turn. */
  suggested(): CandidateList | undefined {
    const { offer, dismissed, attempt } = this.turn.snapshot().context;
    if (!offer || dismissed) return undefined;
    const lead = offer.candidates.find(({ p }) => p !== undefined);
    const isUnlikely = lead !== undefined && !isLikely(lead, attempt.turn?.minConfidence ?? 0);
    const candidates = offer.candidates.map((each) => ({ ...each, isUnlikely: isUnlikely && each.p !== undefined }));
    return { id: offer.run, draft: "", candidates };
  }

  /** The likely ones of the suggestions that need no request, if they go in this place: before the model's where likelier. */
  freeOffer(place: "before" | "after"): FreeCandidate[] {
    const { candidates } = this.free;
    const { kind = "compaction", p = 1 } = this.suggested()?.candidates[0] ?? {};
    const isBefore = kind === "compaction" || (kind !== "correction" && (candidates[0]?.p ?? 1) > p);
    if (this.free.isDismissed || isBefore !== (place === "before")) return [];
    return candidates.filter(({ isUnlikely }) => !isUnlikely);
  }

  /** All of them, for Down. */
  allFree(): FreeCandidate[] {
    return this.free.candidates;
  }

  /** All that is on offer for an empty editor. The first is the ghost. */
  offered(): FreeCandidate[] {
    const fromModel = (candidates: readonly Candidate[] = []): FreeCandidate[] =>
      candidates.map((each) => ({ ...each, source: "model" }));
    const { draft, candidates: asked } = this.ask.view;
    const all = [
      ...fromModel(draft === "" ? asked : []),
      ...this.freeOffer("before"),
      ...fromModel(this.suggested()?.candidates),
      ...this.freeOffer("after"),
    ];
    return all.filter(({ text }, at) => all.findIndex((each) => each.text === text) === at);
  }

  /** The last turn's candidates, likely or not, for the agent's option that the draft names. */
  answerTo(draft: string): CandidateList | undefined {
    const { offer, heldBack, dismissed, attempt } = this.turn.snapshot().context;
    const reply = (): string => this.context.completion.lastReply;
    const candidates = candidatesForOption(draft, reply, dismissed ? [] : [...(offer?.candidates ?? []), ...heldBack]);
    return candidates.length > 0 ? { id: attempt.run, draft: "", candidates } : undefined;
  }

  asked(): AskView {
    return this.ask.view;
  }

  /** What this session has offered as risky. */
  markedTexts(): string[] {
    const candidates = this.context.journal.ledger().offers.flatMap((offer) => offer.candidates);
    return [...candidates.filter(({ risk }) => risk === "destructive").map(({ text }) => text), ...this.markedAsks];
  }

  /** The suggestion chart's state. */
  snapshot(): SuggestionSnapshot {
    return this.turn.snapshot();
  }

  /** `evictions`: compact requests in a row after which the conversation had lost its cache. */
  counts(): { evictions: number; asks: { shown: number; accepted: number } } {
    return { evictions: this.turn.runs.evictions, asks: this.ask.snapshot().context.totals };
  }

  /** What another config would show for the present turn, by the chart's own rules, with nothing offered. */
  async preview(config: Config, signal: AbortSignal): Promise<{ answer: Answer; text?: string; fallback?: Fallback }> {
    // A comparison of variants is no place for the rollout's coin.
    const turn = gatherTurn(this.context, {
      ...config,
      suggestion: { ...config.suggestion, transcriptRolloutPercent: 100 },
    });
    const { kind, fallback } = strategyFor(this.snapshot().context.pacing, factsOf(turn));
    const answer = await sendRequest(this.context, {
      config,
      branch: turn.branch,
      conversation: kind === "transcript" ? turn.conversation : undefined,
      callModel: this.context.gateway.callFor("ab", config),
      signal,
    });
    const rules = { checkCourse: false, minConfidence: config.suggestion.minConfidence };
    const [shown] = choose(rules, answer.failure ? [] : answer.candidates).shown;
    return { answer, text: shown?.text, fallback: fallback ?? undefined };
  }

  /** Resolves once the record of every finished request is on disk. */
  flush(): Promise<void> {
    return this.turn.runs.flush();
  }

  stop(): Promise<void> {
    this.context.repository.invalidate();
    this.ask.stop();
    if (this.published !== "[]") this.context.host.publish({ version: 1, candidates: [] });
    return this.turn.stop();
  }

  private publish(): void {
    const { host } = this.context;
    const candidates = this.offered().map(({ text, p, risk, source }) => ({
      text,
      probability: p ?? null,
      risk,
      source,
    }));
    if (JSON.stringify(candidates) === this.published) return;
    this.published = JSON.stringify(candidates);
    host.publish({ version: 1, candidates });
    // An RPC client is taken to show what it is sent, so that unused suggestions slow the requests there too.
    if (!host.hasEditor) this.turn.painted(candidates[0]?.source === "model");
  }

  /** Starting a process takes milliseconds, so it waits until the key or the request is on its way. */
  private readRepository(): void {
    const { settings, tasks, repository } = this.context;
    this.repositoryFreshUntil = Date.now() + REPOSITORY_FRESH_MS;
    if (settings.current().enabled) tasks.soon(() => repository.refresh());
  }
}
