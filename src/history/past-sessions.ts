import { dirname, sep } from "node:path";
import type { Config } from "../config/schema.ts";
import type { ShellRun } from "../conversation/messages.ts";
import type { Launch } from "../host.ts";
import { createPause, createQueue, type Pause } from "../store/async.ts";
import { eraseDeletedSessions } from "../store/deleted-sessions.ts";
import { releaseVersion } from "../store/package.ts";
import type { Project } from "../store/project.ts";
import { searchable, spellings } from "../store/searchable.ts";
import { AutomatedMessages } from "./automated.ts";
import { readExchanges } from "./exchanges.ts";
import {
  applyForgotten,
  editIndexes,
  type Index,
  type IndexedFile,
  indexNameOf,
  readIndex,
  removeStaleIndexes,
  saveIndex,
} from "./index-file.ts";
import type { PastPrompt } from "./learnable.ts";
import { newestFirst, refreshIndex, unlessUnreadable, WHOLE_REPLIES } from "./refresh.ts";
import { readSessionTree } from "./session-file.ts";
import { canonicalPath, importedFile, type Profile, profileOf, sessionFilesOf } from "./sources.ts";
import { Withheld } from "./withheld.ts";
import { Worktrees } from "./worktrees.ts";

const LAST_REPLY_LENGTH = 1200;
const SESSIONS_FOR_SHELL_LINES = 50;

export interface PastSessionsDeps {
  project: Project;
  /** pi's default folder of sessions. */
  sessionsDir: string;
  /** Undefined under `--no-session`. */
  sessionFile: string | undefined;
  withheldInSession?: number[];
  config(): Pick<Config["completion"], "scope" | "importFrom">;
  launch: Launch;
}

export interface LearnedPrompt extends PastPrompt {
  /** Typed in this project, or in another worktree of it. */
  isOwn: boolean;
  /** Its source names no project. */
  isUnplaced?: boolean;
}

/** The user's past prompts: reads them through the profile's index. */
export class PastSessions {
  readonly automated: AutomatedMessages;
  readonly withheld: Withheld;
  readonly worktrees: Worktrees;
  private readonly deps: PastSessionsDeps;
  private readonly profile: Profile;
  private readonly enqueue = createQueue();
  /** This project's other sessions as of the last `read`, the newest file first, each with only its last prompt. */
  private ownFiles: IndexedFile[] = [];

  constructor(deps: PastSessionsDeps) {
    this.deps = deps;
    this.profile = profileOf(deps.sessionsDir, deps.sessionFile, deps.launch);
    this.withheld = new Withheld(deps.project.userFolder, deps.withheldInSession);
    this.worktrees = new Worktrees(deps.project);
    this.automated = new AutomatedMessages(deps.project.userFolder, dirname(deps.sessionsDir));
  }

  /** The prompts in scope, oldest first. Brings the index up to date on the way. */
  read(pause: Pause): Promise<LearnedPrompt[]> {
    return this.enqueue(async () => {
      const { index, needsSaving } = await this.currentIndex(pause);
      if (needsSaving)
        await this.orReport(saveIndex(this.deps.project, indexNameOf(index.sessions), index, pause), pause);
      return this.promptsIn(index, pause);
    });
  }

  /** Whether a request to this provider may quote the prompt, and the reply before it. */
  isQuotable(prompt: PastPrompt, provider: string): boolean {
    return prompt.provider === provider && !this.withheld.reasonFor(prompt.sentAt);
  }

  /** The last prompt and the last reply of this project's latest other session, as of the last `read`. */
  async lastSession(provider: string): Promise<{ prompt: string; reply: string } | undefined> {
    const [last] = this.ownFiles.toSorted((a, b) => (b.prompts[0]?.time ?? -1) - (a.prompts[0]?.time ?? -1));
    const prompt = last?.prompts[0];
    if (!last || !prompt || last.hasForgotten || !this.isQuotable(prompt, provider)) return undefined;
    const read = await unlessUnreadable(() =>
      readExchanges(last.file, this.withheld, LAST_REPLY_LENGTH, createPause()),
    );
    return (
      read && { prompt: prompt.text, reply: this.deps.project.forgotten.mask(read.lastReply(provider), prompt.time) }
    );
  }

  /** The `!` lines of this project's latest other sessions, oldest first. We store none, so it reads their files. */
  async shellRuns(pause: Pause): Promise<ShellRun[]> {
    const runs: ShellRun[] = [];
    for (const { file } of this.ownFiles.slice(0, SESSIONS_FOR_SHELL_LINES).reverse()) {
      const tree = await unlessUnreadable(() => readSessionTree(file, { roles: ["bashExecution"], pause }));
      for (const { message, withheld } of tree?.entries.values() ?? []) {
        if (message?.role === "bashExecution" && typeof message.command === "string" && !withheld)
          runs.push({ ...message, output: undefined });
      }
    }
    return runs;
  }

  /** The learned prompts that contain a text, in every profile and whatever the scope. A fork's copy counts once. */
  containing(text: string): Promise<string[]> {
    const pause = createPause();
    const wanted = searchable(text);
    const found = new Map<string, string>();
    const search = async ({ files }: Index): Promise<false> => {
      for (const prompt of files.flatMap(({ prompts }) => prompts)) {
        if (spellings(prompt.text).some((line) => line.includes(wanted)))
          found.set(`${prompt.time} ${prompt.text}`, prompt.text);
        await pause();
      }
      return false;
    };
    return this.enqueue(async () => {
      const { index: own } = await this.currentIndex(pause);
      await search(own);
      await editIndexes(this.deps.project, pause, (index) => index.sessions !== own.sessions && search(index));
      return [...found.values()];
    });
  }

  /** Erases what deleted sessions and earlier releases have left. It is due even when completion is off. Never rejects. */
  cleanUp(pause: Pause): Promise<void> {
    const { project, sessionsDir, sessionFile } = this.deps;
    const folders = { all: sessionsDir, present: sessionFile && dirname(sessionFile) };
    const work = async (): Promise<void> => {
      await removeStaleIndexes(project.userFolder);
      const deleted = new Set((await eraseDeletedSessions(project.userFolder, folders, pause)).map(canonicalPath));
      if (deleted.size === 0) return;
      await editIndexes(project, pause, (index) => {
        const { length } = index.files;
        index.files = index.files.filter(({ file }) => !deleted.has(file));
        return index.files.length < length;
      });
    };
    return this.enqueue(() => this.orReport(work(), pause)).catch(() => undefined);
  }

  /** Resolves when all that has begun has ended. */
  idle(): Promise<void> {
    return this.enqueue(() => undefined);
  }

  private async currentIndex(pause: Pause): Promise<{ index: Index; needsSaving: boolean }> {
    const { project, launch } = this.deps;
    const { forgotten } = project;
    const { withheld, automated, worktrees } = this;
    // Not `orReport`: without these lists, forgotten and withheld prompts would come back.
    await Promise.all([forgotten.refresh(), withheld.refresh(), worktrees.load()]);
    const { scope, importFrom } = this.deps.config();
    const release = releaseVersion();
    const stored = await this.orReport(readIndex(project.userFolder, indexNameOf(this.profile.folder), pause), pause);
    // A user who deletes the list of what is forgotten gets it all back.
    const isUsable =
      typeof stored === "object" && stored.release === release && forgotten.revisions.includes(stored.forgotten);
    const index = isUsable ? stored : { release, sessions: this.profile.folder, since: 0, forgotten: "", files: [] };
    const hasForgotten = await applyForgotten(index, forgotten, pause);
    const imported = importFrom.map((name) => importedFile(name, project.home, launch.env));
    const sources = [...(await sessionFilesOf(this.profile)), ...imported];
    const wants = (root: string): boolean => scope === "all" || this.isOwn(root);
    const hasChanged = await refreshIndex(index, sources, { forgotten, withheld, automated, worktrees, wants, pause });
    return { index, needsSaving: stored !== "newer" && (!isUsable || hasForgotten || hasChanged) };
  }

  private async promptsIn({ files }: Index, pause: Pause): Promise<LearnedPrompt[]> {
    const { sessionFile, config } = this.deps;
    const current = sessionFile && canonicalPath(sessionFile);
    const lists: LearnedPrompt[][] = [];
    for (const { file, project = "", prompts } of files) {
      const list: LearnedPrompt[] = [];
      for (const { time, text, reply, provider, sentAt, ...given } of prompts) {
        const session = file === current ? undefined : (given.session ?? file);
        const isOwn = this.isOwn(given.project ?? project);
        const prompt: LearnedPrompt = { time, text, reply, provider, sentAt, session, isOwn };
        if ((given.project ?? project) === "") prompt.isUnplaced = true;
        if (isOwn || config().scope === "all") list.push(prompt);
        await pause();
      }
      lists.push(list);
    }
    this.ownFiles = files
      .filter(({ source, file, project = "" }) => source === "pi" && file !== current && this.isOwn(project))
      .map((file) => ({ ...file, prompts: file.prompts.slice(-1) }));
    return withoutCopies(newestFirst(lists), pause);
  }

  /** A repository nested in the project is another project. A subfolder was one too, before `git init`. */
  private isOwn(root: string): boolean {
    const { mainRoot } = this.deps.project;
    return root === mainRoot || (root.startsWith(mainRoot + sep) && this.worktrees.projectOf(root) === mainRoot);
  }

  /** The index only saves time, so a storage error is reported and the work goes on. */
  private async orReport<Value>(work: Promise<Value>, pause: Pause): Promise<Value | undefined> {
    try {
      return await work;
    } catch (error) {
      // This throws instead when the work was only aborted.
      await pause();
      this.deps.project.userFolder.report(error);
      return undefined;
    }
  }
}

/** Oldest first, without the copies that forks make, and with only the replies that will be used. */
async function withoutCopies(newest: LearnedPrompt[], pause: Pause): Promise<LearnedPrompt[]> {
  const kept: LearnedPrompt[] = [];
  let ownReplies = 0;
  for (const prompt of newest) {
    await pause();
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
    const isForHabits = prompt.isOwn && prompt.reply !== "" && ownReplies++ < WHOLE_REPLIES;
    if (kept.push(prompt) > WHOLE_REPLIES && !isForHabits) prompt.reply = "";
  }
  return kept.reverse();
}
