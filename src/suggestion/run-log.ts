import { CACHE_WINDOW_MS } from "../../machines/suggestion-rules.ts";
import type { SuggestionContext } from "../../machines/suggestion-types.ts";
import { RUNS, type Run, type RunRecord } from "../journal/runs.ts";
import { totalUsage, type Usage } from "../journal/usage.ts";
import { Log } from "../store/log.ts";
import type { StateFolder } from "../store/state-folder.ts";
import type { Described } from "../store/text-fields.ts";
import { type FinishedTurn, promptTokensOf } from "./facts.ts";
import type { Answer } from "./send.ts";
import type { Comparison } from "./steering.ts";

/** A run is stored in the project, so none of its strings is text. */
type RunLabels = Record<"id" | "model" | "variant" | "fallback" | "matched" | "risk", "label">;

type OpenRun = Pick<Run, "id" | "at" | "variant" | "turn"> & { calls: Promise<Usage | undefined>[] };

/** Writes down each attempt and what came of it, for the report. It decides nothing. */
export class RunLog {
  /** Compact requests in a row after which the conversation had lost its cache. */
  evictions = 0;
  /** A server that has never reported a cached token may just not count them. */
  private hasCacheCounts = false;
  private readonly file;
  private open: OpenRun | undefined;
  private awaitingNext: Omit<Run, "usage"> | undefined;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(folder: StateFolder) {
    this.file = new Log(folder, RUNS);
  }

  begin(id: string, variant: string, { digest }: FinishedTurn): void {
    const turn = { promptTokens: promptTokensOf(digest.last), cost: rounded(digest.cost) };
    this.open = { id, at: Date.now(), variant, turn, calls: [] };
  }

  /** Charges a request to the open run. */
  charge(answer: Promise<Answer>): void {
    this.open?.calls.push(answer.then(({ call }) => call?.usage).catch(() => undefined));
  }

  /** Closes the open run. `context` is the chart's at its end. A cancelled call's usage arrives a moment later. */
  end(context: SuggestionContext, ending: "answered" | "failed" | "cancelled"): void {
    const run = this.open;
    this.open = undefined;
    const lead = ending === "cancelled" ? undefined : context.offer?.candidates[0];
    if (!run || (run.calls.length === 0 && !lead)) return;
    const { calls, ...begun } = run;
    // A turn that the rollout leaves out is the control arm's, and no fallback.
    const { attempt } = context;
    const fallback = attempt.fallback === "rollout" ? undefined : (attempt.fallback ?? undefined);
    const asked = attempt.turn?.transcript && attempt.fallback !== "rollout" ? "transcript-cache" : "compact";
    const used = calls.length === 0 ? "none" : fallback ? "compact" : asked;
    const record: Omit<Run, "usage"> = {
      v: 1,
      kind: "run",
      ...begun,
      model: attempt.turn?.model ?? "",
      asked,
      used,
      fallback,
      result: lead ? "offered" : ending === "answered" ? "empty" : ending,
      lead: lead?.kind,
      length: lead?.text.length ?? 0,
      latencyMs: Date.now() - run.at,
    };
    this.awaitingNext = record;
    this.writing = Promise.all([this.writing, ...calls]).then(async () => {
      const usage = totalUsage(await Promise.all(calls));
      this.append({ ...record, usage: { ...usage, cost: rounded(usage.cost) } });
    });
  }

  steered(id: string, seen: boolean, { outcome, via, matched, closeness }: Comparison): void {
    const taken = { via, matched: matched.kind, risk: matched.risk, closeness };
    this.append({ v: 1, kind: "outcome", id, at: Date.now(), steering: outcome, seen, ...taken });
  }

  /** The first response of the next real turn, whose request began at `at`. */
  responded({ input, output, cacheRead, cacheWrite }: Omit<Usage, "calls" | "cost">, at: number): void {
    this.hasCacheCounts ||= cacheRead > 0;
    const run = this.awaitingNext;
    if (!run || input + cacheRead + cacheWrite === 0) return;
    this.awaitingNext = undefined;
    const sinceMs = at - run.at;
    this.append({ v: 1, kind: "next", id: run.id, at, input, output, cacheRead, cacheWrite, sinceMs });
    if (sinceMs > CACHE_WINDOW_MS || !this.hasCacheCounts) return;
    this.evictions = run.used === "compact" && cacheRead < run.turn.promptTokens / 2 ? this.evictions + 1 : 0;
  }

  /** The next request will not extend the last one, so its cache reuse says nothing about ours. */
  prefixChanged(): void {
    this.awaitingNext = undefined;
  }

  async flush(): Promise<void> {
    await this.writing;
    await this.file.flush();
  }

  private append(record: RunRecord & Described<RunRecord, RunLabels>): void {
    this.file.add(record);
  }
}

function rounded(usd: number): number {
  return Math.round(usd * 1e8) / 1e8;
}
