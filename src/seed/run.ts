import { randomUUID } from "node:crypto";
import type { AssistantMessage, Context } from "@mariozechner/pi-ai";
import type { ReseedEvent, Trigger } from "../../machines/reseed.ts";
import { type CallModel, modelName, type RoleModel } from "../config/model-call.ts";
import type { Notify } from "../config/notices.ts";
import type { Config } from "../config/schema.ts";
import type { Recorder } from "../journal/runner.ts";
import { addUsage, NO_USAGE, type Usage } from "../journal/usage.ts";
import { excerpt } from "../safety/secrets.ts";
import { messageOf } from "../safety/text.ts";
import type { Project } from "../store/project.ts";
import { explore } from "./explore.ts";
import { gitBytes } from "./git.ts";
import { lockSeed } from "./lock.ts";
import { boundsFor, FULL_BOUNDS, taskPrompt } from "./prompt.ts";
import { openRepository } from "./repository.ts";
import { GENERATOR, SEED_VERSION, type Seed } from "./schema.ts";
import type { Staleness } from "./staleness.ts";
import type { SeedStore } from "./store.ts";
import { describeRun, type RunNote } from "./wording.ts";

const MAX_REPLY_TOKENS = 4096;
const MAX_REPLY_CHARS = 200_000;
const LOCK_WAIT_MS = 2 * FULL_BOUNDS.ms;

export interface RunDeps {
  project: Project;
  recorder: Recorder;
  store: SeedStore;
  config(): Config;
  callModel: CallModel;
  notify: Notify;
  /** The model for this trigger, or in words why there may be no request now. */
  clearance(trigger: Trigger): RoleModel | string;
  /** Reads the seed again, and compares the repository with it. */
  check(): Promise<Staleness>;
}

/** Ends a run that was not allowed to go on. It is no failure, and starts no back-off. */
class Blocked extends Error {}
class AuthFailure extends Error {}
/** Already reported through the state folder, whose faults share one notice. */
class StorageFault extends Error {}

/** The chart's one job: take the lock, see what is still needed, explore, and store the seed. */
export class SeederRun {
  private readonly deps: RunDeps;
  private readonly trigger: Trigger;
  private readonly isManual: boolean;
  /** Aborted by the chart, or by the loss of the lock. */
  private readonly controller = new AbortController();
  private readonly cacheKey = randomUUID();
  private usage: Usage = NO_USAGE;
  private steps = 0;
  private model = "";

  constructor(deps: RunDeps, trigger: Trigger) {
    this.deps = deps;
    this.trigger = trigger;
    this.isManual = trigger.reasons.includes("manual");
  }

  /** Never rejects. */
  async perform(cancelled: AbortSignal): Promise<ReseedEvent> {
    const startedAt = Date.now();
    cancelled.addEventListener("abort", () => this.controller.abort(new Blocked("stopped")));
    const end = (outcome: RunNote["outcome"], error?: unknown): string => {
      const detail = error === undefined ? "" : excerpt(messageOf(error), 200);
      const note = {
        outcome,
        ...(detail && { detail }),
        steps: this.steps,
        usage: this.usage,
        ms: Date.now() - startedAt,
      };
      this.deps.recorder.note("reseed", "run", note);
      const isSilent = cancelled.aborted || (error instanceof StorageFault && !this.isManual);
      const line = isSilent ? undefined : describeRun(note, this.isManual);
      if (line) this.deps.notify(`suggester: ${line}`, outcome === "failed" ? "warning" : "info");
      return detail;
    };
    try {
      const outcome = await this.underLock();
      const after = await this.deps.check().catch(() => undefined);
      end(outcome);
      return { type: "SUCCEEDED", stale: after?.trigger.reasons ?? [] };
    } catch (thrown) {
      const error = this.controller.signal.reason ?? thrown;
      const detail = end(error instanceof Blocked ? "cancelled" : "failed", error);
      if (error instanceof Blocked) return { type: "CANCELLED", cause: detail };
      return { type: "FAILED", at: Date.now(), auth: error instanceof AuthFailure, detail };
    }
  }

  private async underLock(): Promise<RunNote["outcome"]> {
    const { project, store } = this.deps;
    await store.refresh();
    this.clearance();
    const before = store.seed;
    const release = await lockSeed(project.folder, {
      signal: this.controller.signal,
      deadline: Date.now() + LOCK_WAIT_MS,
      onLost: () => this.controller.abort(new Error("its lock was taken over or deleted")),
    }).catch((error: unknown) => {
      // With no lock there could be two seeders, and the seed could not be stored either.
      if (!this.controller.signal.aborted) project.folder.report(error);
      throw new StorageFault(messageOf(error));
    });
    try {
      const staleness = await this.deps.check();
      const isAdopted = store.seed !== undefined && store.seed !== before;
      if (staleness.trigger.reasons.length === 0 && (isAdopted || !this.isManual))
        return isAdopted ? "adopted" : "covered";
      await store.setAsideIfDamaged();
      const isUpdate = !this.isManual && store.seed?.seedVersion === SEED_VERSION;
      await this.writeSeed(staleness, isUpdate);
      return isUpdate ? "updated" : "seeded";
    } finally {
      await release();
    }
  }

  private async writeSeed({ trigger, changes, documents, snapshots }: Staleness, isUpdate: boolean): Promise<void> {
    const { project, store, recorder } = this.deps;
    const { signal } = this.controller;
    const previous = store.seed;
    const commit = await gitBytes(project.root, ["rev-parse", "--verify", "HEAD"], signal);
    const { fields, basis } = await explore({
      repository: await openRepository(project, signal),
      bounds: boundsFor(isUpdate, this.clearance().model.contextWindow),
      task: taskPrompt({ previous, isUpdate, changes, documents, maxDiffChars: this.deps.config().seed.maxDiffChars }),
      base: isUpdate ? previous : undefined,
      seen: new Map(snapshots),
      signal,
      ask: (context, timeoutMs) => this.ask(context, timeoutMs),
      onTool: (note) => recorder.note("reseed", "tool", note),
    });
    signal.throwIfAborted();
    const seed: Seed = {
      seedVersion: SEED_VERSION,
      generatedAt: new Date().toISOString(),
      sourceCommit: commit?.toString().trim(),
      generatorVersion: GENERATOR,
      model: this.model,
      ...fields,
      documents,
      lastReseedReason: this.isManual ? "manual" : trigger.reasons.join(", "),
      lastChangedFiles: trigger.files,
    };
    await store.save(seed, basis);
  }

  private async ask(context: Context, timeoutMs: number): Promise<AssistantMessage> {
    const { signal } = this.controller;
    signal.throwIfAborted();
    const { model, thinking } = this.clearance();
    this.model = excerpt(modelName(model), 100);
    this.steps++;
    const result = await this.deps.callModel({
      model,
      thinking,
      context,
      signal,
      timeoutMs,
      // Some providers count thinking against this limit.
      maxTokens: thinking ? 4 * MAX_REPLY_TOKENS : MAX_REPLY_TOKENS,
      maxReplyChars: MAX_REPLY_CHARS,
      sessionId: this.cacheKey,
    });
    this.usage = addUsage(this.usage, result.usage);
    if (result.ok) return result.message;
    throw result.failure === "auth" ? new AuthFailure(result.detail) : new Error(result.detail);
  }

  private clearance(): RoleModel {
    const clearance = this.deps.clearance(this.trigger);
    if (typeof clearance === "string") throw new Blocked(clearance);
    return clearance;
  }
}
