import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { gitBytes, gitNames } from "../store/git.ts";
import type { Project } from "../store/project.ts";
import { inside } from "./repository.ts";
import { citedFiles, type Seed } from "./schema.ts";

/**
 * Whether a seed names a file that git does not track, as those of release 0.2.0 may. A file that is gone counts if
 * the seed's commit is known to have lacked it. Rejects when git fails.
 */
export async function drewOnUntracked(seed: Seed, project: Project, signal: AbortSignal): Promise<boolean> {
  const { root, isRepository } = project;
  const named = [...citedFiles(seed), ...(seed.documents ?? [])].filter((path) => !path.includes("\0"));
  const paths = named.flatMap((path) => inside(root, resolve(root, path)) || []);
  const tracked: string[] = [];
  if (isRepository && paths.length > 0) {
    for await (const names of gitNames(root, ["ls-files", "-z", "--", ...paths], signal)) tracked.push(...names);
  }
  const others = notAmong(tracked, paths);
  if (others.some((path) => existsSync(resolve(root, path)))) return true;
  if (others.length === 0 || !isRepository || !seed.sourceCommit) return false;
  const committed = await gitBytes(root, ["ls-tree", "-z", "--name-only", seed.sourceCommit, "--", ...others], signal);
  return committed !== undefined && notAmong(committed.toString().split("\0"), others).length > 0;
}

/** Another program's seed may cite a folder. */
function notAmong(files: string[], paths: string[]): string[] {
  return paths.filter((path) => !files.some((file) => file === path || file.startsWith(`${path}/`)));
}
