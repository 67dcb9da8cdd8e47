import { readdir, rm, rmdir, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { count } from "../../safety/format.ts";
import { lock } from "../../store/lock.ts";
import { readStart, type StateFolder } from "../../store/state-folder.ts";
import type { ModelPaths } from "./connection.ts";
import { isIntact, sizeOf } from "./pinned-file.ts";
import { ProgressFile } from "./progress.ts";

export const RUNTIME_VERSION = "3.21.1";
export const DEFAULT_MODEL = "SmolLM2-135M";
export const DEFAULT_WEIGHTS = {
  bytes: 144_809_984,
  sha256: "82568b91e263f08534ddf54e144b924f902aa8f28e0eaa2710918b0c1acf14a0",
};
const FOLDER = "local-model";
/** Written last, so that an install that was interrupted is not used. */
const MARKER = `${FOLDER}/installed.json`;
const FORMAT = 1;
/** An install that finds this stops. */
const REMOVING = `${FOLDER}/removing`;
const REMOVAL_WAIT_MS = 30_000;
const DAMAGED = "its weights are damaged";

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
  readonly progress: ProgressFile;
  private readonly userFolder: StateFolder;

  constructor(userFolder: StateFolder, localModelFile: string) {
    this.userFolder = userFolder;
    this.progress = new ProgressFile(userFolder);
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

  /** Quick, so it checks the size of the default weights and not their hash. */
  async find(): Promise<FoundModel> {
    const marker = await this.userFolder.start(MARKER, 1000);
    if (!marker && !this.ownWeights) return {};
    const problem = (await this.ownWeightsProblem()) ?? (await this.runtimeProblem());
    if (problem) return { problem };
    if (this.ownWeights) return { paths: this.paths };
    const size = await sizeOf(this.defaultWeights);
    if (size === DEFAULT_WEIGHTS.bytes) return { paths: this.paths };
    return { problem: size > 0 ? DAMAGED : "its weights are not installed" };
  }

  async hasIntactWeights(signal?: AbortSignal): Promise<boolean> {
    return this.ownWeights !== undefined || isIntact(this.defaultWeights, DEFAULT_WEIGHTS, signal);
  }

  async runtimeProblem(): Promise<string | undefined> {
    const problem = markerProblem(await this.userFolder.start(MARKER, 1000));
    const isThere = await sizeOf(join(this.runtime, "node_modules", "node-llama-cpp", "package.json"));
    return problem ?? (isThere ? undefined : "its runtime is damaged");
  }

  /** For one install or removal at a time. Resolves to the function that releases it. */
  lock(waitMs?: number): ReturnType<typeof lock> {
    return lock(this.userFolder, FOLDER, { busy: "Another process is installing the local model.", waitMs });
  }

  /** An older mark is of a removal that was cut short. */
  async isBeingRemoved(): Promise<boolean> {
    const stats = await stat(this.userFolder.path(REMOVING)).catch(() => undefined);
    return stats !== undefined && Date.now() - stats.mtimeMs < REMOVAL_WAIT_MS;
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
    const progress = await this.progress.read();
    if (progress && !progress.hasFailed) return ["The local model is being installed.", progress.text];
    const found = await this.find();
    const problem = found.paths && !(await this.hasIntactWeights()) ? DAMAGED : found.problem;
    const used = await this.size();
    const disk = used > 0 ? [`Folder: ${this.path} (${megabytes(used)})`] : [];
    if (found.paths && !problem) {
      const model = `Model: ${this.ownWeights ?? DEFAULT_MODEL}, on node-llama-cpp ${RUNTIME_VERSION}`;
      return ["The local model is installed.", model, ...disk];
    }
    const state = problem
      ? `cannot be used: ${problem}`
      : `is not installed${used > 0 ? ": an install did not finish" : ""}`;
    const advice = `To ${problem ? "repair" : "install"} it: ${command} install`;
    return [`The local model ${state}.`, ...(progress ? [progress.text] : []), ...disk, advice];
  }

  /** Stops any install, deletes the folder, and says so. A file that the user named elsewhere is theirs, and stays. */
  async remove(): Promise<string> {
    const used = await this.size();
    if (
      this.ownWeights?.startsWith(join(this.path, "/")) &&
      this.ownWeights !== this.defaultWeights &&
      (await sizeOf(this.ownWeights))
    ) {
      throw new Error(`Your own model ${this.ownWeights} is in the folder to be removed. Move it first.`);
    }
    await this.userFolder.write(REMOVING, "");
    const release = await this.lock(REMOVAL_WAIT_MS);
    await this.setInstalled(false);
    await rm(this.path, { recursive: true, force: true, maxRetries: 5 }).finally(release);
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

export function megabytes(bytes: number): string {
  return `${count(bytes / 1e6)} MB`;
}
