import { readFile } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { Config } from "../config/schema.ts";
import { blankText, eraseDeletedSessions, stateFolderAt } from "../journal/erase.ts";
import { createPace, createQueue, type Pace } from "../store/async.ts";
import { openProject, type Project } from "../store/project.ts";
import { eraseForgotten, promptsHolding, textTest } from "./forget.ts";
import { type Forgetting, forgettingOf, readForgotten, storeForgetting, withoutForgotten } from "./forgotten.ts";
import {
  applyForgotten,
  editIndexes,
  type Index,
  type IndexedFile,
  indexNameOf,
  readIndex,
  removeStaleIndexes,
  writeIndex,
} from "./index-file.ts";
import { ConversationFilter, type PastPrompt } from "./learnable.ts";
import { newestFirst, REPLIES } from "./limits.ts";
import { typedText } from "./messages.ts";
import { refreshIndex } from "./refresh.ts";
import { type Exchange, scanSession } from "./session-file.ts";
import { canonicalPath, importSources, type Launch, type Profile, piSource, profileOf } from "./sources.ts";
import { Untyped } from "./untyped.ts";

const LAST_REPLY_LENGTH = 1200;

export interface HistoryDeps {
  project: Project;
  /** pi's default folder of sessions. */
  sessionsDir: string;
  /** Undefined under `--no-session`. */
  sessionFile: string | undefined;
  config(): Pick<Config["completion"], "scope" | "importFrom">;
  launch: Launch;
  /** Called when text is forgotten, here or by another process, to drop from memory all that `holds` picks. */
  onForgotten?(holds: (text: string) => boolean): Promise<void>;
}

export interface LearnedPrompt extends PastPrompt {
  /** Typed in this project, or in another worktree of it. */
  isOwn: boolean;
}

/** The user's past prompts: reads them through the profile's index, and forgets them. */
export class History {
  readonly untyped: Untyped;
  forgotten: readonly Forgetting[] = [];
  private readonly deps: HistoryDeps;
  private readonly profile: Profile;
  private readonly projects = new Map<string, string>();
  private readonly enqueue = createQueue();
  private readonly lifetime = new AbortController();
  private readonly startedAt = Date.now();
  private lastSessionFile: IndexedFile | undefined;

  constructor(deps: HistoryDeps) {
    this.deps = deps;
    this.profile = profileOf(deps.sessionsDir, deps.sessionFile, deps.launch);
    this.untyped = new Untyped(deps.project.userFolder, dirname(deps.sessionsDir));
  }

  /** The prompts in scope, oldest first. Brings the index up to date on the way. */
  read(pace: Pace): Promise<LearnedPrompt[]> {
    return this.enqueue(async () => {
      const { userFolder } = this.deps.project;
      // Not `orReport`: without this list, forgotten prompts would come back.
      this.forgotten = await readForgotten(userFolder);
      const { index, needsSaving } = await this.currentIndex(this.forgotten, pace);
      if (needsSaving) await this.orReport(writeIndex(userFolder, indexNameOf(index.sessions), index, pace), pace);
      return this.promptsIn(index, pace);
    });
  }

  /** The last prompt and the last reply of this project's latest other session, as of the last `read`. */
  async lastSession(): Promise<{ prompt: string; reply: string } | undefined> {
    const last = this.lastSessionFile;
    const prompt = last?.prompts[0];
    if (!last || !prompt || last.hasForgotten) return undefined;
    const filter = new ConversationFilter();
    const learnSecrets = ({ message, reply }: Exchange): string => filter.prompt(typedText(message), reply);
    // The session may have been deleted since.
    const scan = await scanSession(last.file, last.offset, learnSecrets, createPace()).catch(() => undefined);
    return (
      scan && {
        prompt: prompt.text,
        reply: withoutForgotten(this.forgotten, filter.reply(scan.reply, LAST_REPLY_LENGTH)),
      }
    );
  }

  /** The learned prompts that hold a text, in every profile and whatever the scope. Stores nothing. */
  holding(text: string): Promise<string[]> {
    const pace = createPace();
    return this.enqueue(async () => {
      const { userFolder } = this.deps.project;
      const { index } = await this.currentIndex(await readForgotten(userFolder), pace);
      return promptsHolding(text, index, userFolder, pace);
    });
  }

  /** Forgets one prompt, or all that holds a text. `prompts` are those that it applies to. */
  async forget(kind: Forgetting["kind"], text: string, prompts: readonly string[]): Promise<void> {
    const { project, onForgotten } = this.deps;
    const forgetting = forgettingOf(kind, text);
    await storeForgetting(project.userFolder, forgetting);
    this.forgotten = await readForgotten(project.userFolder);
    const holds = textTest([forgetting], prompts);
    await onForgotten?.(holds);
    await this.enqueue(() => eraseForgotten(project, this.forgotten, holds));
  }

  /** Follows what another pi, or the command line, has forgotten since this one started. */
  async noticeForgotten(): Promise<void> {
    const { project, onForgotten } = this.deps;
    const forgotten = await readForgotten(project.userFolder);
    const added = forgotten.filter(
      ({ at, hash }) => at > this.startedAt && !this.forgotten.some((old) => old.at === at && old.hash === hash),
    );
    if (added.length === 0) return;
    this.forgotten = forgotten;
    const holds = textTest(added, []);
    await onForgotten?.(holds);
    // This session's journal may have written the text again since.
    await blankText(stateFolderAt(project.root, project), holds, createPace());
  }

  /** Erases what deleted sessions and earlier releases have left. It is due even when completion is off. Never rejects. */
  cleanUp(): Promise<void> {
    const { project, sessionsDir, sessionFile } = this.deps;
    const pace = createPace(this.lifetime.signal);
    // pi's folder may have been moved whole, or the session put beside the present one.
    const movedTo = (file: string): string[] =>
      [join(sessionsDir, basename(dirname(file))), sessionFile && dirname(sessionFile)].flatMap((folder) =>
        folder ? resolve(folder, basename(file)) : [],
      );
    const work = async (): Promise<void> => {
      await removeStaleIndexes(project.userFolder);
      const deleted = new Set((await eraseDeletedSessions(project, movedTo, pace)).map(canonicalPath));
      if (deleted.size === 0) return;
      await editIndexes(project.userFolder, pace, (index) => {
        const { length } = index.files;
        index.files = index.files.filter(({ file }) => !deleted.has(file));
        return index.files.length < length;
      });
    };
    return this.enqueue(() => this.orReport(work(), pace)).catch(() => undefined);
  }

  /** Aborts a clean-up, which the next start does again. Resolves when all else has ended, forgetting included. */
  stop(): Promise<void> {
    this.lifetime.abort();
    return this.enqueue(() => undefined);
  }

  private async currentIndex(
    forgotten: readonly Forgetting[],
    pace: Pace,
  ): Promise<{ index: Index; needsSaving: boolean }> {
    const { project, launch } = this.deps;
    const { scope, importFrom } = this.deps.config();
    const release = await releaseVersion();
    const stored = await this.orReport(readIndex(project.userFolder, indexNameOf(this.profile.folder), pace), pace);
    const times = [0, ...forgotten.map(({ at }) => at)];
    // A user who deletes the list of what is forgotten gets it all back.
    const isUsable = typeof stored === "object" && stored.release === release && times.includes(stored.forgotten);
    const index = isUsable ? stored : { release, sessions: this.profile.folder, since: 0, forgotten: 0, files: [] };
    const hasForgotten = await applyForgotten(index, forgotten, pace);
    const hasChanged = await refreshIndex(index, {
      sources: [piSource(this.profile, this.untyped), ...importSources(importFrom, project.home, launch.env)],
      forgotten,
      projectOf: (cwd) => this.projectOf(cwd),
      wants: (root) => scope === "all" || this.isOwn(root),
      pace,
    });
    return { index, needsSaving: stored !== "newer" && (!isUsable || hasForgotten || hasChanged) };
  }

  private async promptsIn({ files }: Index, pace: Pace): Promise<LearnedPrompt[]> {
    const { sessionFile, config } = this.deps;
    const current = sessionFile && canonicalPath(sessionFile);
    const lists: LearnedPrompt[][] = [];
    let last: IndexedFile | undefined;
    for (const { file, source, project = "", prompts } of files) {
      const isImported = source !== "pi";
      const list: LearnedPrompt[] = [];
      for (const { time, text, reply, ...given } of prompts) {
        const session = file === current ? undefined : (given.session ?? file);
        const isOwn = this.isOwn(given.project ?? project);
        if (isOwn || config().scope === "all") list.push({ time, text, reply, session, isImported, isOwn });
        await pace();
      }
      lists.push(list);
    }
    for (const file of files) {
      const isEarlierSession = file.source === "pi" && file.file !== current && this.isOwn(file.project ?? "");
      if (isEarlierSession && (file.prompts.at(-1)?.time ?? -1) > (last?.prompts.at(-1)?.time ?? -1)) last = file;
    }
    this.lastSessionFile = last && { ...last, prompts: last.prompts.slice(-1) };
    return withoutCopies(await newestFirst(lists, pace), pace);
  }

  /** A repository nested in the project is another project. A subfolder was one too, before `git init`. */
  private isOwn(root: string): boolean {
    const { mainRoot } = this.deps.project;
    return root === mainRoot || (root.startsWith(mainRoot + sep) && this.projectOf(root) === mainRoot);
  }

  private projectOf(cwd: string): string {
    const root = this.projects.get(cwd) ?? (cwd && openProject(cwd, { home: this.deps.project.home }).mainRoot);
    this.projects.set(cwd, root);
    return root;
  }

  /** The index only saves time, so a storage error is reported and the work goes on. */
  private async orReport<Value>(work: Promise<Value>, pace: Pace): Promise<Value | undefined> {
    try {
      return await work;
    } catch (error) {
      // This throws instead when the work was only aborted.
      await pace();
      this.deps.project.userFolder.report(error);
      return undefined;
    }
  }
}

/** Oldest first, without the copies that forks make, and with only the replies that will be used. */
async function withoutCopies(newest: LearnedPrompt[], pace: Pace): Promise<LearnedPrompt[]> {
  const kept: LearnedPrompt[] = [];
  let ownReplies = 0;
  for (const prompt of newest) {
    await pace();
    const newer = kept.at(-1);
    if (
      prompt.time > 0 &&
      newer?.time === prompt.time &&
      newer.text === prompt.text &&
      newer.session !== prompt.session
    ) {
      // It counts for the present session, or else for the original, whose file name has the earlier time.
      if ((prompt.session ?? "") < (newer.session ?? "")) newer.session = prompt.session;
      continue;
    }
    const isForHabits = prompt.isOwn && prompt.reply !== "" && ownReplies++ < REPLIES.whole;
    if (kept.push(prompt) > REPLIES.whole && !isForHabits) prompt.reply = "";
  }
  return kept.reverse();
}

async function releaseVersion(): Promise<string> {
  return JSON.parse(await readFile(new URL("../../package.json", import.meta.url), "utf8")).version;
}
