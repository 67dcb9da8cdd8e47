import { basename, join } from "node:path";
import type { AssistantMessage } from "@mariozechner/pi-ai";
import { isShellLine } from "../conversation/commands.ts";
import { digestOf } from "../conversation/digest.ts";
import type { BranchMessage } from "../conversation/messages.ts";
import { withTurnSoFar } from "../conversation/running-turn.ts";
import { type Feature, handle, type SessionEvent } from "../events.ts";
import type { FeatureContext } from "../feature.ts";
import { type History, isCompleting, originOf } from "../history/index.ts";
import type { LearnedPrompt } from "../history/past-sessions.ts";
import type { Audience } from "../history/rare-words.ts";
import type { Proposal } from "../proposal.ts";
import { createPause, createQueue, STOP_WAIT_MS, waitAtMost } from "../store/async.ts";
import type { Timer } from "../store/scheduler.ts";
import { Completer } from "./completer.ts";
import { LocalModel } from "./local-model/local-model.ts";
import { NamesLoader } from "./names/names-loader.ts";
import { ShellCompleter } from "./shell.ts";
import { restored, type TypingProfile, updated, whyQuieter } from "./typist/profile.ts";
import { readProfile, updateProfile } from "./typist/profile-file.ts";
import { Typist } from "./typist/typist.ts";

/** How often a reply that is still being written is read again. */
const STREAM_INTERVAL_MS = 500;
const MAX_CANDIDATES = 12;

/** The branch, with as much of the running turn as has been read, and the agent's last message in it. */
interface Conversation {
  messages: readonly BranchMessage[];
  reply: string;
  /** The files that its tools touched lately. */
  paths: string[];
}

/** Completion while typing. It works at once from the conversation alone, and better when the history has loaded. */
export class Completion implements Feature {
  readonly localModel: LocalModel;
  readonly typist = new Typist(() => this.context.settings.current().completion.eagerness);
  /** Resolves once the history that was loaded last is in use. */
  learning: Promise<void> | undefined;
  private readonly context: FeatureContext;
  private readonly history: History;
  private readonly names: NamesLoader;
  private readonly shell: ShellCompleter;
  private readonly streamTimer: Timer;
  private readonly inOrder = createQueue();
  private completer: Completer;
  /** The list of prompts that the completer learns from, and how many of them it has learned. */
  private learned: { prompts: readonly LearnedPrompt[]; count: number };
  /** Undefined once the conversation has moved on, until someone asks. */
  private known: Conversation | undefined;
  private candidates: string[] = [];
  /** The agent's newest message, until it has been read. That takes no work unless the user types meanwhile. */
  private stream: { unread?: AssistantMessage; due: number; isNewDraft: boolean } = { due: 0, isNewDraft: true };

  constructor(context: FeatureContext, history: History) {
    const { project, host, tasks } = context;
    this.context = context;
    this.history = history;
    this.localModel = new LocalModel(context);
    this.names = new NamesLoader(project, host.repaint);
    this.shell = new ShellCompleter(context, history);
    this.streamTimer = tasks.timer(() => this.readStream());
    this.completer = this.newCompleter();
    this.learned = { prompts: history.prompts, count: 0 };
    void this.adoptProfile(() => readProfile(project.userFolder));
    tasks.soon(
      () => this.readBranch(),
      () => this.warmUp(this.completer),
      () => this.loadNames(),
    );
  }

  on(event: SessionEvent): void {
    this.localModel.on(event);
    this.onOwn(event);
    const seen = this.typist.take(event, performance.now());
    if (!seen) return;
    const { project, settings, emit } = this.context;
    emit({ type: "prompt_counted", tally: seen.tally });
    const update = (stored: TypingProfile): TypingProfile => updated(stored, seen, this.typist.eagerness());
    if (isCompleting(settings.current())) void this.adoptProfile(() => updateProfile(project.userFolder, update));
  }

  private readonly onOwn = handle({
    reply_streamed: ({ message }) => {
      this.stream.unread = message;
    },
    draft_changed: ({ draft }) => {
      if (isShellLine(draft)) this.shell.prepare();
      if (this.stream.unread) this.streamTimer.start(Math.max(0, this.stream.due - Date.now()));
    },
    draft_sent: () => {
      this.stream.isNewDraft = true;
    },
    turn_ended: () => {
      this.known = undefined;
      this.stream = { due: 0, isNewDraft: true };
      this.context.tasks.soon(() => this.readBranch());
      this.context.tasks.soon(() => this.loadNames());
    },
    branch_changed: () => this.readBranch(),
    shell_ended: () => this.shell.outdate(),
    candidates_arrived: ({ texts }) =>
      this.context.tasks.soon(() => this.setCandidates([...this.candidates, ...texts].slice(-MAX_CANDIDATES))),
    // Or the suggestion would come back as a local completion.
    ghost_dismissed: ({ ghost }) => ghost && this.setCandidates([]),
    // The rest of a candidate would still tell of what was forgotten in it.
    text_forgotten: () => this.setCandidates([]),
    retry_requested: () => this.restoreGhosts(),
    settings_changed: () => this.loadNames(),
    prompt_learned: () => this.learnNewPrompts(),
    other_sessions_read: () => this.shell.refresh(),
    history_dropped: () => this.adopt(this.newCompleter(), { prompts: this.history.prompts, count: 0 }),
    history_loaded: () => {
      this.learning = this.context.tasks.run(() => this.learnHistory());
    },
  });

  /** The agent's last message, unfiltered. A mark depends on it, so it does not wait for the turn to be learned. */
  get lastReply(): string {
    return this.conversation().reply;
  }

  private conversation(): Conversation {
    this.known ??= conversationOf(this.context.host.branch().messages);
    return this.known;
  }

  /** What could follow the draft, the likeliest first. Without `isList`, only what is worth a ghost. */
  proposals(draft: string, { isList = false } = {}): Proposal[] {
    if (isShellLine(draft)) {
      const lines = this.shell.after(draft);
      return lines.map((rest) => ({ prompt: draft + rest, source: "local", author: "user" }));
    }
    const ghost = isList ? undefined : this.completer.complete(draft);
    const prompts = isList ? this.completer.list(draft) : ghost ? [draft + ghost] : [];
    return prompts.map((prompt) => ({
      prompt,
      source: "local",
      author: this.wasTyped(prompt) ? "user" : "predictor",
    }));
  }

  /** Whether the user has sent a prompt that begins so. */
  wasTyped(start: string): boolean {
    return this.completer.earlier.hasStart(start);
  }

  /** Where a file of this name may be: among the tracked files, or those that the agent has touched. */
  pathsNamed(name: string): string[] {
    const tracked = this.names.names.pathsNamed(name).map((path) => join(this.context.project.root, path));
    return [...this.conversation().paths.filter((path) => basename(path) === name), ...tracked];
  }

  /** The text's last word as the sources spell it. */
  spelling(text: string): string | undefined {
    return this.completer.predictor.spelling(text);
  }

  /** Who is typing, for the rule on rare words. */
  audience(): Audience {
    return this.completer.audience();
  }

  /** Whether a name in the repository starts with this lower-case word. */
  hasName(word: string): boolean {
    return this.names.names.has(word);
  }

  stop(): Promise<void> {
    this.localModel.stop();
    this.names.stop();
    return waitAtMost(
      STOP_WAIT_MS,
      this.inOrder(() => {}),
    );
  }

  /** It holds in this window even if it cannot be stored. */
  private restoreGhosts(): void {
    if (!whyQuieter(this.typist.profile)) return;
    this.typist.profile = restored(this.typist.profile);
    void this.adoptProfile(() => updateProfile(this.context.project.userFolder, restored));
  }

  private adoptProfile(load: () => Promise<TypingProfile>): Promise<void> {
    return this.inOrder(async () => {
      this.typist.profile = await load();
    }).catch(this.context.project.userFolder.report);
  }

  private async learnHistory(): Promise<void> {
    const { prompts } = this.history;
    const pause = createPause(this.context.tasks.signal);
    const next = this.newCompleter();
    await this.warmUp(next);
    // The list may grow meanwhile, or be dropped.
    for (const prompt of prompts) {
      next.learn(prompt, originOf(prompt, this.context.project).project);
      await pause();
      if (prompts !== this.history.prompts) return;
    }
    if (prompts === this.history.prompts) this.adopt(next, { prompts, count: prompts.length });
  }

  private learnNewPrompts(): void {
    const { prompts, count } = this.learned;
    for (const prompt of prompts.slice(count))
      this.completer.learn(prompt, originOf(prompt, this.context.project).project);
    this.learned = { prompts, count: prompts.length };
  }

  private adopt(next: Completer, learned: Completion["learned"]): void {
    const { candidates } = this;
    [this.completer, this.learned] = [next, learned];
    this.learnNewPrompts();
    this.setTurn(this.conversation().messages);
    this.setCandidates(candidates);
  }

  private readBranch(): void {
    this.setTurn(this.context.host.branch().messages);
    // The user may have typed already, and both the ghost and its mark depend on the agent's reply.
    this.context.host.repaint();
  }

  private readStream(): void {
    const { unread, isNewDraft } = this.stream;
    this.stream = { due: Date.now() + STREAM_INTERVAL_MS, isNewDraft: isNewDraft && !unread };
    if (!unread) return;
    // The language model takes a second to read a turn, so it reads it once for a draft.
    this.setTurn(withTurnSoFar(this.context.host.branch().messages, unread), { isUpdate: !isNewDraft });
    this.context.host.repaint();
  }

  private setTurn(messages: readonly BranchMessage[], { isUpdate = false } = {}): void {
    this.shell.outdate();
    const turn = this.history.present.turnContext(messages);
    this.known = conversationOf(messages);
    if (isUpdate) this.completer.updateTurn(turn);
    else {
      this.candidates = [];
      this.completer.setTurn(turn, { project: this.context.project.mainRoot, session: "" });
    }
  }

  private setCandidates(texts: string[]): void {
    this.candidates = texts;
    this.completer.setCandidates(texts);
  }

  private newCompleter(): Completer {
    const completer = new Completer({
      rareWords: this.history.learned.rareWords,
      commands: this.context.host.commands,
      names: this.names.names,
      scores: this.localModel.scores,
    });
    completer.costs = () => this.typist.costs();
    return completer;
  }

  private async warmUp({ predictor }: Completer): Promise<void> {
    const pause = createPause(this.context.tasks.signal);
    while (isCompleting(this.context.settings.current()) && predictor.warmUp()) await pause();
  }

  private async loadNames(): Promise<void> {
    if (isCompleting(this.context.settings.current())) await this.names.refresh();
  }
}

function conversationOf(messages: readonly BranchMessage[]): Conversation {
  const { reply, cues, paths } = digestOf(messages);
  return { messages, paths, reply: reply || (cues[0] ?? "") };
}
