import { existsSync } from "node:fs";
import type { Config } from "../config/schema.ts";
import type { Branch } from "../conversation/digest.ts";
import type { ShellRun } from "../conversation/messages.ts";
import { type EventOfType, type Feature, handle } from "../events.ts";
import type { FeatureContext } from "../feature.ts";
import type { Quotable } from "../safety/checked.ts";
import { createPause, type Pause, STOP_WAIT_MS, waitAtMost } from "../store/async.ts";
import { noteSessionFile } from "../store/deleted-sessions.ts";
import type { Project } from "../store/project.ts";
import { eraseForgotten } from "./erase.ts";
import type { Habits } from "./habits.ts";
import type { PastPrompt } from "./learnable.ts";
import { Learned, type UsualPrompt } from "./learned.ts";
import { Masking } from "./masking.ts";
import { type LearnedPrompt, PastSessions } from "./past-sessions.ts";
import { PresentSession } from "./present-session.ts";
import type { Audience, Origin } from "./rare-words.ts";
import type { Withheld } from "./withheld.ts";

const LAST_SESSION_WAIT_MS = 2000;

/** Who is to be told of earlier prompts. */
export interface Reader extends Pick<Audience, "hasWord"> {
  provider: string;
}

export async function startHistory(context: FeatureContext): Promise<History> {
  const history = new History(context);
  await history.withheld.refresh().catch(context.project.userFolder.report);
  return history;
}

/** The user's prompts: learns them, decides who may see which, and erases them. */
export class History implements Feature {
  /** All that is learned, oldest first. A new list replaces it when the history is dropped or loaded. */
  prompts: LearnedPrompt[] = [];
  learned = new Learned();
  readonly present: PresentSession;
  readonly withheld: Withheld;
  readonly masking: Masking;
  private readonly context: FeatureContext;
  private readonly past: PastSessions;
  /** This session's, which its file may not have yet. */
  private typedHere: LearnedPrompt[] = [];
  private loading: { config: string; controller: AbortController; done: Promise<void>; isDone?: boolean } | undefined;
  private isSessionNoted = false;

  constructor(context: FeatureContext) {
    const { host, project, settings, tasks } = context;
    this.context = context;
    this.past = new PastSessions({ ...host, project, config: () => settings.current().completion });
    this.withheld = this.past.withheld;
    this.masking = new Masking(context, this.withheld);
    this.present = new PresentSession(this.past, project.forgotten);
    tasks.soon(
      () => this.load(),
      () => this.cleanUp(),
      () => this.noteSession(),
    );
  }

  readonly on = handle({
    prompt_sent: (event) => this.promptSent(event),
    shell_ended: ({ run, isOff }) => this.withheld.offHere.set(run.timestamp, isOff),
    agent_replied: () => this.context.tasks.soon(() => this.noteSession()),
    turn_ended: () => this.context.tasks.soon(() => this.catchUp()),
    settings_changed: () => this.load(),
    text_forgotten: () => {
      this.drop();
      void this.load();
    },
  });

  /** Reads the past sessions in the background, and again when the settings that choose them have changed. */
  async load(): Promise<void> {
    const { settings, tasks } = this.context;
    const { scope, importFrom } = settings.current().completion;
    const config = `${scope} ${importFrom}`;
    // A narrower scope holds from now on, not from the end of the new load.
    if (this.loading && this.loading.config !== config) this.drop();
    if (!this.loading && isCompleting(settings.current())) {
      const controller = new AbortController();
      const pause = createPause(AbortSignal.any([controller.signal, tasks.signal]));
      this.loading = { config, controller, done: tasks.run(() => this.read(pause)) };
    }
    await this.loading?.done;
  }

  wasLastPromptOff({ messages }: Branch): boolean {
    return this.withheld.reasonFor(messages.findLast((message) => message.role === "user")?.timestamp) === "off";
  }

  /** From this project's pi sessions only, and fit to send. */
  habits(reply: string, reader: Reader): Quotable<Habits> {
    const mayQuote = this.mayQuote();
    // What was learned of a deleted session stays in memory until the next start.
    const isThere = new Map([["", true]]);
    const allows = ({ session = "", ...prompt }: PastPrompt): boolean => {
      if (!mayQuote || !this.past.isQuotable(prompt, reader.provider)) return false;
      if (!isThere.has(session)) isThere.set(session, existsSync(session));
      return isThere.get(session) === true;
    };
    return this.learned.habits(reply, this.audience(reader), allows);
  }

  /** The prompt with which this project's sessions usually open, while this session has no prompt. */
  usualFirstPrompt(audience: Audience): UsualPrompt | undefined {
    const { host, project, settings } = this.context;
    if (!isCompleting(settings.current()) || host.branch().messages.some(({ role }) => role === "user"))
      return undefined;
    return this.learned.usualFirstPrompt({ ...audience, project: project.mainRoot });
  }

  /** The `!` lines of this project's latest other sessions, oldest first. It waits for the history. */
  async pastShellRuns(): Promise<ShellRun[]> {
    await this.load();
    return this.past.shellRuns(createPause(this.context.tasks.signal));
  }

  /** Text that may be from another session, without the words that may not be sent. */
  quotable(text: string, reader: Reader): Quotable<string> {
    const common = this.learned.rareWords.mask(text, this.audience(reader));
    return this.context.project.forgotten.mask(common) as Quotable<string>;
  }

  /** How this project's latest other session ended, fit to send. It waits a little for the history. */
  async lastSession(reader: Reader): Promise<Record<"prompt" | "reply", Quotable<string>> | undefined> {
    await waitAtMost(LAST_SESSION_WAIT_MS, this.load());
    // Only the whole history tells which words are rare.
    const isKnown = this.loading?.isDone && this.mayQuote();
    const last = isKnown ? await this.past.lastSession(reader.provider) : undefined;
    return last && { prompt: this.quotable(last.prompt, reader), reply: this.quotable(last.reply, reader) };
  }

  /** The learned prompts that contain a text, in every profile and whatever the scope. */
  containing(text: string): Promise<string[]> {
    return this.past.containing(text);
  }

  /** Waits only briefly for a load, which may be stuck on a dead mount. */
  async stop(): Promise<void> {
    await waitAtMost(STOP_WAIT_MS, Promise.all([this.noteSession(), this.past.idle()]));
  }

  /** A session that ran without us does not show what another extension hid from its provider. */
  private mayQuote(): boolean {
    return isCompleting(this.context.settings.current()) && !this.masking.isPossible();
  }

  private promptSent({ message, isTyped, isOff }: EventOfType<"prompt_sent">): void {
    const { host, project, settings, tasks, emit } = this.context;
    if (!isTyped) this.past.automated.timestamps.add(message.timestamp);
    this.withheld.offHere.set(message.timestamp, isOff);
    // Under `--no-session` nothing is learned.
    if (!isTyped || isOff || host.sessionFile === undefined) return;
    const provider = host.provider();
    tasks.soon(async () => {
      const { messages } = host.branch();
      const at = messages.findLastIndex((each) => each.role === "user" && each.timestamp === message.timestamp);
      const prompt = this.present.exchange(message, at < 0 ? messages : messages.slice(0, at), provider);
      await project.forgotten.retyped(prompt.text);
      if (!prompt.text || !isCompleting(settings.current()) || project.forgotten.isIn(prompt.text)) return;
      this.typedHere.push(prompt);
      this.add(prompt);
      emit({ type: "prompt_learned" });
    });
  }

  private async read(pause: Pause): Promise<void> {
    const prompts = await this.past.read(pause);
    this.present.wasTyped = await this.past.automated.testFor(this.context.project.cwd);
    const learned = new Learned();
    for (const prompt of prompts) {
      learned.add(prompt, originOf(prompt, this.context.project));
      await pause();
    }
    await pause();
    if (this.loading) this.loading.isDone = true;
    this.replace(prompts, learned);
    this.context.emit({ type: "history_loaded" });
  }

  /** Learns what has been sent in other windows. It counts as part of the load, so whoever waits for that gets it too. */
  private catchUp(): void {
    const { loading } = this;
    const { settings, tasks, emit } = this.context;
    if (!loading || !isCompleting(settings.current())) return;
    const { done, controller } = loading;
    const pause = createPause(AbortSignal.any([controller.signal, tasks.signal]));
    loading.done = tasks.run(async () => {
      await done;
      const found = await this.past.readChanged(pause);
      const times = new Set(found.map(({ sentAt }) => sentAt));
      const known = new Set(this.prompts.filter(({ sentAt }) => times.has(sentAt)).map(idOf));
      for (const prompt of found.filter((each) => !known.has(idOf(each)))) {
        await pause();
        this.add(prompt);
        emit({ type: "prompt_learned" });
      }
      emit({ type: "other_sessions_read" });
    });
  }

  private drop(): void {
    this.loading?.controller.abort();
    this.loading = undefined;
    this.replace([], new Learned());
    this.context.emit({ type: "history_dropped" });
  }

  private replace(prompts: LearnedPrompt[], learned: Learned): void {
    const stored = new Set(prompts.filter(({ session }) => !session).map(idOf));
    [this.prompts, this.learned] = [prompts, learned];
    this.typedHere = this.typedHere.filter(({ text }) => !this.context.project.forgotten.isIn(text));
    for (const prompt of this.typedHere) if (!stored.has(idOf(prompt))) this.add(prompt);
  }

  private add(given: LearnedPrompt): void {
    const { project } = this.context;
    const prompt = { ...given, reply: project.forgotten.mask(given.reply) };
    this.prompts.push(prompt);
    this.learned.add(prompt, originOf(prompt, project));
  }

  private audience({ hasWord }: Reader): Audience {
    return { project: this.context.project.mainRoot, session: "", hasWord };
  }

  /** Notes this session's worktree, and its file once pi has written it, so that its text can go when that is deleted. */
  private async noteSession(): Promise<void> {
    const { host, project, settings } = this.context;
    const { sessionId, sessionFile } = host;
    if (!settings.current().enabled || !sessionFile) return;
    await this.past.worktrees.save();
    if (this.isSessionNoted || !existsSync(sessionFile)) return;
    this.isSessionNoted = true;
    await noteSessionFile(project.userFolder, sessionId, sessionFile).catch(project.userFolder.report);
  }

  /** It is due even when the suggester is off. The next start does again what is aborted. */
  private async cleanUp(): Promise<void> {
    const { project, tasks } = this.context;
    const pause = createPause(tasks.signal);
    await eraseForgotten(project, pause).catch((error) => tasks.signal.aborted || project.userFolder.report(error));
    await this.past.cleanUp(pause);
  }
}

/** A fork's copy of a prompt has the same id. */
function idOf({ sentAt, text }: PastPrompt): string {
  return `${sentAt} ${text}`;
}

/** `session` is empty for the present session, and `project` for any other project. */
export function originOf({ session = "", isOwn, isUnplaced }: LearnedPrompt, { mainRoot }: Project): Origin {
  return { session, project: isOwn ? mainRoot : "", isUnplaced };
}

export function isCompleting({ enabled, completion }: Config): boolean {
  return enabled && completion.enabled;
}
