import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { refusalOfName } from "../safety/off-limits.ts";
import type { Seed } from "../seed/schema.ts";
import { gitBytes, gitNames, unlessEncrypted } from "../store/git.ts";
import { inside } from "../store/paths.ts";
import type { Project } from "../store/project.ts";
import { seedFiles } from "../store/seed-files.ts";

/** Removes the copies of documents that earlier releases kept, and a seed that drew on a file that is now off limits. */
export async function upgradeSeed(
  seed: Seed | undefined,
  project: Project,
  signal: AbortSignal,
): Promise<"kept" | "removed"> {
  const { folder } = project;
  await folder.remove("seed-basis.json").catch(folder.report);
  if (!seed || !(await drewOnOffLimits(seed, project, signal))) return "kept";
  for (const name of await seedFiles(folder)) await folder.remove(name);
  return "removed";
}

/**
 * Whether a seed names a secret document, or a file that git does not track, as those of release 0.2.0 may. A file
 * that is gone counts if the seed's commit is known to have lacked it. Rejects when git fails.
 */
async function drewOnOffLimits(seed: Seed, project: Project, signal: AbortSignal): Promise<boolean> {
  const { root, isRepository } = project;
  const found = Object.values(seed.categoryFindings).flatMap(({ files }) => files);
  const named = [...seed.keyFiles.map(({ path }) => path), ...found, ...(seed.documents ?? [])];
  // A cloned seed may name any path, and git fails on one that is outside the repository.
  const paths = named.flatMap((path) => (!path.includes("\0") && inside(root, resolve(root, path))) || []);
  if (paths.some((path) => /\.(?:mdx?|rst|adoc)$/i.test(path) && refusalOfName(path) === "may hold secrets"))
    return true;
  const tracked = isRepository && paths.length > 0 ? await trackedUnencrypted(root, paths, signal) : [];
  const others = notAmong(tracked, paths);
  if (others.some((path) => existsSync(resolve(root, path)))) return true;
  // Only releases that read tracked files alone count these words. Such a file may have been staged and then removed.
  const isRecent = seed.keyFiles.some(({ uncommittedWords }) => uncommittedWords !== undefined);
  if (others.length === 0 || isRecent || !isRepository || !seed.sourceCommit) return false;
  const committed = await gitBytes(root, ["ls-tree", "-z", "--name-only", seed.sourceCommit, "--", ...others], signal);
  return committed !== undefined && notAmong(committed.toString().split("\0"), others).length > 0;
}

/** Another program's seed may cite a folder. */
function notAmong(files: string[], paths: string[]): string[] {
  return paths.filter((path) => !files.some((file) => file === path || file.startsWith(`${path}/`)));
}

async function trackedUnencrypted(root: string, paths: string[], signal: AbortSignal): Promise<string[]> {
  const specs = [...paths.map((path) => `:(literal)${path}`), ...(await unlessEncrypted(root, signal))];
  return gitNames(root, ["--no-literal-pathspecs", "ls-files", "-z", "--", ...specs], signal);
}
