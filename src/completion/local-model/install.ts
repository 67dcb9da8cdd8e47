import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { clip, messageOf, oneLine } from "../../safety/text.ts";
import { createPause } from "../../store/async.ts";
import { runChild } from "../../store/child.ts";
import { lock } from "../../store/lock.ts";
import { download, isIntact, type PinnedFile } from "./download.ts";
import { DEFAULT_MODEL, type ModelFolder, megabytes, RUNTIME_VERSION } from "./folder.ts";
import { convertToGguf } from "./gguf.ts";
import { ModelProcess } from "./process.ts";

const REPOSITORY = `HuggingFaceTB/${DEFAULT_MODEL}`;
const REVISION = "93efa2f097d58c2a74874c7e644dbc9b0cee75a2";
const SOURCE_FILES: Record<string, PinnedFile> = {
  "config.json": { bytes: 704, sha256: "1d556eab73b69c7f11f64c557a2f9c6f440bd4c6b89bb2584a6b498c92603843" },
  "tokenizer.json": { bytes: 2_104_556, sha256: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c" },
  "model.safetensors": {
    bytes: 269_060_552,
    sha256: "80521b40281d6ce74e35c9282c22539e75aa0ac8578892b2a59955ef78d55da1",
  },
};
const CONVERTED = { bytes: 144_809_984, sha256: "82568b91e263f08534ddf54e144b924f902aa8f28e0eaa2710918b0c1acf14a0" };
const SOURCE_BYTES = Object.values(SOURCE_FILES).reduce((sum, { bytes }) => sum + bytes, 0);
/** On Linux x64. Other systems differ a little. */
const RUNTIME_BYTES = { download: 50e6, disk: 75e6 };
const LOCK = "local-model/install";
const MAX_NPM_BYTES = 2 ** 20;

/** node-llama-cpp's prebuilt binaries for the CPU. A plain install would add those for CUDA and Vulkan too. */
const BINARIES: Record<string, string> = {
  "linux x64": "linux-x64",
  "linux arm64": "linux-arm64",
  "darwin x64": "mac-x64",
  "darwin arm64": "mac-arm64-metal",
  "win32 x64": "win-x64",
  "win32 arm64": "win-arm64",
};

/** What an install will do, to be shown before it starts. Rejects when it could not work. */
export async function installPlan(folder: ModelFolder): Promise<string> {
  binaryPackage();
  const problem = await folder.ownWeightsProblem();
  if (problem) throw new Error(`Cannot install the local model: ${problem}.`);
  const disk = RUNTIME_BYTES.disk + (folder.ownWeights ? 0 : CONVERTED.bytes);
  return [
    `This downloads node-llama-cpp ${RUNTIME_VERSION} (MIT, about ${megabytes(RUNTIME_BYTES.download)}) with npm.`,
    folder.ownWeights
      ? `The model is your own ${folder.ownWeights}.`
      : `It downloads ${REPOSITORY} (Apache-2.0, ${megabytes(SOURCE_BYTES)}) from ${hub()}.`,
    `About ${megabytes(disk)} stay in ${folder.path}.`,
    `The model runs on this machine's CPU${folder.ownWeights ? "" : ", in about 350 MB of memory"}. Nothing that you type is sent anywhere.`,
  ].join("\n");
}

/** Installs or repairs. Whatever stops it, running it again carries on. Rejects with the signal's reason on abort. */
export async function install(
  folder: ModelFolder,
  signal: AbortSignal,
  say: (progress: string) => void,
): Promise<void> {
  await mkdir(folder.downloads, { recursive: true, mode: 0o700 });
  const release = await lock(folder.userFolder, LOCK, { busy: "Another process is installing the local model." });
  try {
    // A working install is left alone, so that running this again without a network cannot break it.
    if (!(await isWorking(folder, signal))) await replace(folder, signal, say);
    await rm(folder.downloads, { recursive: true, force: true });
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    await release();
  }
}

async function isWorking(folder: ModelFolder, signal: AbortSignal): Promise<boolean> {
  if (!(await folder.find()).paths || !(await hasWeights(folder, signal))) return false;
  return tryModel(folder, signal).then(
    () => true,
    () => false,
  );
}

async function hasWeights({ ownWeights, defaultWeights }: ModelFolder, signal: AbortSignal): Promise<boolean> {
  return ownWeights !== undefined || isIntact(defaultWeights, CONVERTED, signal);
}

async function replace(folder: ModelFolder, signal: AbortSignal, say: (progress: string) => void): Promise<void> {
  signal.throwIfAborted();
  await folder.setInstalled(false);
  say(`Installing node-llama-cpp ${RUNTIME_VERSION} with npm`);
  await installRuntime(folder, signal);
  if (!(await hasWeights(folder, signal))) {
    await installWeights(folder, signal, say);
  }
  say("Trying the model");
  await tryModel(folder, signal);
  await folder.setInstalled(true);
}

/** runtime-lock.json pins every package by hash. No install script runs, so nothing is compiled. */
async function installRuntime({ runtime, downloads }: ModelFolder, signal: AbortSignal): Promise<void> {
  const lockfile = JSON.parse(await readFile(new URL("./runtime-lock.json", import.meta.url), "utf8"));
  const manifest = lockfile.packages[""];
  manifest.dependencies[binaryPackage()] = RUNTIME_VERSION;
  lockfile.packages[`node_modules/${binaryPackage()}`].optional = undefined;
  await mkdir(runtime, { recursive: true });
  await writeFile(join(runtime, "package.json"), JSON.stringify(manifest));
  await writeFile(join(runtime, "package-lock.json"), JSON.stringify(lockfile));
  const args = ["ci", "--omit=optional", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"];
  // npm's cache and logs go with our downloads, so that removing the model leaves nothing.
  const env = { ...process.env, npm_config_cache: join(downloads, "npm") };
  // On Windows npm is a batch file.
  const options = { cwd: runtime, env, signal, shell: process.platform === "win32", maxBytes: MAX_NPM_BYTES };
  const { succeeded, isMissing, problem, stderr } = await runChild("npm", [...args, "--loglevel=error"], options);
  if (succeeded) return;
  const reason = isMissing ? "npm is not on the PATH" : clip(oneLine(stderr), 500) || `npm ${problem ?? "failed"}`;
  throw new Error(`Cannot install node-llama-cpp: ${reason}`);
}

async function installWeights(
  folder: ModelFolder,
  signal: AbortSignal,
  say: (progress: string) => void,
): Promise<void> {
  let before = 0;
  for (const [name, pinned] of Object.entries(SOURCE_FILES)) {
    const url = `${hub()}/${REPOSITORY}/resolve/${REVISION}/${name}`;
    await download(url, join(folder.downloads, name), pinned, signal, (bytes) => {
      const percent = Math.floor((100 * (before + bytes)) / SOURCE_BYTES);
      say(`Downloading ${DEFAULT_MODEL}: ${percent}% of ${megabytes(SOURCE_BYTES)}`);
    });
    before += pinned.bytes;
  }
  say("Converting the weights to 8 bits");
  const converted = join(folder.downloads, "converted.gguf");
  await convertToGguf(folder.downloads, converted, createPause(signal));
  if (!(await isIntact(converted, CONVERTED, signal))) throw new Error("The converted weights have the wrong SHA-256.");
  await rename(converted, folder.defaultWeights);
}

async function tryModel({ paths }: ModelFolder, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const model = new ModelProcess(paths);
  signal.addEventListener("abort", () => model.stop());
  try {
    await model.score("Please run the");
  } catch (error) {
    throw new Error(`Cannot run ${paths.weights}: ${messageOf(error)}`);
  } finally {
    model.stop();
  }
}

function binaryPackage(): string {
  const system = `${process.platform} ${process.arch}`;
  if (!BINARIES[system]) throw new Error(`The local model is not available for ${system}.`);
  return `@node-llama-cpp/${BINARIES[system]}`;
}

/** HF_ENDPOINT is how Hugging Face's own tools are pointed at a mirror. */
function hub(): string {
  return (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
}
