import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve, sep } from "node:path";
import { Forgotten } from "./forgotten.ts";
import { isRepository } from "./git.ts";
import { realPath, userFolderPath } from "./paths.ts";
import { StateFolder } from "./state-folder.ts";
import { Texts } from "./texts.ts";

const MAX_POINTER_BYTES = 4096;

export interface Project {
  /** Where pi started. */
  cwd: string;
  /** The git root, or `cwd` outside a repository. A real path. */
  root: string;
  isRepository: boolean;
  /** The user's home folder. A real path. */
  home: string;
  isHome: boolean;
  /** `<root>/.pi/suggester/` */
  folder: StateFolder;
  /** In a git worktree, the main checkout's root; otherwise `root`. It identifies the project for history. */
  mainRoot: string;
  /** `<mainRoot>/.pi/suggester/` */
  mainFolder: StateFolder;
  /** `~/.pi/suggester/` */
  userFolder: StateFolder;
  forgotten: Forgotten;
  /** What the records in `folder` refer to. */
  texts: Texts;
}

export function openProject(
  cwd: string,
  options: { home?: string; onError?: (problem: string) => void } = {},
): Project {
  const { onError } = options;
  const home = realPath(options.home ?? homedir());
  const start = realPath(cwd);
  const gitRoot = findGitRoot(start);
  // A dotfiles repository at home does not make one project of every folder below it.
  const root = gitRoot === undefined || gitRoot === home ? start : gitRoot;
  const isHome = root === home;
  const mainCheckout = mainCheckoutOf(root);
  const mainRoot = mainCheckout === undefined || mainCheckout === home ? root : mainCheckout;
  const userPath = userFolderPath(home);
  const base = userPath.startsWith(home + sep) ? home : dirname(userPath);
  const userFolder = new StateFolder(base, { path: relative(base, userPath), followLinks: true, onError });
  const forgotten = new Forgotten(userFolder);
  const mainFolder = isHome ? userFolder : new StateFolder(mainRoot, { onError });
  const ownFolder = new StateFolder(root, { onError });
  // People link a worktree's `.pi` to the main checkout's.
  const isShared = mainRoot === root || realPath(join(root, ".pi")) === join(mainRoot, ".pi");
  return {
    cwd,
    root,
    isRepository: root === gitRoot,
    home,
    isHome,
    folder: isShared ? mainFolder : ownFolder,
    mainRoot,
    mainFolder,
    userFolder,
    forgotten,
    texts: new Texts(userFolder, forgotten),
  };
}

/** Another project's files. Where it is gone, or its `.pi` is a link, we have written nothing, and find nothing. */
export function stateFolderAt(root: string, { home }: Project): StateFolder {
  return openProject(root, { home, onError: () => undefined }).folder;
}

/** The folder to use for a project's config or seed: a worktree without that file uses the main checkout's. */
export function folderFor(project: Project, name: string): StateFolder {
  return existsSync(project.folder.path(name)) ? project.folder : project.mainFolder;
}

/** Undefined unless `root` is a linked worktree. For a bare repository it is the folder that stands for it. */
function mainCheckoutOf(root: string): string | undefined {
  const gitDir = pathIn(root, ".git");
  // The repository must name this worktree too, or an unpacked archive could pose as part of another project.
  if (gitDir === undefined || pathIn(gitDir, "gitdir") !== join(root, ".git")) return undefined;
  const common = pathIn(gitDir, "commondir");
  if (common === undefined || common !== dirname(dirname(gitDir))) return undefined;
  const parent = dirname(common);
  return common === join(parent, ".git") || pathIn(parent, ".git") === common ? parent : common;
}

/** The real path that one of git's one-line pointer files holds. */
function pathIn(folder: string, name: string): string | undefined {
  try {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > MAX_POINTER_BYTES) return undefined;
    const pointer = readFileSync(join(folder, name), "utf8").replace(/^gitdir: /, "");
    return realPath(resolve(folder, pointer.trim()));
  } catch {
    return undefined;
  }
}

function findGitRoot(folder: string): string | undefined {
  if (isRepository(folder)) return folder;
  return dirname(folder) === folder ? undefined : findGitRoot(dirname(folder));
}
