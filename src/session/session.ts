import { existsSync } from "node:fs";
import type { AssistantMessage } from "@mariozechner/pi-ai";
import type { Candidate, SkipReason, SuggestionContext, SuggestionEvent } from "../../machines/suggestion-types.ts";
import { LocalCompletion } from "../completion/index.ts";
import type { Notify } from "../config/notices.ts";
import type { Config } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import { maskedPrompts } from "../conversation/visible-branch.ts";
import { Ghosts } from "../ghost/index.ts";
import type { Gate } from "../guidance/index.ts";
import type { Host } from "../host.ts";
import { Savings } from "../insight/savings/index.ts";
import { noteSessionFile } from "../journal/deleted-sessions.ts";
import type { Journal } from "../journal/journal.ts";
import { Gateway } from "../model/gateway.ts";
import { explainSkip } from "../model/reasons.ts";
import { Seeding } from "../seed/index.ts";
import type { Project } from "../store/project.ts";
import { DeferredTasks } from "../store/scheduler.ts";
import { AskService } from "../suggestion/ask.ts";
import { Explanations } from "../suggestion/explanation.ts";
import { RepositoryReader } from "../suggestion/repository-state.ts";
import { commandName, SEED_CHARS } from "../suggestion/request-blocks.ts";
import type { Sources } from "../suggestion/send.ts";
import { SuggestionService } from "../suggestion/turn.ts";
import { warmUpSteps } from "../suggestion/warm-up.ts";
import { openCore, type SessionCore } from "./core.ts";

/** Starting git holds up a key for a few milliseconds, so typing does it no more often than this. */
const REPOSITORY_FRESH_MS = 60_000;
const READ_ONLY_TOOLS = ["read", "grep", "find", "ls"];
/** These last until the user acts, so each is said once. */
const WORTH_A_NOTICE: readonly SkipReason[] = [
  "rival",
  "model_missing",
  "copilot",
  "budget",
  "daily_budget",
  "auth",
  "no_credit",
];

export async function openSession(host: Host): Promise<Session> {
  let session: Session | undefined;
  const core = await openCore(host, () => session?.settingsChanged());
  try {
    session = new Session(host, core);
    await session.completion.withheld.refresh().catch((error: unknown) => core.project.userFolder.report(error));
    return session;
  } catch (error) {
    await core.stop();
    throw error;
  }
}

/** One pi session in the terminal UI. It wires the parts together, and passes pi's events to them. */
export class Session {
  readonly host: Host;
  readonly core: SessionCore;
  readonly project: Project;
  readonly settings: Settings;
  readonly journal: Journal;
  readonly gate: Gate;
  readonly notify: Notify;
  readonly gateway: Gateway;
  readonly completion: LocalCompletion;
  readonly seeding: Seeding;
  readonly sources: Sources;
  readonly suggestions: SuggestionService;
  readonly asks: AskService;
  readonly explanations = new Explanations();
  readonly ghosts: Ghosts;
  readonly savings: Savings;
  private readonly repository: RepositoryReader;
  private readonly stopWatching: () => void;
  private readonly tasks: DeferredTasks;
  private readonly noticed = new Set<SkipReason>();
  private repositoryFreshUntil = 0;
  private isTracked = false;

  constructor(host: Host, core: SessionCore) {
    const { project, settings, journal } = core;
    const { defect } = journal;
    const config = (): Config => settings.current();
    const hasOtherSuggester = host.hasOtherSuggester();
    this.host = host;
    this.core = core;
    this.project = project;
    this.settings = settings;
    this.journal = journal;
    this.gate = core.gate;
    this.notify = host.notify;
    this.tasks = new DeferredTasks(defect);
    this.gateway = new Gateway(host, settings, journal, project.forgotten);
    this.repository = new RepositoryReader(project.root);
    this.completion = new LocalCompletion(host, core, this.tasks);
    this.stopWatching = project.forgotten.watch(() => this.dropForgotten());
    const { completer, localModel, runningTurn } = this.completion;
    this.seeding = new Seeding({
      project,
      recorder: journal,
      config,
      access: () => this.gateway.access("seeder"),
      hasSession: host.sessionFile !== undefined,
      hasTools: host.hasActiveTools,
      callModel: this.gateway.callFor("seeder"),
      notify: host.notify,
    });
    const shared = {
      host,
      settings,
      journal,
      gateway: this.gateway,
      forgotten: project.forgotten,
      repository: this.repository,
      explanations: this.explanations,
      seed: { background: () => this.seeding.background(SEED_CHARS), loaded: this.seeding.loaded },
      history: this.completion,
    };
    this.sources = shared;
    this.suggestions = new SuggestionService({
      ...shared,
      folder: project.folder,
      onResult: (context, event) => this.turnAnswered(context, event),
    });
    this.asks = new AskService({ ...shared, suggestions: this.suggestions });
    this.ghosts = new Ghosts({
      suggestions: this.suggestions,
      asks: this.asks,
      completer,
      config,
      repaint: host.repaint,
      forgotten: project.forgotten,
      hasOtherSuggester,
    });
    this.savings = new Savings({
      folder: project.folder,
      sessionId: host.sessionId,
      spend: () => journal.ledger().spend.byPurpose ?? {},
      isOn: () => config().enabled,
      defect,
    });
    for (const { observe } of [this.savings, localModel, runningTurn]) this.ghosts.observe(observe);
    this.ghosts.observe((event) => {
      if (event.type === "sent") this.draftSent(event.draft);
      if (event.type === "changed") this.draftChanged(event.draft);
    });

    this.followSwitch();
    this.suggestions.send({ type: "BRANCH_OPENED", ...this.suggestions.storedOffer(), restarted: true });
    this.readRepository();
    this.completion.start();
    this.tasks.add(() => this.track());
    this.asks.start();
    for (const step of warmUpSteps()) this.tasks.add(step);
    if (hasOtherSuggester) this.noticeOnce("rival");
  }

  prompted(text: string): void {
    this.suggestions.prompted(text);
    this.asks.send({ type: "PROMPTED" });
  }

  /** pi has no event for a built-in or extension command, so the editor tells us of it. */
  commandSent(text: string): void {
    const offered = this.suggestions.snapshot().context.offer?.candidates ?? [];
    const wasOffered = offered.some((candidate) => commandName(candidate.text) === commandName(text));
    if (wasOffered) this.suggestions.commandSent(text);
  }

  agentStarted(): void {
    if (this.settings.current().enabled) this.journal.keep();
    this.suggestions.send({ type: "AGENT_STARTED" });
    this.readRepository();
  }

  agentReplied(message: AssistantMessage): void {
    this.gateway.capture.sawReply(message);
    this.suggestions.responded(message);
    this.tasks.add(() => this.track());
  }

  toolEnded(name: string): void {
    if (READ_ONLY_TOOLS.includes(name)) return;
    this.repository.invalidate();
    this.readRepository();
  }

  turnEnded(): void {
    this.suggestions.turnEnded();
    this.asks.send({ type: "CONVERSATION_CHANGED" });
    this.completion.turnEnded();
    this.tasks.add(() => this.markMasked());
  }

  branchChanged(): void {
    this.prefixChanged();
    this.suggestions.send({ type: "BRANCH_OPENED", ...this.suggestions.storedOffer() });
    this.asks.send({ type: "CONVERSATION_CHANGED" });
    this.completion.readBranch();
  }

  compacted(): void {
    this.prefixChanged();
    this.suggestions.send({ type: "COMPACTED", ...this.suggestions.storedOffer() });
  }

  modelChanged(): void {
    this.prefixChanged();
    this.asks.dismiss();
    this.settingsChanged();
  }

  settingsChanged(): void {
    this.followSwitch();
    this.suggestions.send({ type: "SETTINGS_CHANGED" });
    this.asks.send({ type: "SETTINGS_CHANGED" });
    this.seeding.settingsChanged();
    this.completion.settingsChanged();
    this.host.repaint();
  }

  /** `/suggester on` also ends every pause and back-off. */
  retryRequested(): void {
    this.suggestions.send({ type: "RETRY_REQUESTED" });
    this.asks.send({ type: "RETRY_REQUESTED" });
  }

  /** A request that is on its way goes on, since its reply is checked when it arrives. */
  private dropForgotten(): void {
    const { offer, heldBack } = this.suggestions.snapshot().context;
    const isForgotten = ({ text }: Candidate): boolean => this.project.forgotten.isIn(text);
    if ([...(offer?.candidates ?? []), ...heldBack].some(isForgotten)) this.suggestions.send({ type: "FORGOTTEN" });
    if (this.asks.view.candidates.some(isForgotten)) this.asks.dismiss();
    this.explanations.clear();
    this.completion.completer.forget();
    this.host.repaint();
  }

  /** A session's file has what the user typed, so later requests must be told what the provider never saw. */
  private async markMasked(): Promise<void> {
    const { withheld } = this.completion;
    for (const timestamp of maskedPrompts(this.host.branch(), this.gateway.capture.sent)) {
      if (withheld.reasonFor(timestamp)) continue;
      if (this.host.sessionFile === undefined) withheld.set(timestamp, "masked");
      else await withheld.store(timestamp, "masked").catch((error: unknown) => this.project.userFolder.report(error));
    }
  }

  async stop(): Promise<void> {
    this.tasks.stop();
    this.stopWatching();
    this.repository.invalidate();
    this.asks.stop();
    await Promise.allSettled([this.suggestions.stop(), this.seeding.stop(), this.completion.stop()]);
    await this.markMasked();
    await this.savings.flush();
    await this.track();
    await this.core.stop();
  }

  private draftChanged(draft: string): void {
    this.asks.edited(draft);
    // The user may have committed in another terminal, and may be about to ask.
    if (draft !== "" && Date.now() > this.repositoryFreshUntil) this.readRepository();
  }

  private draftSent(draft: string): void {
    this.asks.edited("");
    if (!draft.trimStart().startsWith("!")) return;
    this.repository.invalidate();
    this.repositoryFreshUntil = 0;
  }

  private followSwitch(): void {
    if (this.settings.current().enabled) {
      if (this.suggestions.snapshot().matches("off"))
        this.suggestions.send({ type: "SWITCHED_ON", ...this.suggestions.storedOffer() });
    } else {
      this.suggestions.send({ type: "SWITCHED_OFF" });
      this.asks.send({ type: "SWITCHED_OFF" });
    }
  }

  /** The conversation's cached prefix has ended: compaction, another branch, another model. */
  private prefixChanged(): void {
    this.gateway.capture.drop();
    this.suggestions.runs.prefixChanged();
  }

  private turnAnswered(
    { attempt: { turn }, offer, heldBack, skipReason }: SuggestionContext,
    event: SuggestionEvent,
  ): void {
    if (event.type === "REPLIED") {
      // Local completion cannot tell that a line was copied from a tool's output, and would show it unmarked.
      const guesses = [...(offer?.candidates ?? []), ...heldBack].filter(
        ({ kind, risk }) => kind === "prediction" && risk !== "destructive",
      );
      this.tasks.add(() => this.completion.completer.setCandidates(guesses.map(({ text }) => text)));
    }
    if (event.type === "SETTLED" && turn?.obstacle !== "busy" && !turn?.resume) {
      this.tasks.add(() => this.seeding.turnCompleted());
    }
    if (skipReason) this.noticeOnce(skipReason);
  }

  private noticeOnce(reason: SkipReason): void {
    if (!WORTH_A_NOTICE.includes(reason) || this.noticed.has(reason)) return;
    this.noticed.add(reason);
    this.notify(`suggester: ${explainSkip(reason)}.`, "warning");
  }

  /** Starting a process takes milliseconds, so it waits until the key or the request is on its way. */
  private readRepository(): void {
    this.repositoryFreshUntil = Date.now() + REPOSITORY_FRESH_MS;
    if (this.settings.current().enabled) this.tasks.add(() => this.repository.refresh());
  }

  /** Notes where pi keeps this session, once it has written it, so that its text can go when it is deleted. */
  private async track(): Promise<void> {
    const { sessionId, sessionFile } = this.host;
    const { userFolder } = this.project;
    if (this.isTracked || !this.settings.current().enabled || !sessionFile || !existsSync(sessionFile)) return;
    this.isTracked = true;
    await noteSessionFile(userFolder, sessionId, sessionFile).catch((error: unknown) => userFolder.report(error));
  }
}
