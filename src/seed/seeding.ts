import { NO_TRIGGER, reseedChart, type Trigger } from "../../machines/reseed.ts";
import type { CallModel, ModelAccess, RoleModel } from "../config/model-call.ts";
import type { Notify } from "../config/notices.ts";
import type { Config } from "../config/schema.ts";
import { type Recorder, startRunner } from "../journal/runner.ts";
import { messageOf } from "../safety/text.ts";
import { waitAtMost } from "../store/async.ts";
import type { Project } from "../store/project.ts";
import { backgroundOf } from "./background.ts";
import { SeederRun } from "./run.ts";
import type { Seed } from "./schema.ts";
import { type Staleness, StalenessCheck } from "./staleness.ts";
import { SEED_FILE, SeedStore } from "./store.ts";
import { watchFile } from "./watch.ts";
import { BLOCK_REASONS, describeStatus } from "./wording.ts";

const STOP_WAIT_MS = 500;
const MANUAL: Trigger = { reasons: ["manual"], files: [] };

export interface Seeding {
  /**
   * The seed's summaries and lists for a suggestion request: plain, redacted, at most `maxChars`, the most useful
   * first; "" with no seed. The caller marks it as background.
   */
  background(maxChars: number): string;
  /** Never waits. */
  turnCompleted(): void;
  /** `/suggester reseed`. Tells the user what comes of it. */
  request(): void;
  /** The config or the model changed: off or a spent budget cancels a run, and an authentication pause ends. */
  settingsChanged(): void;
  /** One line for `/suggester status`, naming any cause of silence and the command that ends it. */
  status(): string;
  /** The seed as it is on disk now, after any check that is under way. Never rejects. */
  current(): Promise<Seed | undefined>;
  stop(): Promise<void>;
}

export interface SeedingDeps {
  project: Project;
  recorder: Recorder;
  config(): Config;
  access(): ModelAccess;
  callModel: CallModel;
  notify: Notify;
}

export function startSeeding(deps: SeedingDeps): Seeding {
  const { project, recorder } = deps;
  const store = new SeedStore(project.folder);
  const staleness = new StalenessCheck(project, store);
  const lifetime = new AbortController();
  const stopWatching = watchFile(project.root, project.folder.path(SEED_FILE), () => void store.refresh());
  let checks: Promise<unknown> = Promise.resolve();
  let runs: Promise<unknown> = Promise.resolve();
  let checkFault: string | undefined;
  let turns = 0;

  const runner = startRunner({
    chart: reseedChart,
    recorder,
    perform(job, signal) {
      recorder.keep();
      // A cancelled run may still be letting go of the lock.
      const run = runs.then(() =>
        signal.aborted ? undefined : new SeederRun({ ...deps, store, clearance, check }, job.trigger).perform(signal),
      );
      runs = run.catch(() => {});
      return run;
    },
  });

  function clearance(trigger: Trigger): RoleModel | string {
    const access = deps.access();
    if (access.blockedBy) return BLOCK_REASONS[access.blockedBy];
    if (store.problem && store.problem.kind !== "damaged") return store.problem.message;
    if (trigger.reasons.includes("manual")) return access;
    if (project.isHome) return "this is the home folder (/suggester reseed seeds it anyway)";
    if (!project.isRepository) return "this is not a git repository (/suggester reseed seeds it anyway)";
    return deps.config().reseed.enabled ? access : "reseed.enabled is false (/suggester reseed runs once)";
  }

  function obstacle(trigger: Trigger): string | undefined {
    const verdict = clearance(trigger);
    return typeof verdict === "string" ? verdict : undefined;
  }

  /** Checks take turns, so that their findings reach the chart in the order in which they were true. */
  function inTurn<T>(step: () => Promise<T>): Promise<T> {
    const result = checks.then(() => store.refresh()).then(step);
    checks = result.catch(() => {});
    return result;
  }

  function check(): Promise<Staleness> {
    return inTurn(() => {
      staleness.forget();
      return staleness.run(lifetime.signal);
    });
  }

  function checkIf(isDue: boolean, onFinding?: (trigger: Trigger) => void): void {
    inTurn(async () => {
      if (!isDue || lifetime.signal.aborted || obstacle(NO_TRIGGER)) return;
      const { trigger } = await staleness.run(lifetime.signal);
      checkFault = undefined;
      onFinding?.(trigger);
    }).catch((error: unknown) => {
      checkFault = messageOf(error);
    });
  }

  function send(trigger: Trigger): void {
    runner.send({ type: "TRIGGERED", at: Date.now(), ...trigger });
  }

  runner.send({ type: "STARTED" });
  // Opening pi spends nothing: what this check finds waits for the first completed turn.
  checkIf(deps.config().reseed.checkOnSessionStart);

  return {
    background: (maxChars) => (store.seed ? backgroundOf(store.seed, maxChars) : ""),
    turnCompleted() {
      const { checkOnSessionStart, checkAfterEveryTurn, turnCheckInterval } = deps.config().reseed;
      turns++;
      const isAtInterval = turnCheckInterval > 0 && turns % turnCheckInterval === 0;
      checkIf(checkAfterEveryTurn || isAtInterval || (checkOnSessionStart && turns === 1), send);
    },
    request() {
      const refusal = obstacle(MANUAL);
      if (refusal) return deps.notify(`Cannot seed: ${refusal}`, "warning");
      const wasBusy = runner.snapshot().matches("busy");
      send(MANUAL);
      deps.notify(wasBusy ? "Seeding is under way; one more run will follow it." : "Seeding in the background.");
    },
    settingsChanged() {
      const cause = obstacle(runner.snapshot().context.current);
      runner.send({ type: "SETTINGS_CHANGED" });
      if (cause) runner.send({ type: "CANCELLED", cause });
    },
    status() {
      const snapshot = runner.snapshot();
      const line = describeStatus({
        seed: store.seed,
        context: snapshot.context,
        isBusy: snapshot.matches("busy"),
        stale: staleness.latest,
        obstacle: obstacle(NO_TRIGGER) ?? checkFault,
        now: Date.now(),
      });
      return store.problem?.kind === "damaged" ? `${line}; ${store.problem.message}` : line;
    },
    current: () => inTurn(async () => store.seed),
    async stop() {
      runner.stop();
      lifetime.abort();
      stopWatching();
      await waitAtMost(STOP_WAIT_MS, Promise.all([runs, checks]));
    },
  };
}
