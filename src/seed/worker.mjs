// Masks a large file, or runs a model's pattern, away from pi's thread, where it can be ended. Plain JavaScript,
// because a worker does not inherit the TypeScript loader. contents.ts describes the messages.
import { closeSync, constants, lstatSync, openSync, readSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { parentPort, workerData } from "node:worker_threads";

const MAX_FILE_BYTES = 2 ** 20;
const HITS_PER_FILE = 5;
const CONTEXT_CHARS = 200;

const { bytes, root, batches, names, content, limit } = workerData;
const mask = bytes || content ? await loadMask() : undefined;
const buffer = Buffer.allocUnsafe(MAX_FILE_BYTES);
const realFolders = new Map();

parentPort.postMessage("loaded");
if (bytes) parentPort.postMessage(Buffer.from(mask(Buffer.from(bytes).toString())));
else {
  let count = 0;
  for (const hit of hits()) {
    parentPort.postMessage(hit);
    if (++count >= limit) break;
  }
}

async function loadMask() {
  const jiti = (await import("jiti")).createJiti(import.meta.url);
  const { redact } = await jiti.import("../safety/secrets.ts");
  const { plainText } = await jiti.import("../safety/text.ts");
  return (text) => redact(plainText(text));
}

function* hits() {
  const byDepth = [];
  for (const path of batches.flatMap((batch) => batch.split("\0"))) {
    if (!path || (names && !names.test(path))) continue;
    const depth = path.split("/").length;
    byDepth[depth] ??= [];
    byDepth[depth].push(path);
  }
  for (const path of byDepth.flatMap((paths) => paths.sort())) {
    if (content) yield* matchingLines(path);
    else yield { path, line: 0, before: "", from: "" };
  }
}

/** Searches the masked text, so that a match inside a secret is no hit. Masking a file with no match is skipped. */
function* matchingLines(path) {
  const raw = readText(join(root, path));
  if (!raw.split(/\r?\n/).some((line) => content.test(line))) return;
  let found = 0;
  for (const [index, line] of mask(raw).split("\n").entries()) {
    const at = line.search(content);
    if (at < 0) continue;
    const before = line.slice(Math.max(0, at - CONTEXT_CHARS), at).trimStart();
    yield { path, line: index + 1, before, from: line.slice(at, at + CONTEXT_CHARS) };
    if (++found === HITS_PER_FILE) return;
  }
}

function readText(file) {
  try {
    const folder = dirname(file);
    if (!realFolders.has(folder)) realFolders.set(folder, realpathSync(folder) === folder);
    if (!realFolders.get(folder) || !lstatSync(file).isFile()) return "";
    const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const start = buffer.subarray(0, readSync(descriptor, buffer));
      return start.includes(0) ? "" : start.toString();
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return "";
  }
}
