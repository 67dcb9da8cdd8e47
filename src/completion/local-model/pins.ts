// What an install fetches and makes. runtime-lock.json pins the runtime's packages in the same way.

import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { sum } from "../../safety/numbers.ts";

export interface PinnedFile {
  bytes: number;
  sha256: string;
}

export const RUNTIME_VERSION = "3.21.1";
export const DEFAULT_MODEL = "SmolLM2-135M";
export const REPOSITORY = `HuggingFaceTB/${DEFAULT_MODEL}`;
export const REVISION = "93efa2f097d58c2a74874c7e644dbc9b0cee75a2";
export const SOURCE_FILES: Record<string, PinnedFile> = {
  "tokenizer.json": { bytes: 2_104_556, sha256: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c" },
  "model.safetensors": {
    bytes: 269_060_552,
    sha256: "80521b40281d6ce74e35c9282c22539e75aa0ac8578892b2a59955ef78d55da1",
  },
};
export const SOURCE_BYTES = sum(Object.values(SOURCE_FILES), ({ bytes }) => bytes);
export const DEFAULT_WEIGHTS: PinnedFile = {
  bytes: 144_809_984,
  sha256: "82568b91e263f08534ddf54e144b924f902aa8f28e0eaa2710918b0c1acf14a0",
};

export async function isIntact(path: string, { bytes, sha256 }: PinnedFile, signal?: AbortSignal): Promise<boolean> {
  if ((await sizeOf(path)) !== bytes) return false;
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { signal })) hash.update(chunk);
  return hash.digest("hex") === sha256;
}

/** It is 0 where there is no file. */
export async function sizeOf(path: string): Promise<number> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() ? stats.size : 0;
}
