import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { open, rm } from "node:fs/promises";
import { messageOf } from "../../safety/text.ts";
import { sizeOf } from "./folder.ts";

export interface PinnedFile {
  bytes: number;
  sha256: string;
}

/** Fetches a file, carrying on from what an earlier try left at `path`. A file that fails its hash is deleted. */
export async function download(
  url: string,
  path: string,
  pinned: PinnedFile,
  signal: AbortSignal,
  onProgress: (bytes: number) => void,
): Promise<void> {
  const had = await sizeOf(path);
  if (had < pinned.bytes) {
    await fetchRest(url, path, had, pinned.bytes, signal, onProgress).catch((error: unknown) => {
      signal.throwIfAborted();
      // fetch says only "fetch failed" or "terminated"; the reason is its cause.
      throw new Error(`Cannot download ${url}: ${messageOf((error as Error).cause ?? error)}`);
    });
  }
  if (await isIntact(path, pinned, signal)) return;
  await rm(path);
  if (had > 0) return download(url, path, pinned, signal, onProgress);
  throw new Error(`${url} does not have the expected SHA-256, so the download was deleted`);
}

export async function isIntact(path: string, { bytes, sha256 }: PinnedFile, signal: AbortSignal): Promise<boolean> {
  if ((await sizeOf(path)) !== bytes) return false;
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { signal })) hash.update(chunk);
  return hash.digest("hex") === sha256;
}

async function fetchRest(
  url: string,
  path: string,
  from: number,
  bytes: number,
  signal: AbortSignal,
  onProgress: (bytes: number) => void,
): Promise<void> {
  const response = await fetch(url, { signal, headers: from > 0 ? { range: `bytes=${from}-` } : {} });
  if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
  // A server may ignore the range and send the whole file.
  let done = response.status === 206 ? from : 0;
  const file = await open(path, done > 0 ? "a" : "w");
  try {
    for await (const chunk of response.body) {
      await file.writeFile(chunk);
      done += chunk.length;
      if (done > bytes) break;
      onProgress(done);
    }
  } finally {
    await file.close();
  }
}
