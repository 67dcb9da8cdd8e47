import { DEFAULT_MODEL, DEFAULT_WEIGHTS, type ModelFolder, megabytes, RUNTIME_VERSION } from "./folder.ts";
import { hubOf } from "./hub.ts";
import type { PinnedFile } from "./pinned-file.ts";

export const REPOSITORY = `HuggingFaceTB/${DEFAULT_MODEL}`;
export const REVISION = "93efa2f097d58c2a74874c7e644dbc9b0cee75a2";
export const SOURCE_FILES: Record<string, PinnedFile> = {
  "config.json": { bytes: 704, sha256: "1d556eab73b69c7f11f64c557a2f9c6f440bd4c6b89bb2584a6b498c92603843" },
  "tokenizer.json": { bytes: 2_104_556, sha256: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c" },
  "model.safetensors": {
    bytes: 269_060_552,
    sha256: "80521b40281d6ce74e35c9282c22539e75aa0ac8578892b2a59955ef78d55da1",
  },
};
export const SOURCE_BYTES = Object.values(SOURCE_FILES).reduce((sum, { bytes }) => sum + bytes, 0);
/** On Linux x64. Other systems differ a little. */
const RUNTIME_BYTES = { download: 50e6, disk: 75e6 };

/** node-llama-cpp's prebuilt binaries for the CPU. */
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
  const disk = RUNTIME_BYTES.disk + (folder.ownWeights ? 0 : DEFAULT_WEIGHTS.bytes);
  return [
    `This downloads node-llama-cpp ${RUNTIME_VERSION} (MIT, about ${megabytes(RUNTIME_BYTES.download)}) with npm.`,
    folder.ownWeights
      ? `The model is your own ${folder.ownWeights}.`
      : `It downloads ${REPOSITORY} (Apache-2.0, ${megabytes(SOURCE_BYTES)}) from ${hubOf(process.env).url}.`,
    `About ${megabytes(disk)} stay in ${folder.path}.`,
    `The model runs on this machine's CPU${folder.ownWeights ? "" : ", in up to 400 MB of memory"}. Nothing that you type is sent anywhere.`,
  ].join("\n");
}

/** The same in a sentence. */
export function installPrice({ ownWeights }: ModelFolder): string {
  return ownWeights
    ? `Downloads ${megabytes(RUNTIME_BYTES.download)}, and runs your own model file.`
    : `Downloads ${megabytes(RUNTIME_BYTES.download + SOURCE_BYTES)}, and takes up to 400 MB of memory for ${process.platform === "win32" ? "each window" : "all windows"}.`;
}

export function binaryPackage(): string {
  const system = `${process.platform} ${process.arch}`;
  if (!BINARIES[system]) throw new Error(`The local model is not available for ${system}.`);
  return `@node-llama-cpp/${BINARIES[system]}`;
}
