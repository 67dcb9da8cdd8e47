import { existsSync } from "node:fs";
import { join } from "node:path";
import { gitLines } from "../store/git.ts";

/** It does not look inside submodules, which would run their own filters. */
const STATUS = "status --porcelain=v2 --branch --no-ahead-behind --no-renames -uall --ignore-submodules=dirty";
const BRANCH_HEADER = "# branch.head ";
/** By the name that git keeps in its folder meanwhile. */
const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

export interface RepositoryState {
  /** Undefined on a detached HEAD. */
  branch: string | undefined;
  /** Files that are modified, staged or untracked. */
  uncommitted: number;
  /** Commits that no remote has. Undefined when there is no remote. */
  unpushed: number | "unknown" | undefined;
  lastCommit: string | undefined;
  /** What git is in the middle of, and in how many files there are conflicts. */
  operation?: string;
  conflicts?: number;
}

/** Reads git in the background, so that no request waits for it. */
export class RepositoryReader {
  private readonly root: string;
  private controller = new AbortController();
  private reading: Promise<void> | undefined;
  private state: RepositoryState | undefined;

  constructor(root: string) {
    this.root = root;
  }

  /** Undefined outside a repository, and from `invalidate` until the next read has ended. */
  current(): RepositoryState | undefined {
    return this.state;
  }

  /** Joins a read that is under way, which quick turns would otherwise keep restarting. Never rejects. */
  refresh(): Promise<void> {
    const { signal } = this.controller;
    this.reading ??= readState(this.root, signal).then((state) => {
      if (!signal.aborted) [this.state, this.reading] = [state, undefined];
    });
    return this.reading;
  }

  /** The repository has probably changed, and an outdated state would mislead the model. Ends any read. */
  invalidate(): void {
    this.controller.abort();
    this.controller = new AbortController();
    this.reading = undefined;
    this.state = undefined;
  }
}

/** Gives the lines that a command prints, or undefined if it fails. */
type Git = (...args: string[]) => Promise<string[] | undefined>;

async function readState(root: string, signal: AbortSignal): Promise<RepositoryState | undefined> {
  const git: Git = (...args) => gitLines(root, args, signal);
  const config = await git("config", "--list", "--name-only", "--show-scope");
  // `status` runs content filters, and those that the repository itself names are not to be trusted.
  const filters = config?.flatMap((line) => /^(?:local|worktree)\t(filter\..*)\.\w+$/s.exec(line)?.[1] ?? []);
  // `-c` ends a key at its first `=`, so such a filter could not be switched off.
  if (!config || !filters || filters.some((name) => name.includes("=") || name.includes("\ufffd"))) return undefined;
  const noFilters = filters.flatMap((name) =>
    ["clean=", "process=", "required=false"].flatMap((off) => ["-c", `${name}.${off}`]),
  );
  const status = await git(...noFilters, ...STATUS.split(" "));
  if (!status) return undefined;
  const branch = status.find((line) => line.startsWith(BRANCH_HEADER))?.slice(BRANCH_HEADER.length);
  const hasRemote = config.some((line) => /\tremote\..*\.url$/.test(line));
  const [[lastCommit] = [], [folder = ""] = [], unpushed] = await Promise.all([
    git("log", "-1", "--no-show-signature", "--format=%s"),
    git("rev-parse", "--absolute-git-dir"),
    hasRemote ? countUnpushed(git, branch) : undefined,
  ]);
  return {
    branch: branch === "(detached)" ? undefined : branch,
    uncommitted: status.filter((line) => !line.startsWith("#")).length,
    unpushed,
    lastCommit,
    operation: Object.entries(OPERATIONS).find(([name]) => existsSync(join(folder, name)))?.[1],
    conflicts: status.filter((line) => line.startsWith("u ")).length || undefined,
  };
}

/** A shallow or single-branch clone keeps no record of what was pushed to another branch. Then it is unknown. */
async function countUnpushed(git: Git, branch: string | undefined): Promise<number | "unknown"> {
  const [count = 0] = (await git("rev-list", "--count", "HEAD", "--not", "--remotes")) ?? [];
  if (Number(count) === 0) return 0;
  const fetched = (await git("config", "--get-regexp", String.raw`^remote\..*\.fetch$`)) ?? [];
  const isFollowed = fetched.some((line) => line.includes("*") || line.includes(`refs/heads/${branch}:`));
  return isFollowed ? Number(count) : "unknown";
}
