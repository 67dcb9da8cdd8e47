import { readdir, rm, rmdir, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { count } from "../../safety/numbers.ts";
import { type JsonFile, jsonFile } from "../../store/json-file.ts";
import { lock } from "../../store/lock.ts";
import type { Project } from "../../store/project.ts";
import { readStart, type StateFolder } from "../../store/state-folder.ts";
import type { ModelPaths } from "./connection.ts";
import { DEFAULT_MODEL, DEFAULT_WEIGHTS, isIntact, RUNTIME_VERSION, sizeOf } from "./pins.ts";

const FOLDER = "local-model";
/** Written last, so that an install that was interrupted is not used. When it goes, every server ends. */
const MARKER = `${FOLDER}/installed.json`;
/** An install, in whichever process, tells every window here how far it is. The file goes when it has succeeded. */
const PROGRESS = `${FOLDER}/progress.json`;
/** An install that finds this stops. */
const REMOVING = `${FOLDER}/removing`;
export const HEARTBEAT_MS = 500;
/** An install or a removal that has given no sign for so long was killed. */
const SILENCE_MS = 30_000;
const DAMAGED = "its weights are damaged";

const progressSchema = z.object({ text: z.string(), hasFailed: z.boolean() });
type Progress = z.infer<typeof progressSchema>;

/** `problem` says why a model that the user has asked for cannot be used. Without it, none is installed. */
type FoundModel = { paths: ModelPaths; problem?: undefined } | { paths?: undefined; problem?: string };

/** `~/.pi/suggester/local-model/`, which holds all that an install adds. */
export class ModelFolder {
  readonly path: string;
  readonly runtime: string;
  readonly downloads: string;
  readonly defaultWeights: string;
  /** The file that `completion.localModelFile` names, if any. */
  readonly ownWeights: string | undefined;
  readonly paths: ModelPaths;
  private readonly userFolder: StateFolder;
  private readonly marker: JsonFile<{ runtime: string }>;
  private readonly progressFile: JsonFile<Progress>;

  constructor({ userFolder, home }: Project, localModelFile: string) {
    this.userFolder = userFolder;
    this.marker = jsonFile(userFolder, MARKER, z.object({ runtime: z.string() }));
    this.progressFile = jsonFile(userFolder, PROGRESS, progressSchema);
    this.path = userFolder.path(FOLDER);
    this.runtime = join(this.path, "runtime");
    this.downloads = join(this.path, "downloads");
    this.defaultWeights = join(this.path, `${DEFAULT_MODEL}-Q8_0.gguf`);
    // From the home folder, never the working one, where a clone could supply the file.
    this.ownWeights = localModelFile ? resolve(home, localModelFile.replace(/^~[\\/]/, "")) : undefined;
    this.paths = { runtime: this.runtime, weights: this.ownWeights ?? this.defaultWeights };
  }

  /** Quick, so it checks the size of the default weights and not their hash. */
  async find(): Promise<FoundModel> {
    if (!this.ownWeights && !(await sizeOf(this.userFolder.path(MARKER)))) return {};
    const problem = (await this.ownWeightsProblem()) ?? (await this.runtimeProblem());
    if (problem) return { problem };
    const hasWeights = this.ownWeights || (await sizeOf(this.defaultWeights)) === DEFAULT_WEIGHTS.bytes;
    return hasWeights ? { paths: this.paths } : { problem: DAMAGED };
  }

  async hasIntactWeights(signal?: AbortSignal): Promise<boolean> {
    return this.ownWeights !== undefined || isIntact(this.defaultWeights, DEFAULT_WEIGHTS, signal);
  }

  async runtimeProblem(): Promise<string | undefined> {
    const marker = await this.marker.read().catch(() => ({ runtime: "newer" }));
    if (!marker) return "its runtime is not installed";
    if (marker.runtime !== RUNTIME_VERSION) return "another release of pi-suggester installed it";
    const isThere = await sizeOf(join(this.runtime, "node_modules", "node-llama-cpp", "package.json"));
    return isThere ? undefined : "its runtime is damaged";
  }

  /** For one install or removal at a time. Resolves to the function that releases it. */
  lock(waitMs?: number): ReturnType<typeof lock> {
    return lock(this.userFolder, FOLDER, { busy: "Another process is installing the local model.", waitMs });
  }

  isBeingRemoved(): Promise<boolean> {
    return this.isRecent(REMOVING);
  }

  async progress(): Promise<Progress | undefined> {
    const progress = await this.progressFile.read().catch(() => undefined);
    if (!progress || progress.hasFailed || (await this.isRecent(PROGRESS))) return progress;
    // It may have gone since it was read, because the install succeeded.
    const isThere = await sizeOf(this.userFolder.path(PROGRESS));
    return isThere ? { text: "The install was interrupted.", hasFailed: true } : undefined;
  }

  /** Without a text, it says that no install is under way or has failed. */
  setProgress(text: string | undefined, hasFailed = false): Promise<void> {
    return this.progressFile.write(text ? { text, hasFailed } : undefined);
  }

  setInstalled(isInstalled: boolean): Promise<void> {
    return this.marker.write(isInstalled ? { runtime: RUNTIME_VERSION } : undefined);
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

  /** A few lines for `status`. `command` is how the user runs install and remove. */
  async describe(command: string): Promise<string[]> {
    const progress = await this.progress();
    if (progress && !progress.hasFailed) return ["The local model is being installed.", progress.text];
    const found = await this.find();
    const problem = found.paths && !(await this.hasIntactWeights()) ? DAMAGED : found.problem;
    const used = await this.size();
    const disk = used > 0 ? [`Folder: ${this.path} (${megabytes(used)})`] : [];
    const model = `Model: ${this.ownWeights ?? DEFAULT_MODEL}, on node-llama-cpp ${RUNTIME_VERSION}`;
    if (found.paths && !problem) return ["The local model is installed.", model, ...disk];
    const state = problem ? `cannot be used: ${problem}` : "is not installed";
    const advice = `To ${problem ? "repair" : "install"} it: ${command} install`;
    return [`The local model ${state}.`, ...(progress ? [progress.text] : []), ...disk, advice];
  }

  /** Stops any install, deletes the folder, and says so. A file that the user named elsewhere is theirs, and stays. */
  async remove(): Promise<string> {
    const used = await this.size();
    const own = this.ownWeights ?? this.defaultWeights;
    if (own !== this.defaultWeights && own.startsWith(join(this.path, "/")) && (await sizeOf(own)))
      throw new Error(`Your own model ${own} is in the folder to be removed. Move it first.`);
    await this.userFolder.write(REMOVING, "");
    const release = await this.lock(SILENCE_MS);
    await this.setInstalled(false);
    await this.userFolder.remove(FOLDER).finally(release);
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

  private async isRecent(name: string): Promise<boolean> {
    const stats = await stat(this.userFolder.path(name)).catch(() => undefined);
    return stats !== undefined && Date.now() - stats.mtimeMs < SILENCE_MS;
  }
}

export function megabytes(bytes: number): string {
  return `${count(bytes / 1e6)} MB`;
}
