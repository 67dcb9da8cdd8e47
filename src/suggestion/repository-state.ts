import { gitBytes } from "../store/git.ts";

const BRANCH_HEADER = "# branch.head ";

export interface RepositoryState {
  /** Undefined on a detached HEAD. */
  branch: string | undefined;
  /** Files that are modified, staged or untracked. */
  uncommitted: number;
  /** Commits that no remote has. Undefined when there is no remote. */
  unpushed: number | undefined;
  lastCommit: string | undefined;
}

/** Reads git in the background, so that no request waits for it. */
export class RepositoryReader {
  /** Resolves when the first read ends, with or without a state. */
  readonly loaded: Promise<void>;
  private markLoaded = (): void => undefined;
  private readonly root: string;
  private reading: AbortController | undefined;
  private state: RepositoryState | undefined;

  constructor(root: string) {
    this.root = root;
    this.loaded = new Promise((resolve) => {
      this.markLoaded = resolve;
    });
  }

  /** Undefined outside a repository, and from `invalidate` until the next read has ended. */
  current(): RepositoryState | undefined {
    return this.state;
  }

  /** Does nothing while a read is under way, which quick turns would otherwise keep restarting. Never rejects. */
  async refresh(): Promise<void> {
    if (this.reading) return;
    this.reading = new AbortController();
    const { signal } = this.reading;
    const state = await readState(this.root, signal);
    if (signal.aborted) return;
    this.reading = undefined;
    this.state = state;
    this.markLoaded();
  }

  /** The repository has probably changed, and an outdated state would mislead the model. Ends any read. */
  invalidate(): void {
    this.reading?.abort();
    this.reading = undefined;
    this.state = undefined;
  }
}

async function readState(root: string, signal: AbortSignal): Promise<RepositoryState | undefined> {
  const git = async (...args: string[]): Promise<string[] | undefined> =>
    (await gitBytes(root, args, signal))?.toString().split("\n").filter(Boolean);
  const config = await git("config", "--list", "--name-only", "--show-scope");
  // `status` runs content filters, and those that the repository itself names are not to be trusted.
  const filters = config?.flatMap((line) => /^(?:local|worktree)\t(filter\..*)\.\w+$/s.exec(line)?.[1] ?? []);
  // `-c` ends a key at its first `=`, so such a filter could not be switched off.
  if (!config || !filters || filters.some((name) => name.includes("=") || name.includes("\ufffd"))) return undefined;
  const noFilters = filters.flatMap((name) =>
    ["clean=", "process=", "required=false"].flatMap((off) => ["-c", `${name}.${off}`]),
  );
  const status = await git(
    ...noFilters,
    "status",
    "--porcelain=v2",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--ignore-submodules",
  );
  if (!status) return undefined;
  const branch = status.find((line) => line.startsWith(BRANCH_HEADER))?.slice(BRANCH_HEADER.length);
  const [lastCommit] = (await git("log", "-1", "--no-show-signature", "--format=%s")) ?? [];
  const hasRemote = config.some((line) => /\tremote\..*\.url$/.test(line));
  const [unpushed = 0] = (hasRemote && (await git("rev-list", "--count", "HEAD", "--not", "--remotes"))) || [];
  return {
    branch: branch === "(detached)" ? undefined : branch,
    uncommitted: status.filter((line) => !line.startsWith("#")).length,
    unpushed: hasRemote ? Number(unpushed) : undefined,
    lastCommit,
  };
}
