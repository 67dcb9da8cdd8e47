import { existsSync } from "node:fs";
import { join } from "node:path";
import type { SnapshotFrom } from "xstate";
import {
  blockerOf,
  NO_TRIGGER,
  nextRunAt,
  type ReseedEvent,
  reseedChart,
  type SeedingFacts,
  type Trigger,
  waitReasonOf,
} from "../../machines/reseed.ts";
import { type Feature, handle } from "../events.ts";
import type { FeatureContext } from "../feature.ts";
import type { Masking } from "../history/masking.ts";
import { type Runner, startRunner } from "../journal/runner.ts";
import type { Gateway } from "../model/index.ts";
import { messageOf } from "../safety/text.ts";
import { createQueue, STOP_WAIT_MS, waitAtMost } from "../store/async.ts";
import { folderFor, type Project } from "../store/project.ts";
import { SEED_FILE } from "../store/seed-files.ts";
import { watchFiles } from "../store/watch.ts";
import { backgroundOf } from "./background.ts";
import { describeOutlook, describeWait, type Situation } from "./messages.ts";
import { SeederRun } from "./run.ts";
import type { Seed } from "./schema.ts";
import { NO_SEED, StalenessCheck } from "./staleness.ts";
import { SeedStore } from "./store.ts";

const MANUAL: Trigger = { reasons: ["manual"], files: [] };

interface SeedingSources {
  gateway: Gateway;
  masking: Pick<Masking, "isPossible">;
}

/** One session's seeding: it gives the reseed chart its facts, and runs its job. */
export class Seeding implements Feature {
  /** Resolves once the stored seed has been read. Never rejects. */
  readonly loaded: Promise<void>;
  private readonly deps: FeatureContext & SeedingSources & { retryDelaysMs?: number[] };
  private readonly store: SeedStore;
  private readonly staleness: StalenessCheck;
  private readonly runner: Runner<typeof reseedChart.machine>;
  private readonly lifetime = new AbortController();
  /** A cancelled run may still be releasing the lock when the next one starts. */
  private readonly enqueueRun = createQueue();
  private readonly stopWatching: () => void;
  private checking: Promise<unknown> = Promise.resolve();
  private checkError: string | undefined;
  private turns = 0;

  constructor(context: FeatureContext, sources: SeedingSources, retryDelaysMs?: number[]) {
    const deps = { ...context, ...sources, project: seededProject(context.project), retryDelaysMs };
    this.deps = deps;
    this.store = new SeedStore(deps.project, this.lifetime.signal);
    this.staleness = new StalenessCheck(deps.project, this.store);
    this.loaded = this.store.refresh();
    this.stopWatching = watchFiles([deps.project.folder.path(SEED_FILE)], () => void this.store.refresh());
    this.runner = startRunner({
      chart: reseedChart,
      recorder: deps.journal,
      perform: (job, signal) => {
        deps.journal.keep();
        const run = new SeederRun(
          { ...deps, store: this.store, staleness: this.staleness, facts: () => this.facts() },
          job,
        );
        return this.enqueueRun(() => (signal.aborted ? undefined : run.perform(signal)));
      },
      onChange: (snapshot, event) => this.noteWait(snapshot, event),
    });
    this.runner.send({ type: "STARTED" });
    // Opening pi spends nothing: what this check finds waits for the first completed turn.
    if (deps.settings.current().reseed.checkOnSessionStart) this.check();
  }

  readonly on = handle({
    turn_completed: () => this.turnCompleted(),
    reseed_requested: () => this.request(),
    settings_changed: () => this.settingsChanged(),
    model_changed: () => this.settingsChanged(),
  });

  /** The seed's text for a suggestion request: plain, masked and at most `maxChars` long; "" with no seed. */
  background(maxChars: number): string {
    const { seed } = this.store;
    return seed ? backgroundOf(seed, maxChars) : "";
  }

  /** Never waits. */
  turnCompleted(): void {
    const { checkOnSessionStart, checkAfterEveryTurn, turnCheckInterval } = this.deps.settings.current().reseed;
    this.turns++;
    const isAtInterval = turnCheckInterval > 0 && this.turns % turnCheckInterval === 0;
    if (checkAfterEveryTurn || isAtInterval || (checkOnSessionStart && this.turns === 1)) {
      this.check((trigger) => this.send(trigger));
    }
  }

  /** `/suggester reseed`. Tells the user what comes of it. */
  request(): void {
    this.send(MANUAL);
    const { held } = this.runner.snapshot().context;
    if (!held) this.deps.host.notify("Seeding in the background.");
    else if (held === "running") this.deps.host.notify("Seeding is under way; one more run will follow it.");
    else this.deps.host.notify(`Cannot seed: ${describeWait(held, this.situation())}`, "warning");
  }

  /** The config or the model changed. */
  settingsChanged(): void {
    this.runner.send({ type: "SETTINGS_CHANGED", facts: this.facts() });
  }

  /** One line for `/suggester status`: the seed's age, why no run starts, and the command that helps. */
  status(): string {
    const situation = this.situation();
    const { seed, problem, context } = situation;
    const wait = this.runner.snapshot().matches("busy") ? "running" : waitReasonOf(context, NO_TRIGGER, situation);
    const failure = wait !== "running" && this.checkError && `not seeding: ${this.checkError}`;
    const age = seed ? `written ${seed.generatedAt.slice(0, 10) || "at an unknown time"}` : "none yet";
    const outlook = failure || describeOutlook(wait, this.staleness.latest, situation);
    return [age, outlook, problem?.isDamaged && problem.message].filter(Boolean).join("; ");
  }

  /** The seed as it is on disk now, after any check that is under way. Never rejects. */
  async current(): Promise<Seed | undefined> {
    await this.checking;
    await this.store.refresh();
    return this.store.seed;
  }

  async stop(): Promise<void> {
    this.runner.stop();
    this.lifetime.abort();
    this.stopWatching();
    await waitAtMost(STOP_WAIT_MS, Promise.all([this.enqueueRun(() => {}), this.checking]));
  }

  private facts(): SeedingFacts {
    const { project, settings, gateway, masking, host } = this.deps;
    const { problem, lastRun } = this.store;
    return {
      hasModelAccess: !gateway.access("seeder").blockedBy,
      canReplaceSeed: !problem || problem.isDamaged === true,
      isHome: project.isHome,
      isRepository: project.isRepository,
      hasSession: host.sessionFile !== undefined,
      hasTools: host.hasActiveTools(),
      mayMask: masking.isPossible(),
      isEnabled: settings.current().reseed.enabled,
      cooldownMs: settings.current().reseed.cooldownMinutes * 60_000,
      lastRun,
    };
  }

  private situation(): Situation {
    const { seed, problem } = this.store;
    const { context } = this.runner.snapshot();
    return {
      at: Date.now(),
      facts: this.facts(),
      context,
      seed,
      problem,
      blockedBy: this.deps.gateway.access("seeder").blockedBy,
    };
  }

  private check(onFinding?: (trigger: Trigger) => void): void {
    this.checkError = undefined;
    this.checking = this.findTrigger()
      .then(onFinding)
      .catch((error: unknown) => {
        this.checkError = messageOf(error);
      });
  }

  /** Where seeding is never automatic, no file is compared and git is not started. */
  private async findTrigger(): Promise<Trigger> {
    // A spent budget or an unusable seed file may pass, and status still says what is due.
    const facts = { ...this.facts(), hasModelAccess: this.deps.settings.current().enabled, canReplaceSeed: true };
    if (!blockerOf(facts, NO_TRIGGER)) return (await this.staleness.run(this.lifetime.signal)).trigger;
    await this.store.refresh();
    return this.store.seed ? NO_TRIGGER : NO_SEED;
  }

  private send(trigger: Trigger): void {
    this.runner.send({ type: "TRIGGERED", at: Date.now(), ...trigger, facts: this.facts() });
  }

  /** The chart keeps the reason in its context. The note makes it readable without a replay. */
  private noteWait({ context }: SnapshotFrom<typeof reseedChart.machine>, event: ReseedEvent): void {
    const { held: reason } = context;
    if (!reason || (event.type !== "TRIGGERED" && event.type !== "SUCCEEDED")) return;
    const situation = this.situation();
    const { reasons, files } = event.type === "TRIGGERED" && event.reasons.length > 0 ? event : context.pending;
    const until = reason === "cooldown" || reason === "backoff" ? nextRunAt(context, situation) : undefined;
    this.deps.journal.note("reseed", "held", {
      reason,
      detail: describeWait(reason, situation),
      until,
      reasons,
      files,
    });
  }
}

/**
 * A worktree with no seed of its own shares the main checkout's, which is then drawn from and compared with the main
 * checkout's files: two branches would otherwise keep making it stale for each other. A bare repository has none.
 */
function seededProject(project: Project): Project {
  const folder = folderFor(project, SEED_FILE);
  const usesMainFiles = folder === project.mainFolder && existsSync(join(project.mainRoot, ".git", "HEAD"));
  return { ...project, folder, root: usesMainFiles ? project.mainRoot : project.root };
}
