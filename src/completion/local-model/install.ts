import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../safety/text.ts";
import { createPause } from "../../store/async.ts";
import { ModelConnection } from "./connection.ts";
import { download } from "./download.ts";
import { DEFAULT_MODEL, DEFAULT_WEIGHTS, type ModelFolder, megabytes, RUNTIME_VERSION } from "./folder.ts";
import { convertToGguf } from "./gguf.ts";
import { hubOf } from "./hub.ts";
import { isIntact } from "./pinned-file.ts";
import { REPOSITORY, REVISION, SOURCE_BYTES, SOURCE_FILES } from "./plan.ts";
import { HEARTBEAT_MS } from "./progress.ts";
import { installRuntime } from "./runtime.ts";

type Say = (progress: string) => void;

/** Installs or repairs. Whatever stops it, running it again carries on. Rejects with the signal's reason on abort. */
export async function install(folder: ModelFolder, given: AbortSignal, say: Say): Promise<void> {
  const release = await folder.lock();
  const stopper = new AbortController();
  const signal = AbortSignal.any([given, stopper.signal]);
  let progress = "Checking the local model";
  const heartbeat = async (): Promise<void> => {
    while (!signal.aborted) {
      await folder.progress.write(progress);
      if (await folder.isBeingRemoved())
        throw new Error("The install was stopped, because the model is being removed.");
      await sleep(HEARTBEAT_MS);
    }
  };
  let beating: Promise<void> | undefined;
  try {
    beating = heartbeat().catch((error: unknown) => stopper.abort(error));
    await mkdir(folder.downloads, { recursive: true, mode: 0o700 });
    await repair(folder, signal, (said) => {
      progress = said;
      say(said);
    });
    await rm(folder.downloads, { recursive: true, force: true });
    stopper.abort();
    await beating;
    await folder.progress.remove();
  } catch (error) {
    stopper.abort(error);
    await beating;
    await folder.progress.write(messageOf(signal.reason), true).catch(() => undefined);
    throw signal.reason;
  } finally {
    await release();
  }
}

/** What works is left alone, so that neither a missing network nor a bad file of the user's own can break it. */
async function repair(folder: ModelFolder, signal: AbortSignal, say: Say): Promise<void> {
  const hasWeights = await folder.hasIntactWeights(signal);
  const hasRuntime = !(await folder.runtimeProblem());
  if (!hasRuntime) {
    await folder.setInstalled(false);
    say(`Installing node-llama-cpp ${RUNTIME_VERSION} with npm`);
    await installRuntime(folder, signal);
  }
  if (!hasWeights) await installWeights(folder, signal, say);
  say("Trying the model");
  await tryModel(folder, signal);
  await folder.setInstalled(true);
}

async function installWeights(folder: ModelFolder, signal: AbortSignal, say: Say): Promise<void> {
  const hub = hubOf(process.env);
  let before = 0;
  const onProgress = (bytes: number): void => {
    const percent = Math.floor((100 * (before + bytes)) / SOURCE_BYTES);
    say(`Downloading ${DEFAULT_MODEL}: ${percent}% of ${megabytes(SOURCE_BYTES)}`);
  };
  for (const [file, pinned] of Object.entries(SOURCE_FILES)) {
    const name = `${REPOSITORY}/resolve/${REVISION}/${file}`;
    await download({ hub, name, path: join(folder.downloads, file), pinned, signal, onProgress });
    before += pinned.bytes;
  }
  say("Converting the weights to 8 bits");
  const converted = join(folder.downloads, "converted.gguf");
  await convertToGguf(folder.downloads, converted, createPause(signal));
  if (!(await isIntact(converted, DEFAULT_WEIGHTS, signal)))
    throw new Error("The converted weights have the wrong SHA-256.");
  await rename(converted, folder.defaultWeights);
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
