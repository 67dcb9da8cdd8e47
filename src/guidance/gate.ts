import { isReady, type ReadinessEvent, type ReadinessJob, readinessChart } from "../../machines/readiness.ts";
import type { Config } from "../config/schema.ts";
import { type Recorder, startRunner } from "../journal/runner.ts";
import { statePath } from "../journal/saved-state.ts";
import { oneLine } from "../safety/text.ts";
import type { Project } from "../store/project.ts";
import { writeCard } from "./card.ts";
import { findCgc } from "./find-cgc.ts";
import { placeOf } from "./place.ts";
import { probe } from "./probe.ts";
import { indexingFailed, listsWorkspace, startsIndexing, type ToolCall, type ToolOutcome } from "./signs.ts";
import { describeGate } from "./status.ts";
import { type Look, lookAtStore, watchStore } from "./store.ts";

export interface Gate {
  /** One line: the state and its reason. */
  status(): string;
  /** The text that a request should hold now. Undefined while the gate is shut. */
  card(): string | undefined;
  /** The card as it is, or as it would be if the gate opened now. */
  preview(): string | undefined;
  isDelivered(): boolean;
  delivered(card: string): void;
  deliveryFailed(): void;
  /** Notices a cgc that was installed after pi started. Starts no process otherwise. */
  checkPath(): void;
  toolStarted(id: string, call: ToolCall): void;
  toolEnded(id: string, name: string, outcome: ToolOutcome): void;
  stop(): void;
}

export interface GateDeps {
  project: Project;
  recorder: Recorder;
  config(): Config;
  toolNames(): string[];
  env?: NodeJS.ProcessEnv;
  timing?: typeof TIMING;
}

// cgc itself waits 7.5 s for a lock before it says so.
const TIMING = { timeoutMs: 30_000, pollMs: 500 };

export function startGate(deps: GateDeps): Gate {
  const { recorder, timing = TIMING } = deps;
  const place = placeOf(deps.project, deps.env ?? process.env);
  const indexingCalls = new Set<string>();
  let lastLook: Look | undefined;
  const runner = startRunner({ chart: readinessChart, recorder, perform, onChange: keepOnceOpen });

  function keepOnceOpen(): void {
    if (runner.snapshot().matches("open")) recorder.keep();
  }

  async function perform(job: ReadinessJob, signal: AbortSignal): Promise<ReadinessEvent | undefined> {
    if (job.kind === "watch") {
      const since = lastLook ?? (await lookAtStore(place));
      const sign = await watchStore(place, since, { ...job, ...timing, signal }).catch(() => undefined);
      return sign && { type: "CHANGED", sign };
    }
    const before = await lookAtStore(place);
    const finding = await probe(place, timing.timeoutMs, signal);
    // A probe that opened the database changed it. One that was locked out must notice the holder's last write.
    lastLook = finding.index === "unknown" ? before : await lookAtStore(place);
    return { type: "PROBED", ...finding };
  }

  function isDelivered(): boolean {
    return runner.snapshot().matches({ open: "delivered" });
  }

  function preview(): string | undefined {
    return isDelivered() ? runner.snapshot().context.card : writeCard(deps.toolNames(), deps.config().guidance.skill);
  }

  runner.send({ type: "STARTED", onPath: findCgc(place.env) !== undefined });
  // A fork starts out open, and its own journal must remember that.
  keepOnceOpen();

  return {
    status() {
      const { value, context } = runner.snapshot();
      return oneLine(describeGate(statePath(value), context, preview() !== undefined));
    },
    card() {
      const snapshot = runner.snapshot();
      const isOpen = snapshot.matches("open") && !snapshot.matches({ open: "abandoned" });
      return isOpen && isReady(snapshot.context) ? preview() : undefined;
    },
    preview,
    isDelivered,
    delivered: (card) => runner.send({ type: "DELIVERED", card }),
    deliveryFailed: () => runner.send({ type: "DELIVERY_FAILED" }),
    checkPath() {
      const event = { type: "CHANGED", sign: "installed" } as const;
      if (runner.snapshot().can(event) && findCgc(place.env)) runner.send(event);
    },
    toolStarted(id, call) {
      if (!startsIndexing(place, call)) return;
      indexingCalls.add(id);
      runner.send({ type: "INDEX_SEEN", index: "creating" });
    },
    toolEnded(id, name, outcome) {
      if (indexingCalls.delete(id) && indexingFailed(outcome)) runner.send({ type: "INDEXING_FAILED" });
      if (listsWorkspace(place, name, outcome)) runner.send({ type: "INDEX_SEEN", index: "exists" });
    },
    stop: () => runner.stop(),
  };
}
