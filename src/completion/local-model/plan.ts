import { type ModelFolder, megabytes } from "./folder.ts";
import { hubOf } from "./hub.ts";
import { DEFAULT_WEIGHTS, REPOSITORY, RUNTIME_VERSION, SOURCE_BYTES } from "./pins.ts";

/** The runtime's size on Linux x64. Other systems differ a little. */
const RUNTIME_BYTES = { download: 50e6, disk: 75e6 };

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
    `The model runs on this machine${folder.ownWeights ? "" : ", in up to 400 MB of memory"}. Nothing that you type is sent anywhere.`,
  ].join("\n");
}

/** What an install costs, in one sentence. */
export function installPrice({ ownWeights }: ModelFolder): string {
  return ownWeights
    ? `Downloads ${megabytes(RUNTIME_BYTES.download)}, and runs your own model file.`
    : `Downloads ${megabytes(RUNTIME_BYTES.download + SOURCE_BYTES)}, and takes up to 400 MB of memory for ${process.platform === "win32" ? "each window" : "all windows"}.`;
}

/** node-llama-cpp's prebuilt binary for this machine's CPU. */
export function binaryPackage(): string {
  const { platform, arch } = process;
  const system = { linux: "linux", darwin: "mac", win32: "win" }[platform as string];
  if (!system || !["x64", "arm64"].includes(arch))
    throw new Error(`The local model is not available for ${platform} ${arch}.`);
  return `@node-llama-cpp/${system}-${arch}${system === "mac" && arch === "arm64" ? "-metal" : ""}`;
}
