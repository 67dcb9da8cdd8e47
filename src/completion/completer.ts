import type { UserMessage } from "@mariozechner/pi-ai";
import { digestOf, turnContextOf } from "../conversation/digest.ts";
import { type BranchMessage, typedText } from "../conversation/messages.ts";
import type { TypedTest } from "../history/automated.ts";
import type { Habits } from "../history/habits.ts";
import { History, type HistoryDeps, type LearnedPrompt } from "../history/history.ts";
import type { PastPrompt } from "../history/learnable.ts";
import { ConversationFilter } from "../history/learnable.ts";
import { redactedEnd } from "../safety/secrets.ts";
import { createPause, type Pause, waitAtMost } from "../store/async.ts";
import type { TurnContext } from "./predictor/evidence-sources.ts";
import { Predictor, type PredictorOptions } from "./predictor/predictor.ts";

const STOP_WAIT_MS = 500;
const LAST_SESSION_WAIT_MS = 2000;
/** More than any prompt that is learned. */
const KEY_CHARS = 2000;
const REPLY_CHARS = 20_000;

export interface CompleterDeps extends HistoryDeps {
  predictor?: PredictorOptions;
  defect(error: unknown): void;
}

/**
 * Local completion for one session. It works at once from the conversation alone, and better when `load` has read the
 * history. No method throws or rejects.
 */
export class Completer {
  readonly history: History;
  /** The agent's last message, unfiltered. */
  lastReply = "";
  private readonly deps: CompleterDeps;
  private readonly filter = new ConversationFilter();
  private predictor: Predictor;
  private sent: LearnedPrompt[] = [];
  private learned: LearnedPrompt[] = [];
  private messages: readonly BranchMessage[] = [];
  /** Each user message is filtered once. */
  private filtered = new Map<string, string>();
  private candidates: string[] = [];
  private wasTyped: TypedTest = ({ timestamp }) => !this.history.automated.timestamps.has(timestamp);
  private loading: { config: string; controller: AbortController; done: Promise<void> } | undefined;
  private hasHistory = false;
  private isStopped = false;

  constructor(deps: CompleterDeps) {
    this.deps = deps;
    this.predictor = this.newPredictor();
    this.history = new History(deps);
  }

  /** Drops from memory what has just been forgotten. */
  forget(): void {
    const { forgotten } = this.deps.project;
    const kept = this.sent.filter(({ text }) => !forgotten.isIn(text));
    this.sent = kept.map((prompt) => ({ ...prompt, reply: forgotten.mask(prompt.reply) }));
    this.safely(() => (this.loading ? this.reload() : this.adopt(this.newPredictor(), [])));
  }

  /** Reads the history in the background, and again when the settings that choose it have changed. */
  async load(): Promise<void> {
    await this.safely(() => (this.loading?.config === this.historyConfig() ? this.loading.done : this.reload()));
  }

  /** Call after each turn, resume and branch change. Drops the candidates. */
  setTurn(messages: readonly BranchMessage[]): void {
    this.safely(() => {
      [this.messages, this.candidates] = [messages, []];
      this.predictor.setTurn(this.turnContext());
    });
  }

  /** Like `setTurn` for a turn that is still running. The candidates and the ghost stay. */
  updateTurn(messages: readonly BranchMessage[]): void {
    this.messages = messages;
    this.safely(() => this.predictor.updateTurn(this.turnContext()));
  }

  /** The model's candidates, as evidence. */
  setCandidates(texts: string[]): void {
    this.candidates = texts;
    this.safely(() => this.predictor.setCandidates(this.candidates));
  }

  /** A prompt that the user has just typed and sent. Under `--no-session` nothing is learned. */
  learn(text: string, origin: Pick<PastPrompt, "provider" | "sentAt"> = {}): void {
    this.safely(() => {
      const { project, sessionFile } = this.deps;
      const prompt = { ...this.filter.exchange(text, this.lastReply, Date.now()), ...origin, isOwn: true };
      if (!prompt.text || sessionFile === undefined || project.forgotten.isIn(prompt.text)) return;
      prompt.reply = this.mayQuoteReply(origin.provider) ? project.forgotten.mask(prompt.reply) : "";
      this.sent.push(prompt);
      this.learned.push(prompt);
      this.predictor.learn(prompt, this.predictor.project);
    });
  }

  /** The ghost after the draft; none after an empty one. */
  complete(draft: string): string | undefined {
    if (this.loading) void this.load();
    return this.safely(() => this.predictor.complete(draft));
  }

  /** The text's last word as the sources spell it. */
  spelling(text: string): string | undefined {
    return this.safely(() => this.predictor.spelling(text));
  }

  /** All that is learned, oldest first, once it has been read. */
  async prompts(): Promise<readonly LearnedPrompt[]> {
    await this.load();
    return this.learned;
  }

  /** From this project's pi sessions only, and fit to send to a provider. */
  habits(reply: string, provider: string): Habits {
    const allows = (prompt: PastPrompt): boolean => this.history.isQuotable(prompt, provider);
    return this.safely(() => this.predictor.habits(reply, allows)) ?? { repeated: [], afterSimilar: [] };
  }

  /** Text that may be from another session, without the words that may not be sent to a provider. */
  quotable(text: string): string {
    return this.safely(() => this.predictor.quotable(text)) ?? "";
  }

  /** How this project's latest other session ended, fit to send to a provider. It waits a little for `load`. */
  async lastSession(provider: string): Promise<{ prompt: string; reply: string } | undefined> {
    await waitAtMost(LAST_SESSION_WAIT_MS, this.loading?.done);
    const { predictor } = this;
    // Only a predictor that has read the history knows which words are rare.
    const last = this.hasHistory ? await this.history.lastSession(provider).catch(this.report) : undefined;
    return last && { prompt: predictor.quotable(last.prompt), reply: predictor.quotable(last.reply) };
  }

  /** Waits only briefly for a load, which may be stuck on a dead mount. */
  async stop(): Promise<void> {
    this.isStopped = true;
    this.loading?.controller.abort();
    await waitAtMost(STOP_WAIT_MS, this.history.stop());
  }

  private reload(): Promise<void> | undefined {
    if (this.isStopped) return undefined;
    if (this.loading) {
      // A narrower scope or a forgotten prompt holds from this keystroke on, not from the end of the new load.
      this.loading.controller.abort();
      this.adopt(this.newPredictor(), []);
      this.hasHistory = false;
    }
    const controller = new AbortController();
    const done = this.build(createPause(controller.signal)).catch((error: unknown) => {
      if (!controller.signal.aborted) this.report(error);
    });
    this.loading = { config: this.historyConfig(), controller, done };
    return done;
  }

  private async build(pause: Pause): Promise<void> {
    while (this.predictor.warmUp()) await pause();
    const prompts = await this.history.read(pause);
    this.wasTyped = await this.history.automated.testFor(this.deps.project.cwd);
    const next = this.newPredictor();
    while (next.warmUp()) await pause();
    for (const prompt of prompts) {
      next.learn(prompt, prompt.isOwn ? next.project : "");
      await pause();
    }
    await pause();
    this.adopt(next, prompts);
    this.hasHistory = true;
  }

  /** Puts a predictor that has learned `prompts` to use, after telling it what has happened here. */
  private adopt(next: Predictor, prompts: LearnedPrompt[]): void {
    const onDisk = prompts
      .filter(({ session }) => session === undefined)
      .slice(-this.sent.length)
      .map(({ text }) => text);
    this.learned = prompts;
    for (const prompt of this.sent) {
      const at = onDisk.indexOf(prompt.text);
      if (at >= 0) onDisk.splice(at, 1);
      else {
        next.learn(prompt, next.project);
        this.learned.push(prompt);
      }
    }
    this.predictor = next;
    next.setTurn(this.turnContext());
    next.setCandidates(this.candidates);
  }

  /** The conversation without its secrets, what no person typed, what was typed while off, and what is forgotten. */
  private turnContext(): TurnContext {
    const { forgotten } = this.deps.project;
    const digest = digestOf(this.messages);
    const { files, prompts } = turnContextOf(this.messages);
    const isOff = (message?: UserMessage): boolean => this.history.withheld.reasonFor(message?.timestamp) === "off";
    const userMessages = this.messages.filter((message) => message.role === "user").slice(-prompts.length);
    const before = this.filtered;
    this.filtered = new Map();
    const typed = userMessages.flatMap((message, at) => {
      const key = `${message.timestamp} ${typedText(message).slice(0, KEY_CHARS)}`;
      const text =
        before.get(key) ?? this.filter.prompt(typedText(message), digest.cues[userMessages.length - 1 - at] ?? "");
      this.filtered.set(key, text);
      return text && this.wasTyped(message) && !isOff(message) && !forgotten.isIn(text) ? text : [];
    });
    this.lastReply = digest.reply || (digest.cues[0] ?? "");
    const { known } = this.filter;
    const reply = known.length > 0 ? redactedEnd(digest.reply, REPLY_CHARS, { known }) : digest.reply;
    return {
      prompts: typed,
      reply: isOff(userMessages.at(-1)) ? "" : forgotten.mask(reply),
      files: files.filter((path) => !forgotten.isIn(path)),
    };
  }

  /** The last reply is quoted along with the prompt that follows it. */
  private mayQuoteReply(provider: string | undefined): boolean {
    const at = this.messages.findLastIndex(({ role }) => role === "assistant");
    const reply = this.messages[at];
    const answered = this.messages.slice(0, at).findLast((message) => message.role === "user");
    return (
      reply?.role === "assistant" &&
      reply.provider === provider &&
      !this.history.withheld.reasonFor(answered?.timestamp)
    );
  }

  private newPredictor(): Predictor {
    const predictor = new Predictor(this.deps.predictor);
    predictor.project = this.deps.project.mainRoot;
    return predictor;
  }

  private historyConfig(): string {
    const { scope, importFrom } = this.deps.config();
    return `${scope} ${importFrom}`;
  }

  private readonly report = (error: unknown): undefined => void this.deps.defect(error);

  private safely<Value>(work: () => Value): Value | undefined {
    try {
      return work();
    } catch (error) {
      return this.report(error);
    }
  }
}
