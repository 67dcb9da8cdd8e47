import {
  isCardDue,
  type ReadinessContext,
  type ReadinessEvent,
  type ReadinessJob,
  type ReadinessMachine,
  readinessChart,
} from "../../machines/readiness.ts";
import { textOf } from "../conversation/messages.ts";
import { type Feature, handle } from "../events.ts";
import type { FeatureContext } from "../feature.ts";
import { type Runner, startRunner } from "../journal/runner.ts";
import { statePath } from "../journal/saved-state.ts";
import { oneLine } from "../safety/text.ts";
import { writeCard } from "./card.ts";
import { type FileStats, statFiles, waitForChange } from "./database.ts";
import { findCgc } from "./find-cgc.ts";
import { probe } from "./probe.ts";
import {
  indexingFailed,
  listsWorkspace,
  startsIndexing,
  type ToolCall,
  type ToolOutcome,
  type Workspace,
  workspaceOf,
} from "./workspace.ts";

// cgc itself waits 7.5 s for a lock before it says so.
const TIMING = { timeoutMs: 30_000, pollMs: 500 };

/** One session's readiness gate: it gives the readiness chart its events, and runs its jobs. */
export class Guidance implements Feature {
  private readonly context: FeatureContext;
  private readonly timing: typeof TIMING;
  private readonly workspace: Workspace;
  private readonly runner: Runner<ReadinessMachine>;
  private readonly indexingCalls = new Set<string>();
  private lastStats: FileStats | undefined;

  constructor(context: FeatureContext, timing = TIMING) {
    const { project, host, journal } = context;
    this.context = context;
    this.timing = timing;
    this.workspace = workspaceOf(project, host.launch.env);
    this.runner = startRunner({
      chart: readinessChart,
      recorder: journal,
      perform: (job, signal) => this.perform(job, signal),
      // A gate that stays shut leaves no journal.
      onChange: (snapshot) => snapshot.matches("open") && journal.keep(),
    });
    this.runner.send({ type: "STARTED", onPath: findCgc(this.workspace.env) !== undefined });
  }

  readonly on = handle({
    tool_started: (call) => this.toolStarted(call.id, call),
    tool_ended: (end) => this.toolEnded(end.id, end.name, { failed: end.isError, text: textOf(end) }),
    run_ended: () => this.runEnded(),
  });

  /** One line on whether the agent has the card, and why. */
  status(): string {
    const { value, context } = this.runner.snapshot();
    return oneLine(describeGate(statePath(value), context, this.preview() !== undefined));
  }

  /** The text that a prompt should carry now. Undefined while the gate is shut. */
  card(): string | undefined {
    return isCardDue(this.runner.snapshot()) ? this.preview() : undefined;
  }

  /** The card as it is, or as it would be if the gate opened now. */
  preview(): string | undefined {
    if (this.isDelivered()) return this.runner.snapshot().context.card;
    return writeCard(this.context.host.toolNames(), this.context.settings.current().guidance.skill);
  }

  isDelivered(): boolean {
    return this.runner.snapshot().matches({ open: "delivered" });
  }

  /**
   * Call before each of the agent's requests; `added` is the card that was put in the system prompt just before it.
   * Returns the card if this request has to carry it as a message.
   */
  requesting(added: string | undefined, systemPrompt: () => string, hasUI: boolean): string | undefined {
    const card = added ?? this.card();
    if (card === undefined) return undefined;
    this.runner.send({
      type: "REQUESTING",
      // The journal needs the text only once.
      card: this.isDelivered() ? undefined : card,
      added: added !== undefined,
      inPrompt: systemPrompt().includes(card),
      hasUI,
    });
    return this.runner.snapshot().context.placement === "message" ? card : undefined;
  }

  /** Also notices a cgc that was installed after pi started. Starts no process otherwise. */
  runEnded(): void {
    this.runner.send({ type: "RUN_ENDED" });
    const installed = { type: "CHANGED", sign: "installed" } as const;
    if (this.runner.snapshot().can(installed) && findCgc(this.workspace.env)) this.runner.send(installed);
  }

  toolStarted(id: string, call: ToolCall): void {
    if (!startsIndexing(this.workspace, call)) return;
    this.indexingCalls.add(id);
    this.runner.send({ type: "INDEX_SEEN", index: "creating" });
  }

  toolEnded(id: string, name: string, outcome: ToolOutcome): void {
    if (this.indexingCalls.delete(id) && indexingFailed(outcome)) this.runner.send({ type: "INDEXING_FAILED" });
    if (listsWorkspace(this.workspace, name, outcome)) this.runner.send({ type: "INDEX_SEEN", index: "exists" });
  }

  stop(): void {
    this.runner.stop();
  }

  private async perform(job: ReadinessJob, signal: AbortSignal): Promise<ReadinessEvent | undefined> {
    const { workspace, timing } = this;
    if (job.kind === "watch") {
      const since = this.lastStats ?? (await statFiles(workspace));
      const sign = await waitForChange(workspace, since, { ...job, ...timing, signal }).catch(() => undefined);
      return sign && { type: "CHANGED", sign };
    }
    const before = await statFiles(workspace);
    const finding = await probe(workspace, timing.timeoutMs, signal);
    // A probe that opened the database changed it. One that was locked out must notice the holder's last write.
    this.lastStats = finding.index === "unknown" ? before : await statFiles(workspace);
    return { type: "PROBED", ...finding };
  }
}

/** `state` is the chart's dotted path, which is not for the screen. */
function describeGate(state: string, context: ReadinessContext, hasRoute: boolean): string {
  if (context.cgc === "missing") return "not used: CodeGraphContext (cgc) is not on PATH";
  if (state === "probing") return "asking cgc whether this workspace is indexed";
  if (state === "waiting") return `no card: ${evidence(context)}`;
  if (state === "open.abandoned") return "no card in this session: another extension replaced the system prompt twice";
  if (state === "open.retrying") return "another extension replaced the system prompt; the next prompt tries once more";
  if (state === "open.delivered") return `every request holds the card: ${evidence(context)}`;
  if (!hasRoute) return "the card is held back, as the agent has neither a shell nor cgc's MCP tools";
  return `the next prompt gets the card: ${evidence(context)}`;
}

function evidence({ cgc, index, version, problem }: ReadinessContext): string {
  if (cgc !== "available") return problem;
  return {
    exists: `cgc ${version} has indexed this workspace`,
    creating: `cgc ${version} was started on this workspace`,
    absent: `cgc ${version} has no index of this workspace`,
    unknown: `index unknown (${problem || "indexing failed"})`,
  }[index];
}
