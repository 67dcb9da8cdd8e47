import { dirname, sep } from "node:path";
import type { Config } from "../config/schema.ts";
import type { ShellRun } from "../conversation/messages.ts";
import type { Launch } from "../host.ts";
import { noteOldSessions } from "../migrations/index.ts";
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
import { newestFirst, type Reading, refreshIndex, unlessUnreadable, WHOLE_REPLIES } from "./refresh.ts";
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
  private readonly runs = new WeakMap<IndexedFile, ShellRun[]>();
  /** The index as it was last read, without its prompts. It tells which files have changed since. */
  private seen: Index | undefined;

  constructor(deps: PastSessionsDeps) {
    this.deps = deps;
    this.profile = profileOf(deps.sessionsDir, deps.sessionFile, deps.launch);
    this.withheld = new Withheld(deps.project.userFolder, deps.withheldInSession);
    this.worktrees = new Worktrees(deps.project);
    this.automated = new AutomatedMessages(deps.project.userFolder, dirname(deps.sessionsDir));
  }

  /** The prompts in scope, oldest first. It reads only the files that have changed since the index was stored. */
  read(pause: Pause): Promise<LearnedPrompt[]> {
    return this.enqueue(async () => {
      const index = await this.currentIndex(pause, { isSaved: true });
      this.ownFiles = [];
      return this.promptsIn(index, pause);
    });
  }

  /** The prompts of the other sessions that have changed since they were last read, oldest first. It stores nothing. */
  readChanged(pause: Pause): Promise<LearnedPrompt[]> {
    return this.enqueue(async () => {
      if (!this.seen) return [];
      const { project, sessionFile } = this.deps;
      const { since } = this.seen;
      const index = { ...this.seen };
      await Promise.all([project.forgotten.refresh(), this.withheld.refresh(), this.worktrees.load()]);
      const current = sessionFile && canonicalPath(sessionFile);
      const others = (await sessionFilesOf(this.profile)).filter(({ file }) => file !== current);
      await refreshIndex(index, others, this.reading(pause));
      return (await this.promptsIn({ ...index, since }, pause)).filter(({ time }) => time >= since);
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
    const options = {
      withheld: this.withheld,
      wasTyped: () => false,
      replyLength: LAST_REPLY_LENGTH,
      pause: createPause(),
    };
    const reply = (await unlessUnreadable(() => readExchanges(last.file, options)))?.lastReply(provider);
    if (reply === undefined) return undefined;
    return { prompt: prompt.text, reply: this.deps.project.forgotten.mask(reply, prompt.time) };
  }

  /** The `!` lines of this project's latest other sessions, oldest first. We store none, so it reads their files. */
  async shellRuns(pause: Pause): Promise<ShellRun[]> {
    const runs: ShellRun[] = [];
    for (const own of this.ownFiles.slice(0, SESSIONS_FOR_SHELL_LINES).reverse()) {
      const found = this.runs.get(own) ?? (await readShellRuns(own.file, pause));
      this.runs.set(own, found);
      runs.push(...found);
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
      // The user may have switched learning off, so this stores no new index.
      const own = await this.currentIndex(pause, { isSaved: false });
      await search(own);
      await editIndexes(this.deps.project, pause, (index) => index.sessions !== own.sessions && search(index));
      return [...found.values()];
    });
  }

  /** Erases what deleted sessions and earlier releases have left. It is due even when completion is off. Never rejects. */
  cleanUp(pause: Pause): Promise<void> {
    const { project, sessionsDir, sessionFile } = this.deps;
    const folders = { all: sessionsDir, present: sessionFile ? dirname(sessionFile) : sessionsDir };
    const work = async (): Promise<void> => {
      await removeStaleIndexes(project.userFolder);
      await noteOldSessions(project.userFolder, folders.present);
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

  private async currentIndex(pause: Pause, { isSaved }: { isSaved: boolean }): Promise<Index> {
    const { project, launch } = this.deps;
    const { forgotten } = project;
    const { withheld, worktrees } = this;
    // Not `orReport`: without these lists, forgotten and withheld prompts would come back.
    await Promise.all([forgotten.refresh(), withheld.refresh(), worktrees.load()]);
    const { importFrom } = this.deps.config();
    const release = releaseVersion();
    const name = indexNameOf(this.profile.folder);
    const stored = await this.orReport(readIndex(project.userFolder, name, pause), pause);
    // A user who deletes the list of what is forgotten gets it all back.
    const isUsable =
      typeof stored === "object" && stored.release === release && forgotten.revisions.includes(stored.forgotten);
    const index = isUsable ? stored : { release, sessions: this.profile.folder, since: 0, forgotten: "", files: [] };
    const hasForgotten = await applyForgotten(index, forgotten, pause);
    const imported = importFrom.map((name) => importedFile(name, project.home, launch.env));
    const sources = [...(await sessionFilesOf(this.profile)), ...imported];
    const hasChanged = await refreshIndex(index, sources, this.reading(pause));
    if (isSaved && stored !== "newer" && (!isUsable || hasForgotten || hasChanged))
      await this.orReport(saveIndex(project, name, index, pause), pause);
    return index;
  }

  private reading(pause: Pause): Reading {
    const { withheld, automated, worktrees } = this;
    const { scope } = this.deps.config();
    const wants = (root: string): boolean => scope === "all" || this.isOwn(root);
    return { forgotten: this.deps.project.forgotten, withheld, automated, worktrees, wants, pause };
  }

  private async promptsIn(index: Index, pause: Pause): Promise<LearnedPrompt[]> {
    const { files } = index;
    const { sessionFile, config } = this.deps;
    const current = sessionFile && canonicalPath(sessionFile);
    const found: LearnedPrompt[] = [];
    for (const { file, project: usual = "", prompts } of files.toReversed()) {
      for (const { project = usual, session = file, ...prompt } of prompts) {
        const isOwn = this.isOwn(project);
        if (isOwn || config().scope === "all")
          found.push({ ...prompt, session: file === current ? undefined : session, isOwn, isUnplaced: !project });
        await pause();
      }
    }
    const own = files
      .filter(({ source, file, project = "" }) => source === "pi" && file !== current && this.isOwn(project))
      // A session without a typed prompt was run by a program.
      .filter(({ prompts }) => prompts.length > 0)
      .map((file) => ({ ...file, prompts: file.prompts.slice(-1) }));
    this.ownFiles = [...own, ...this.ownFiles.filter(({ file }) => !own.some((each) => each.file === file))];
    this.seen = { ...index, files: files.map((file) => ({ ...file, prompts: [] })) };
    return withoutCopies(newestFirst(found), pause);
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

async function readShellRuns(file: string, pause: Pause): Promise<ShellRun[]> {
  const tree = await unlessUnreadable(() => readSessionTree(file, { roles: ["bashExecution"], pause }));
  return [...(tree?.entries.values() ?? [])].flatMap(({ message }) =>
    message?.role === "bashExecution" && typeof message.command === "string" && !tree?.reasonFor(message.timestamp)
      ? { ...message, output: undefined }
      : [],
  );
}

/** Oldest first, without the copies that forks make, and with only the replies that will be used. */
async function withoutCopies(newest: LearnedPrompt[], pause: Pause): Promise<LearnedPrompt[]> {
  const kept: LearnedPrompt[] = [];
  let ownReplies = 0;
  for (const prompt of newest) {
    await pause();
    const newer = kept.at(-1);
    const isSame = prompt.time > 0 && newer?.time === prompt.time && newer.text === prompt.text;
    if (isSame && newer.session !== prompt.session) {
      // A fork's copy counts for the present session if that has it, and otherwise for the oldest file.
      if ((prompt.session ?? "") < (newer.session ?? "")) newer.session = prompt.session;
      continue;
    }
    const isForHabits = prompt.isOwn && prompt.reply !== "" && ownReplies++ < WHOLE_REPLIES;
    if (kept.push(prompt) > WHOLE_REPLIES && !isForHabits) prompt.reply = "";
  }
  return kept.reverse();
}
