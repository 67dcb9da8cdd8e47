import { choose, isLikely, strategyFor } from "../../machines/suggestion-rules.ts";
import type { Candidate, Fallback } from "../../machines/suggestion-types.ts";
import type { Config } from "../config/schema.ts";
import { type Feature, handle, type SessionEvent } from "../events.ts";
import type { FeatureContext } from "../feature.ts";
import { endsPrefix } from "../model/last-request.ts";
import { isHeldBack, type Proposal, propose } from "../proposal.ts";
import { answersAfter } from "./answers.ts";
import { Ask, type AskView } from "./ask.ts";
import type { Explanation } from "./explanation.ts";
import { factsOf, gatherTurn } from "./facts.ts";
import { candidatesForOption } from "./options.ts";
import { ReadyMadeSuggestions } from "./ready-made.ts";
import { RepositoryReader } from "./repository-state.ts";
import { type Answer, type RequestContext, type SuggestionSources, sendRequest } from "./send.ts";
import { type SuggestionSnapshot, TurnSuggester } from "./turn.ts";
import { warmUpSteps } from "./warm-up.ts";

/** Starting git holds up a key for a few milliseconds, so typing does it no more often than this. */
const REPOSITORY_FRESH_MS = 60_000;
const READ_ONLY_TOOLS = ["read", "grep", "find", "ls"];

/** The model's suggestions: after each turn, and when the user asks. */
export class Suggestion implements Feature {
  readonly explanations: Explanation[] = [];
  private readonly context: RequestContext;
  private readonly turn: TurnSuggester;
  private readonly ask: Ask;
  private readonly readyMade: ReadyMadeSuggestions;
  private repositoryFreshUntil = 0;

  constructor(context: FeatureContext, sources: SuggestionSources) {
    const repository = new RepositoryReader(context.project.root);
    this.context = { ...context, ...sources, repository, explanations: this.explanations };
    this.turn = new TurnSuggester(this.context);
    this.ask = new Ask(
      this.context,
      () => this.turn.snapshot().context,
      () => this.proposals("").flatMap((each) => (isHeldBack(each) ? [] : { text: each.prompt })),
    );
    this.readyMade = new ReadyMadeSuggestions(this.context);
    this.readRepository();
    context.tasks.soon(...warmUpSteps());
  }

  on(event: SessionEvent): void {
    if (endsPrefix(event)) this.turn.runs.prefixChanged();
    for (const on of [this.turn.on, this.ask.on, this.readyMade.on, this.onOwn]) on(event);
  }

  private readonly onOwn = handle({
    agent_started: () => this.readRepository(),
    tool_ended: ({ name }) => READ_ONLY_TOOLS.includes(name) || this.readRepository({ hasChanged: true }),
    // The user may have committed in another terminal, and may be about to ask.
    draft_changed: ({ draft }) => draft !== "" && Date.now() > this.repositoryFreshUntil && this.readRepository(),
    text_forgotten: () => this.explanations.splice(0),
    shell_ended: () => this.readRepository({ hasChanged: true }),
  });

  /** The whole prompts that the model and the ready-made sources propose, whether or not they continue the draft. */
  proposals(draft: string): Proposal[] {
    const { view } = this.ask;
    // What finishes a draft must not be offered without it, or other extensions would be told of the draft.
    const asked = view.status === "ready" && (draft !== "" || view.draft === "") ? view.candidates : [];
    return [
      ...asked.map((each) => propose(each, "asked", "model")),
      ...this.turnProposals(draft),
      ...this.readyMade.proposals(),
    ];
  }

  private turnProposals(draft: string): Proposal[] {
    const isDismissed = this.snapshot().context.dismissed;
    const candidates = this.turn.candidates();
    // Only the model's first candidate must be likely. A stored offer may have been held back until Down was pressed.
    const lead = candidates.find(({ p }) => p !== undefined);
    const isUnlikely = lead !== undefined && !isLikely(lead, this.context.settings.current().suggestion.minConfidence);
    const proposal = (each: Candidate): Proposal => ({ ...propose(each, "suggestion", "model"), isDismissed });
    return [
      // To name one of the agent's questions or options is to ask for its candidate, however unlikely.
      ...answersAfter(draft, candidates).map(proposal),
      ...candidatesForOption(draft, () => this.context.completion.lastReply, candidates).map(proposal),
      ...candidates.map((each) => ({ ...proposal(each), isUnlikely: isUnlikely && each.p !== undefined })),
    ];
  }

  asked(): AskView {
    return this.ask.view;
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
    const suggestion = { ...config.suggestion, transcriptRolloutPercent: 100 };
    const turn = gatherTurn(this.context, { ...config, suggestion });
    const { kind, fallback } = strategyFor(this.snapshot().context.pacing, factsOf(turn));
    const isTranscript = kind === "transcript";
    const answer = await sendRequest(this.context, { ...turn, purpose: "ab", isTranscript, signal });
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
    this.turn.stop();
    return this.flush();
  }

  /** Starting a process takes milliseconds, so it waits until the key or the request is on its way. */
  private readRepository({ hasChanged = false } = {}): void {
    const { settings, tasks, repository } = this.context;
    if (hasChanged) repository.invalidate();
    this.repositoryFreshUntil = Date.now() + REPOSITORY_FRESH_MS;
    if (settings.current().enabled) tasks.soon(() => repository.refresh());
  }
}
