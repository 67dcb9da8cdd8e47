import type { SuggestionEvent } from "../../machines/suggestion-types.ts";
import type { Notify } from "../config/notices.ts";
import type { Config } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import { type Completer, createCompleter, turnContextOf } from "../ghost/completer.ts";
import { Ghosts } from "../ghost/ghosts.ts";
import type { Gate } from "../guidance/gate.ts";
import type { Journal } from "../journal/journal.ts";
import { type Seeding, startSeeding } from "../seed/seeding.ts";
import type { Project } from "../store/project.ts";
import { commandName } from "../suggest/commands.ts";
import { SKIP_REASONS } from "../suggest/skip-reasons.ts";
import { SuggestionService, type SuggestionSnapshot } from "../suggest/turn.ts";
import { warmUpSteps } from "../suggest/warm-up.ts";
import { openCore, type SessionCore } from "./core.ts";
import { Gateway } from "./gateway.ts";
import type { Host } from "./host.ts";

/** Long enough for our request to have left, or the ghost to be painted, before other work begins. */
const LATER_MS = 25;
const NO_HABITS = { repeated: [], afterSimilar: [] };
const WORTH_A_NOTICE: ReadonlySet<string> = new Set(["rival", "model_missing", "copilot", "budget", "auth"]);

export async function openSession(host: Host): Promise<Session> {
  let session: Session | undefined;
  const core = await openCore(host, () => session?.settingsChanged());
  try {
    session = new Session(host, core);
    return session;
  } catch (error) {
    await core.stop();
    throw error;
  }
}

/** One pi session in the terminal UI. It wires the parts together, and passes pi's events to their charts. */
export class Session {
  readonly host: Host;
  readonly core: SessionCore;
  readonly project: Project;
  readonly settings: Settings;
  readonly journal: Journal;
  readonly gate: Gate;
  readonly gateway: Gateway;
  readonly notify: Notify;
  readonly completer: Completer;
  readonly seeding: Seeding;
  readonly suggestions: SuggestionService;
  readonly ghosts: Ghosts;
  private readonly noticed = new Set<string>();
  private readonly chores: (() => unknown)[] = [];
  private choreTimer: NodeJS.Timeout | undefined;
  private history: Promise<void> | undefined;

  constructor(host: Host, core: SessionCore) {
    const { project, settings, journal } = core;
    const config = (): Config => settings.current();
    this.host = host;
    this.core = core;
    this.project = project;
    this.settings = settings;
    this.journal = journal;
    this.gate = core.gate;
    this.gateway = new Gateway(host, settings, journal);
    this.notify = host.notify;
    const hasRival = host.hasRival();
    const messages = host.branch().messages;
    this.completer = createCompleter({
      project,
      sessionsDir: host.sessionsDir,
      currentSessionFile: host.sessionFile,
      scope: () => config().completion.scope,
      defect: journal.defect,
    });
    this.seeding = startSeeding({
      project,
      recorder: journal,
      config,
      access: () => this.gateway.access("seeder"),
      callModel: this.gateway.callFor("seeder"),
      notify: host.notify,
    });
    this.suggestions = new SuggestionService({
      ...host,
      folder: project.folder,
      recorder: journal,
      settings,
      callModel: this.gateway.callFor("compact"),
      access: (variant) => this.gateway.access("suggester", variant),
      ledger: journal.ledger,
      seed: (maxChars) => this.seeding.background(maxChars),
      habits: (reply) => (config().completion.enabled ? this.completer.habits(reply) : NO_HABITS),
      onChange: (snapshot, event) => this.suggestionChanged(snapshot, event),
    });
    this.ghosts = new Ghosts({ suggestions: this.suggestions, completer: this.completer, config, hasRival });
    this.suggestions.openBranch(true);
    this.later(() => this.completer.setTurn(turnContextOf(messages)));
    this.later(() => this.loadHistory());
    for (const step of warmUpSteps()) this.later(step);
    if (hasRival) this.noticeOnce("rival");
  }

  prompted(text: string): void {
    this.suggestions.prompted(text);
    this.later(() => this.isCompleting() && this.completer.learn(text));
  }

  /** pi has no event for a built-in or extension command, so the editor tells us of one that we offered. */
  commandSent(text: string): void {
    const offered = this.suggestions.snapshot().context.offer?.candidates ?? [];
    if (!offered.some((candidate) => commandName(candidate.text) === commandName(text))) return;
    this.suggestions.prompted(text);
    this.suggestions.steer();
    this.suggestions.send({ type: "BRANCH_OPENED" });
  }

  agentStarted(): void {
    if (this.settings.current().enabled) this.journal.keep();
    this.suggestions.asker.capture.thaw();
    this.suggestions.send({ type: "AGENT_STARTED" });
  }

  turnEnded(): void {
    this.suggestions.turnEnded();
    this.later(() => this.completer.setTurn(turnContextOf(this.host.branch().messages)));
  }

  branchChanged(): void {
    this.suggestions.prefixChanged();
    this.suggestions.openBranch();
    this.completer.setTurn(turnContextOf(this.host.branch().messages));
  }

  compacted(): void {
    this.suggestions.prefixChanged();
    this.suggestions.compacted();
  }

  modelChanged(): void {
    this.suggestions.prefixChanged();
    this.settingsChanged();
  }

  settingsChanged(): void {
    const wasOff = this.suggestions.snapshot().context.silence === "off";
    const { enabled } = this.settings.current();
    if (enabled && wasOff) this.suggestions.openBranch();
    if (enabled || !wasOff) this.suggestions.send({ type: enabled ? "SETTINGS_CHANGED" : "SWITCHED_OFF" });
    this.seeding.settingsChanged();
    this.loadHistory();
    this.host.repaint();
  }

  async stop(): Promise<void> {
    clearTimeout(this.choreTimer);
    this.suggestions.steer();
    await Promise.allSettled([this.suggestions.stop(), this.seeding.stop(), this.completer.stop()]);
    await this.core.stop();
  }

  private suggestionChanged({ context }: SuggestionSnapshot, event: SuggestionEvent): void {
    if (event.type === "SHOWN" || event.type === "HIDDEN" || event.type === "PROMPTED") return;
    if (event.type === "REPLIED") this.later(() => this.completer.setCandidates(context.guesses));
    if (event.type === "SETTLED" && context.turn?.obstacle !== "busy" && !context.turn?.resume) {
      this.later(() => this.seeding.turnCompleted());
    }
    if ((event.type === "SETTLED" || event.type === "FAILED") && context.silence) this.noticeOnce(context.silence);
    this.host.repaint();
  }

  private noticeOnce(silence: keyof typeof SKIP_REASONS): void {
    if (!WORTH_A_NOTICE.has(silence) || this.noticed.has(silence)) return;
    this.noticed.add(silence);
    this.notify(`suggester: ${SKIP_REASONS[silence]}.`, "warning");
  }

  private isCompleting(): boolean {
    const { enabled, completion } = this.settings.current();
    return enabled && completion.enabled;
  }

  private loadHistory(): void {
    if (this.isCompleting()) this.history ??= this.completer.load();
  }

  /** Runs chores in order, a moment from now and one at a time, so that none stands between a key and its effect. */
  private later(chore: () => unknown): void {
    this.chores.push(chore);
    this.choreTimer ??= setTimeout(() => this.doChore(), LATER_MS).unref();
  }

  private doChore(): void {
    try {
      this.chores.shift()?.();
    } catch (error) {
      this.journal.defect(error);
    }
    this.choreTimer = this.chores.length > 0 ? setTimeout(() => this.doChore()).unref() : undefined;
  }
}
