import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { StateFolder } from "./state-folder.ts";

export interface Project {
  /** Where pi started. */
  cwd: string;
  /** The git root, or `cwd` outside a repository. A real path. */
  root: string;
  isRepository: boolean;
  isHome: boolean;
  /** `<root>/.pi/suggester/` */
  folder: StateFolder;
  /** `~/.pi/suggester/` */
  userFolder: StateFolder;
}

export function openProject(
  cwd: string,
  options: { home?: string; onFault?: (problem: string) => void } = {},
): Project {
  const { onFault } = options;
  const home = realPath(options.home ?? homedir());
  const start = realPath(cwd);
  const gitRoot = findGitRoot(start);
  // A dotfiles repository at home does not make one project of every folder below it.
  const root = gitRoot === undefined || gitRoot === home ? start : gitRoot;
  const isHome = root === home;
  return {
    cwd,
    root,
    isRepository: root === gitRoot,
    isHome,
    folder: new StateFolder(root, { followLinks: isHome, onFault }),
    userFolder: new StateFolder(home, { followLinks: true, onFault }),
  };
}

function findGitRoot(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : findGitRoot(dirname(folder));
}

export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
  }
}
