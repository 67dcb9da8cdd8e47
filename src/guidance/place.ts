import { homedir } from "node:os";
import { dirname, relative } from "node:path";
import { type Project, realPath } from "../store/project.ts";

/** Where the gate looks: the workspace, and the user's home and environment. */
export interface Place {
  /** A real path. */
  cwd: string;
  /** `cwd`, then each folder up to the project's root. An index of any of them is this workspace's. */
  folders: string[];
  home: string;
  env: NodeJS.ProcessEnv;
}

export function placeOf(project: Project, env: NodeJS.ProcessEnv): Place {
  const cwd = realPath(project.cwd);
  const folders = [cwd];
  for (let at = cwd; at !== project.root && at !== dirname(at); at = dirname(at)) folders.push(dirname(at));
  const home = (process.platform === "win32" ? env.USERPROFILE : env.HOME) || homedir();
  return { cwd, folders, home, env };
}

/** For a path that cgc has resolved. It touches no file: an unrelated repository may be on a dead mount. */
export function isWorkspace(place: Place, path: string): boolean {
  return place.folders.some((folder) => relative(folder, path) === "");
}
