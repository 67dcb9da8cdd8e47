import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { AssistantMessage } from "@mariozechner/pi-ai";
import { isManual, NEVER_RAN, type ReseedEvent, type ReseedJob, type SeedingFacts } from "../../machines/reseed.ts";
import type { FeatureContext } from "../feature.ts";
import type { RoleModel } from "../host.ts";
import { NO_USAGE, type Usage } from "../journal/usage.ts";
import { type CheckedContext, modelName, type Seen } from "../model/call.ts";
import type { Gateway } from "../model/index.ts";
import { explainReason } from "../model/reasons.ts";
import { addFields } from "../safety/numbers.ts";
import { excerpt } from "../safety/secrets.ts";
import { messageOf } from "../safety/text.ts";
import { gitLines } from "../store/git.ts";
import { lock } from "../store/lock.ts";
import { describeChanges, fileHashOf, seedChanges, textAt, wordsBetween } from "./changes.ts";
import { workflowFiles } from "./documents.ts";
import { explore } from "./explore.ts";
import { describeRun, type RunNote } from "./messages.ts";
import { boundsFor, FULL_BOUNDS, taskPrompt } from "./prompt.ts";
import { admit, admitAll, openRepository, readBytes } from "./repository.ts";
import { checkedSeed, citedFiles, citingOnly, GENERATOR, type KeyFile, SEED_VERSION, type Seed } from "./schema.ts";
import type { Staleness, StalenessCheck } from "./staleness.ts";
import type { SeedStore } from "./store.ts";

const MAX_REPLY_TOKENS = 4096;
const LOCK_TIMES = { staleMs: 10_000, waitMs: 2 * FULL_BOUNDS.ms };
/** The waits before a run's first, second and third retry. */
const RETRY_DELAYS_MS = [2000, 6000, 18_000];

interface RunContext extends FeatureContext {
  gateway: Gateway;
  store: SeedStore;
  staleness: StalenessCheck;
  facts(): SeedingFacts;
  retryDelaysMs?: number[];
}

class Cancelled extends Error {}
class KeyRefused extends Error {}
/** The message may be the provider's own, which can quote the request or name an account. */
class CallFailed extends Error {
  readonly kind: string;

  constructor(failure: string, message: string) {
    super(message);
    this.kind = failure.replaceAll("_", " ");
  }
}
/** Already reported through the state folder, whose errors share one notice. */
class StorageError extends Error {}

/** The chart's one job: take the lock, see what is still needed, explore, and store the seed. */
export class SeederRun {
  private readonly deps: RunContext;
  private readonly job: ReseedJob;
  private readonly isManual: boolean;
  /** Aborted by the chart, or by the loss of the lock. */
  private readonly controller = new AbortController();
  private readonly cacheKey = randomUUID();
  private readonly retryDelays: number[];
  private usage: Usage = NO_USAGE;
  private steps = 0;
  private model = "";

  constructor(deps: RunContext, job: ReseedJob) {
    this.deps = deps;
    this.job = job;
    this.isManual = isManual(job.trigger);
    this.retryDelays = [...(deps.retryDelaysMs ?? RETRY_DELAYS_MS)];
  }

  /** Never rejects. */
  async perform(cancelled: AbortSignal): Promise<ReseedEvent> {
    const startedAt = Date.now();
    cancelled.addEventListener("abort", () => this.controller.abort(new Cancelled("stopped")));
    const report = (end: Pick<RunNote, "outcome" | "detail" | "changes">, isSilent = false): void => {
      const note = { ...end, steps: this.steps, usage: this.usage, ms: Date.now() - startedAt };
      this.deps.journal.note("reseed", "run", note);
      const line = isSilent || cancelled.aborted ? undefined : describeRun(note, this.isManual);
      if (line) this.deps.host.notify(`suggester: ${line}`, end.outcome === "failed" ? "warning" : "info");
    };
    try {
      const end = await this.underLock();
      const found = await this.deps.staleness.run(this.controller.signal).catch(() => undefined);
      const stale = found?.trigger.reasons ?? [];
      report(end);
      if (!end.changes) return { type: "SKIPPED", stale };
      return { type: "SUCCEEDED", at: Date.now(), facts: this.deps.facts(), stale };
    } catch (thrown) {
      const error = this.controller.signal.reason ?? thrown;
      const detail = detailOf(error);
      const outcome = error instanceof Cancelled ? "cancelled" : "failed";
      report({ outcome, detail }, error instanceof StorageError && !this.isManual);
      if (outcome === "cancelled") return { type: "CANCELLED", cause: detail };
      return { type: "FAILED", at: Date.now(), auth: error instanceof KeyRefused, detail };
    }
  }

  private async underLock(): Promise<Pick<RunNote, "outcome" | "changes">> {
    const { project, store } = this.deps;
    const { signal } = this.controller;
    await store.refresh();
    const before = store.seed;
    const release = await lock(project.folder, "seed", {
      ...LOCK_TIMES,
      signal,
      busy: `another process keeps ${project.folder.path("seed.lock")}`,
      onLost: () => this.controller.abort(new Error("its lock was taken over or deleted")),
    }).catch((error: unknown) => this.storageFailed(error));
    try {
      const staleness = await this.deps.staleness.run(signal, { afresh: true });
      const previous = store.seed;
      const { at } = store.lastRun;
      const isFresh = staleness.trigger.reasons.length === 0;
      const isOvertaken = at > this.job.lastRunAt && at <= Date.now();
      if (this.isManual ? isFresh && previous !== before : isFresh || isOvertaken) return { outcome: "overtaken" };
      if (store.problem && !store.problem.isDamaged) throw new Cancelled(store.problem.message);
      const isUpdate = !this.isManual && previous?.seedVersion === SEED_VERSION;
      const seed = await this.recorded(() => this.writeSeed(staleness, isUpdate));
      return { outcome: isUpdate ? "updated" : "seeded", changes: seedChanges(previous, seed) };
    } finally {
      await release();
    }
  }

  /** Tells other sessions of the run. It is stored as failed before it spends, because a quit or a kill gives no warning. */
  private async recorded(run: () => Promise<Seed>): Promise<Seed> {
    const { store, project } = this.deps;
    const earlier = store.lastRun;
    const failed = (error: string) => ({ at: Date.now(), failures: earlier.failures + 1, error });
    const { report } = project.folder;
    await store.saveLastRun(failed("")).catch((error: unknown) => this.storageFailed(error));
    try {
      const seed = await run();
      await store.saveLastRun({ ...NEVER_RAN, at: Date.now() }).catch(report);
      return seed;
    } catch (error) {
      // After an abort, the lock may be another process's.
      if (this.controller.signal.aborted) throw error;
      // The record is in the project's folder, so it gets none of the error's own text.
      const kind = error instanceof CallFailed ? error.kind : "seeder";
      await store.saveLastRun(error instanceof KeyRefused ? earlier : failed(`${kind} error`)).catch(report);
      throw error;
    }
  }

  private async writeSeed({ trigger, changes, documents }: Staleness, isUpdate: boolean): Promise<Seed> {
    const { project, store, journal } = this.deps;
    const { signal } = this.controller;
    const git = async (...args: string[]) => (await gitLines(project.root, args, signal)) ?? [];
    const [sourceCommit] = await git("rev-parse", "--verify", "HEAD");
    const subjects = await git("log", "--no-show-signature", "--no-merges", "-8", "--format=%s", "HEAD", "--");
    const repository = await openRepository(project, signal, { documentsOnly: !this.isManual });
    // The old seed may cite what this run may not read, and the model would then be told to cite something else.
    const old = store.seed;
    const readable = await admitAll(repository, old ? citedFiles(old) : []);
    const previous = old && citingOnly(old, new Map(readable.map(({ path }) => [path, path])));
    const seen = new Map(changes.flatMap(({ path, after }) => (after ? [[path, after]] : [])));
    const submission = await explore({
      repository,
      bounds: boundsFor(isUpdate, this.access().model.contextWindow),
      task: taskPrompt({
        previous,
        isUpdate,
        diff: await describeChanges(changes, this.deps.settings.current().seed.maxDiffChars),
        documents,
        workflowFiles: await workflowFiles(documents, repository.files),
        commits: subjects,
      }),
      base: isUpdate ? previous : undefined,
      seen,
      signal,
      ask: (context, deadline) => this.step(context, deadline),
      forgotten: project.forgotten,
      recorder: journal,
    });
    const keyFiles: KeyFile[] = [];
    for (const file of submission.keyFiles) {
      const text = seen.get(file.path) ?? (await readBytes(await admit(repository, file.path)));
      const uncommittedWords = wordsBetween(await textAt(project.root, sourceCommit, file.path, signal), text);
      keyFiles.push({ ...file, hash: fileHashOf(text), uncommittedWords });
    }
    signal.throwIfAborted();
    const seed: Seed = {
      seedVersion: SEED_VERSION,
      generatedAt: new Date().toISOString(),
      sourceCommit,
      generatorVersion: GENERATOR,
      model: this.model,
      ...submission,
      keyFiles,
      documents,
      lastReseedReason: this.isManual ? "manual" : trigger.reasons.join(", "),
      lastChangedFiles: trigger.files,
    };
    await store.save(checkedSeed(seed, project.forgotten));
    return seed;
  }

  /** One model call, tried again after a rate limit or a server error while the run has retries and time left. */
  private async step(context: CheckedContext, deadline: number): Promise<Seen<AssistantMessage> | undefined> {
    const { signal } = this.controller;
    const step = ++this.steps;
    for (;;) {
      signal.throwIfAborted();
      const { model, thinking } = this.access();
      this.model = excerpt(modelName(model), 100);
      const result = await this.deps.gateway.callFor("seeder")({
        model,
        thinking,
        context,
        signal,
        timeoutMs: Math.ceil((deadline - Date.now()) / 1000) * 1000,
        answerTokens: MAX_REPLY_TOKENS,
        sessionId: this.cacheKey,
      });
      this.usage = addFields(this.usage, result.usage);
      if (result.ok) return result.message;
      const { failure, detail } = result;
      if (failure === "cut_off" || failure === "thinking_only") return undefined;
      // The gateway may have refused the call, which cancels the run.
      this.access();
      if ((failure === "auth" || failure === "no_credit") && step === 1) throw new KeyRefused(detail);
      if (failure === "overflow" || failure === "moderation")
        throw new CallFailed(failure, explainReason(failure, "seeder"));
      const waitMs = result.retryable ? this.retryDelays.shift() : undefined;
      if (waitMs === undefined || Date.now() + waitMs >= deadline) throw new CallFailed(failure, detail);
      this.deps.journal.note("reseed", "retry", { step, failure, detail: detailOf(detail), waitMs });
      await sleep(waitMs, undefined, { signal, ref: false });
    }
  }

  private access(): RoleModel {
    const access = this.deps.gateway.access("seeder");
    if (access.blockedBy) throw new Cancelled(explainReason(access.blockedBy, "seeder"));
    return access;
  }

  /** With no lock or no record there could be two seeders, and the seed could not be stored either. */
  private storageFailed(error: unknown): never {
    if (!this.controller.signal.aborted) this.deps.project.folder.report(error);
    throw new StorageError(messageOf(error));
  }
}

function detailOf(error: unknown): string {
  return excerpt(messageOf(error), 200);
}
