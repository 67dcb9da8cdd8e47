import { randomUUID } from "node:crypto";
import type { Api, AssistantMessage, Model } from "@mariozechner/pi-ai";
import type { Spent } from "../config/daily-spend.ts";
import { cheaperModelAt, findModel, isOfProvider } from "../config/models.ts";
import { type Config, type Role, SESSION_DEFAULT } from "../config/schema.ts";
import { mapText } from "../conversation/messages.ts";
import type { Feature, SessionEvent } from "../events.ts";
import type { FeatureContext } from "../feature.ts";
import type { Models, ProviderRequest, ProviderResult } from "../host.ts";
import { totalSpend } from "../journal/ledger.ts";
import { charsOf, costOf, estimateUsage, NO_USAGE, type Purpose, totalTokens, type Usage } from "../journal/usage.ts";
import { redact } from "../safety/secrets.ts";
import { messageOf } from "../safety/text.ts";
import { type CallModel, type ModelAccess, type ModelRequest, type ModelResult, modelName, type Seen } from "./call.ts";
import { type CallCost, costAdvice } from "./cost-advice.ts";
import { LastRequest } from "./last-request.ts";
import { withRoomAfterThinking } from "./payload.ts";
import { explainReason } from "./reasons.ts";
import { supportedThinking, ThinkingRoom } from "./thinking.ts";

const TIMEOUT_MS = 30_000;
const ANSWER_TOKENS = 256;
const AVERAGED_CALLS = 50;
const SUGGESTION_PURPOSES: Purpose[] = ["compact", "transcript", "fallback"];

/** The one way to a model: it checks that a call is allowed, masks what is forgotten, times it out and books what it used. */
export class Gateway implements Feature {
  readonly lastRequest = new LastRequest();
  private readonly deps: FeatureContext;
  private readonly hiddenWords: () => string[];
  private readonly room = new ThinkingRoom();
  private suggestionCalls: CallCost[] = [];
  /** The models whose replies have had a cost. Such a model is not free, even if it lists no price. */
  private readonly billed = new Set<string>();
  /** Some providers require a session id. The conversation's own would send other prefixes to its cache. */
  readonly sideSessionId = randomUUID();

  /** `hiddenWords` are those that other extensions have kept from the agent. */
  constructor(deps: FeatureContext, hiddenWords: () => string[] = () => []) {
    this.deps = deps;
    this.hiddenWords = hiddenWords;
  }

  on(event: SessionEvent): void {
    this.lastRequest.on(event);
    // Or a cap that was reached would still stop the turn after the day's file is deleted.
    if (event.type === "agent_started") void this.deps.settings.dailySpend.refresh();
  }

  stop(): void {}

  /**
   * The model that a role may call now, or what stops it. A missing model is never replaced by another.
   * A variant's config gives the model and thinking only.
   */
  access(role: Role, variant?: Config): ModelAccess {
    const { host, settings, journal } = this.deps;
    const config = settings.current();
    if (!config.enabled) return { blockedBy: "off" };
    if (host.hasOtherSuggester()) return { blockedBy: "rival" };
    if (host.editorProblem()) return { blockedBy: "editor" };
    // The seeder is sent nothing of the conversation.
    if (role === "suggester" && host.watchProblem()) return { blockedBy: "unwatched" };

    const models = host.models();
    const { inference } = variant ?? config;
    const reference = inference[`${role}Model`];
    const model =
      reference === SESSION_DEFAULT ? sessionModel(role, models, config) : availableModel(reference, models);
    if (!model) return { blockedBy: reference === SESSION_DEFAULT ? "no_model" : "model_missing" };
    const isUsersChoice = settings.modelChosen(role) && reference === config.inference[`${role}Model`];
    if (model.provider === "github-copilot" && !isUsersChoice) return { blockedBy: "copilot" };

    const { spend } = journal.ledger();
    const { sessionUsd, sessionTokens, dailyUsd, dailyTokens } = config.budget;
    const isPriced = model.cost.input + model.cost.output > 0;
    const isBilled = isPriced || this.billed.has(modelName(model));
    // A subscription's notional dollars count too: they are our only measure of its quota.
    const reaches = ({ usd, tokens }: Spent, maxUsd: number, maxTokens: number): boolean =>
      (isBilled && usd >= maxUsd) || (!isPriced && tokens >= maxTokens);
    if (reaches(settings.dailySpend.today(), dailyUsd, dailyTokens)) return { blockedBy: "daily_budget" };
    const session = { usd: totalSpend(spend).cost, tokens: spend.unpricedTokens };
    if (reaches(session, sessionUsd, sessionTokens)) return { blockedBy: "budget" };

    const level = inference[`${role}Thinking`];
    const thinking = supportedThinking(model, level === SESSION_DEFAULT ? models.thinking : level);
    return { model, thinking, thinksAnyway: !thinking && this.room.thinksWhenOff(model) };
  }

  callFor(purpose: Purpose, variant?: Config): CallModel {
    return (request) => this.call(purpose, request, variant);
  }

  /** What to do if this model's suggestions are expensive or slow. */
  adviceAbout(model: Model<Api>): string | undefined {
    return costAdvice(modelName(model), this.suggestionCalls);
  }

  private async call(purpose: Purpose, request: ModelRequest, variant: Config | undefined): Promise<ModelResult> {
    const { settings, journal, project } = this.deps;
    const startedAt = Date.now();
    const role = purpose === "seeder" ? "seeder" : "suggester";
    const summarise = (result: ProviderResult): ModelResult => ({
      ...(result.ok ? { ...result, message: result.message as Seen<AssistantMessage> } : result),
      model: modelName(request.model),
      thinking: request.thinking ?? "off",
      latencyMs: Date.now() - startedAt,
    });
    try {
      await Promise.all([project.forgotten.refresh(), settings.dailySpend.refresh()]);
      const refusal = request.signal.aborted ? "aborted" : this.access(role, variant).blockedBy;
      if (refusal)
        return summarise({ ok: false, failure: refusal, detail: explainReason(refusal, role), usage: NO_USAGE });
      // This may be the session's first spend, which must still count after a restart.
      journal.keep();
      const result = summarise(await this.send(request));
      if (result.usage.cost > 0) this.billed.add(result.model);
      settings.dailySpend.add(result.usage);
      journal.note(role === "seeder" ? "reseed" : "suggestion", "usage", { ...result.usage, purpose });
      if (SUGGESTION_PURPOSES.includes(purpose) && !request.signal.aborted) this.adviseOnce(request.model, result);
      return result;
    } catch (error) {
      journal.defect(error);
      return summarise({ ok: false, failure: "internal", detail: messageOf(error), usage: NO_USAGE });
    }
  }

  private async send(request: ModelRequest): Promise<ProviderResult> {
    const { timeoutMs = TIMEOUT_MS } = request;
    const room = this.room.tokensFor(request, this.lastRequest.to(request.model)?.reply);
    const timeout = new AbortController();
    const shaped = this.shape(request, room, AbortSignal.any([request.signal, timeout.signal]));
    const timer = setTimeout(() => timeout.abort(), timeoutMs).unref();
    const result = await this.deps.host.callModel(shaped).finally(() => clearTimeout(timer));
    const usage = usageToBook(request, result);
    if (!result.ok && timeout.signal.aborted) {
      return { ok: false, failure: "timeout", detail: `no reply in ${timeoutMs / 1000} s`, usage };
    }
    return { ...(this.room.check(request, room, result) ?? result), usage };
  }

  private shape(request: ModelRequest, room: number, signal: AbortSignal): ProviderRequest {
    const { model, thinking, context, temperature, sessionId, onPayload, answerTokens = ANSWER_TOKENS } = request;
    const known = this.hiddenWords();
    // Another pi may have forgotten something since the text was checked. A hidden name may be in git or a document.
    const mask = (text: string): string =>
      this.deps.project.forgotten.mask(known.length > 0 ? redact(text, { known }) : text);
    const modelLimit = model.maxTokens || Infinity;
    return {
      model,
      thinking,
      context: { ...context, messages: context.messages.map((each) => mapText(each, mask)) },
      signal,
      onLine: request.onLine,
      maxTokens: Math.min(answerTokens + room, modelLimit),
      temperature: model.reasoning ? undefined : temperature,
      sessionId: sessionId ?? this.sideSessionId,
      oneOff: sessionId === undefined,
      extraHeaders: this.lastRequest.to(model)?.headers,
      onPayload: (body) => withRoomAfterThinking(onPayload ? onPayload(body) : body, modelLimit),
    };
  }

  private adviseOnce(model: Model<Api>, call: ModelResult): void {
    const cost = { model: call.model, usage: call.usage, latencyMs: call.latencyMs };
    this.suggestionCalls = [...this.suggestionCalls, cost].slice(-AVERAGED_CALLS);
    const advice = this.adviceAbout(model);
    if (advice && this.deps.settings.remembered.firstTime(`cost-advice:${call.model}`))
      this.deps.host.notify(`suggester: ${advice}`, "warning");
  }
}

function sessionModel(role: Role, { current, available }: Models, { inference }: Config): Model<Api> | undefined {
  if (!current || role !== "suggester" || !inference.cheaperModels) return current;
  const cheaper = cheaperModelAt(current.provider, inference.cheaperModels, available());
  return cheaper && cheaper.cost.input <= current.cost.input ? cheaper : current;
}

function availableModel(reference: string, { available, all, current }: Models): Model<Api> | undefined {
  const found = findModel(reference, available(), current?.provider);
  if (!found || isOfProvider(reference, found.provider)) return found;
  // After a logout from Anthropic, "anthropic/x" must not turn into a router's model with that id.
  return all().some((model) => `${model.provider}/${model.id}` === reference) ? undefined : found;
}

/** Most providers report usage last, or never, yet bill for a request that was cancelled or broke off. */
function usageToBook(request: ModelRequest, result: ProviderResult): Usage {
  const { usage, message } = result;
  // A provider that an extension registered may count tokens and leave the price out.
  if (result.ok && totalTokens(usage) > 0) return { ...usage, cost: usage.cost || costOf(request.model, usage) };
  const wasWorkedOn = result.ok || result.failure === "aborted" || (message !== undefined && charsOf(message) > 0);
  return wasWorkedOn ? estimateUsage(request, usage, message) : usage;
}
