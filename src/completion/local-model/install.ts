import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../safety/text.ts";
import { whenFree } from "../../store/state-folder.ts";
import { ModelConnection } from "./connection.ts";
import { download } from "./download.ts";
import { HEARTBEAT_MS, type ModelFolder, megabytes } from "./folder.ts";
import { convertToGguf } from "./gguf.ts";
import { hubOf } from "./hub.ts";
import * as pins from "./pins.ts";
import { installRuntime, tryRuntime } from "./runtime.ts";

type Say = (progress: string) => void;

/** Installs or repairs. Whatever stops it, running it again carries on. Rejects with the signal's reason on abort. */
export async function install(folder: ModelFolder, given: AbortSignal, say: Say): Promise<void> {
  const release = await folder.lock();
  const stopper = new AbortController();
  const signal = AbortSignal.any([given, stopper.signal]);
  let progress = "Checking the local model";
  const heartbeat = async (): Promise<void> => {
    while (!signal.aborted) {
      await folder.setProgress(progress);
      if (await folder.isBeingRemoved())
        throw new Error("The install was stopped, because the model is being removed.");
      await sleep(HEARTBEAT_MS);
    }
  };
  const beating = heartbeat().catch((error: unknown) => stopper.abort(error));
  const failure = await repair(folder, signal, (said) => {
    progress = said;
    say(said);
  }).catch((error: unknown) => (signal.aborted ? signal.reason : error));
  stopper.abort();
  await beating;
  await folder.setProgress(failure && messageOf(failure), true).catch(() => undefined);
  await release();
  if (failure) throw failure;
}

/** What works is left alone, so that neither a missing network nor a bad file of the user's own can break it. */
async function repair(folder: ModelFolder, signal: AbortSignal, say: Say): Promise<void> {
  await mkdir(folder.downloads, { recursive: true, mode: 0o700 });
  if (await folder.runtimeProblem()) {
    await folder.setInstalled(false);
    say(`Installing node-llama-cpp ${pins.RUNTIME_VERSION} with npm`);
    await installRuntime(folder, signal);
    await tryRuntime(folder, signal);
  }
  if (!(await folder.hasIntactWeights(signal))) await installWeights(folder, signal, say);
  say("Trying the model");
  await tryModel(folder, signal);
  await folder.setInstalled(true);
  await rm(folder.downloads, { recursive: true, force: true });
}

async function installWeights(folder: ModelFolder, signal: AbortSignal, say: Say): Promise<void> {
  const hub = hubOf(process.env);
  let before = 0;
  const onProgress = (bytes: number): void => {
    const percent = Math.floor((100 * (before + bytes)) / pins.SOURCE_BYTES);
    say(`Downloading ${pins.DEFAULT_MODEL}: ${percent}% of ${megabytes(pins.SOURCE_BYTES)}`);
  };
  for (const [file, pinned] of Object.entries(pins.SOURCE_FILES)) {
    const name = `${pins.REPOSITORY}/resolve/${pins.REVISION}/${file}`;
    await download({ hub, name, path: join(folder.downloads, file), pinned, signal, onProgress });
    before += pinned.bytes;
  }
  say("Converting the weights to 8 bits");
  const converted = join(folder.downloads, "converted.gguf");
  await convertToGguf(folder.downloads, converted, signal);
  if (!(await pins.isIntact(converted, pins.DEFAULT_WEIGHTS, signal)))
    throw new Error("The converted weights have the wrong SHA-256.");
  await folder.setInstalled(false);
  await whenFree(folder.defaultWeights, () => rename(converted, folder.defaultWeights));
}

async function tryModel({ paths, ownWeights }: ModelFolder, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const model = new ModelConnection(paths);
  signal.addEventListener("abort", () => model.stop());
  try {
    await model.score("Please run the");
  } catch (error) {
    const advice = ownWeights ? "" : ". If that lasts, remove the local model and install it again";
    throw new Error(`Cannot run ${paths.weights}: ${messageOf(error)}${advice}`);
  } finally {
    model.stop();
  }
}
