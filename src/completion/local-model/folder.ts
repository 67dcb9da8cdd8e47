import { readdir, rm, rmdir, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { count } from "../../safety/format.ts";
import { readStart, type StateFolder } from "../../store/state-folder.ts";
import type { ModelPaths } from "./process.ts";

export const RUNTIME_VERSION = "3.21.1";
export const DEFAULT_MODEL = "SmolLM2-135M";
const FOLDER = "local-model";
/** Written last, so that an install that was interrupted is not used. */
const MARKER = `${FOLDER}/installed.json`;
const FORMAT = 1;

/** `problem` says why a model that the user has asked for cannot be used. Without it, none is installed. */
export type FoundModel = { paths: ModelPaths; problem?: undefined } | { paths?: undefined; problem?: string };

/** `~/.pi/suggester/local-model/`, which holds all that an install adds. */
export class ModelFolder {
  readonly path: string;
  readonly runtime: string;
  readonly downloads: string;
  readonly defaultWeights: string;
  /** The file that `completion.localModelFile` names, if any. */
  readonly ownWeights: string | undefined;
  readonly userFolder: StateFolder;

  constructor(userFolder: StateFolder, localModelFile: string) {
    this.userFolder = userFolder;
    this.path = userFolder.path(FOLDER);
    this.runtime = join(this.path, "runtime");
    this.downloads = join(this.path, "downloads");
    this.defaultWeights = join(this.path, `${DEFAULT_MODEL}-Q8_0.gguf`);
    // From the home folder, never the working one, where a clone could supply the file.
    const home = dirname(dirname(userFolder.path()));
    this.ownWeights = localModelFile ? resolve(home, localModelFile.replace(/^~[\\/]/, "")) : undefined;
  }

  get paths(): ModelPaths {
    return { runtime: this.runtime, weights: this.ownWeights ?? this.defaultWeights };
  }

  async find(): Promise<FoundModel> {
    const marker = await this.userFolder.start(MARKER, 1000);
    if (!marker && !this.ownWeights) return {};
    const problem = (await this.ownWeightsProblem()) ?? markerProblem(marker);
    if (problem) return { problem };
    return (await sizeOf(this.paths.weights)) ? { paths: this.paths } : { problem: "its weights are not installed" };
  }

  async ownWeightsProblem(): Promise<string | undefined> {
    if (!this.ownWeights) return undefined;
    const named = `completion.localModelFile names ${this.ownWeights}`;
    const stats = await stat(this.ownWeights).catch(() => undefined);
    if (!stats) return `${named}, which does not exist`;
    return stats.isFile() && (await readStart(this.ownWeights, 4)) === "GGUF"
      ? undefined
      : `${named}, which is not a GGUF file`;
  }

  async setInstalled(isInstalled: boolean): Promise<void> {
    if (!isInstalled) return this.userFolder.remove(MARKER);
    await this.userFolder.write(MARKER, `${JSON.stringify({ v: FORMAT, runtime: RUNTIME_VERSION })}\n`);
  }

  /** A few lines for `status`. `command` is how the user runs install and remove. */
  async describe(command: string): Promise<string[]> {
    const { paths, problem } = await this.find();
    const used = await this.size();
    const disk = used > 0 ? [`Folder: ${this.path} (${megabytes(used)})`] : [];
    if (paths) {
      const model = `Model: ${this.ownWeights ?? DEFAULT_MODEL}, on node-llama-cpp ${RUNTIME_VERSION}`;
      return ["The local model is installed.", model, ...disk];
    }
    const state = problem
      ? `cannot be used: ${problem}`
      : `is not installed${used > 0 ? ": an install did not finish" : ""}`;
    return [`The local model ${state}.`, ...disk, `To install it: ${command} install`];
  }

  /** Deletes the folder, and says so. A file that the user named elsewhere is theirs, and stays. */
  async remove(): Promise<string> {
    const used = await this.size();
    if (
      this.ownWeights?.startsWith(join(this.path, "/")) &&
      this.ownWeights !== this.defaultWeights &&
      (await sizeOf(this.ownWeights))
    ) {
      throw new Error(`Your own model ${this.ownWeights} is in the folder to be removed. Move it first.`);
    }
    await this.setInstalled(false);
    await rm(this.path, { recursive: true, force: true, maxRetries: 5 });
    // The install may have been the first thing to need the folders above.
    const left = await readdir(this.userFolder.path()).catch(() => []);
    if (left.join() === ".gitignore") {
      await rm(this.userFolder.path(), { recursive: true });
      await rmdir(dirname(this.userFolder.path())).catch(() => undefined);
    }
    return used > 0 ? `Removed the local model (${megabytes(used)}).` : "The local model is not installed.";
  }

  private async size(): Promise<number> {
    const names = await readdir(this.path, { recursive: true }).catch(() => []);
    let total = 0;
    for (const name of names) total += await sizeOf(join(this.path, name));
    return total;
  }
}

function markerProblem(marker: string): string | undefined {
  if (!marker) return "its runtime is not installed";
  try {
    const { v, runtime } = JSON.parse(marker);
    if (v === FORMAT && runtime === RUNTIME_VERSION) return undefined;
    return "another release of pi-suggester installed it";
  } catch {
    return `${MARKER} is damaged`;
  }
}

/** 0 where there is no file. */
export async function sizeOf(path: string): Promise<number> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() ? stats.size : 0;
}

export function megabytes(bytes: number): string {
  return `${count(bytes / 1e6)} MB`;
}
