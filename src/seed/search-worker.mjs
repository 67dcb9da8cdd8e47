// Runs a model's pattern away from pi's thread, where it can be ended. Plain JavaScript, because a worker
// does not inherit the TypeScript loader. search.ts describes the messages, and its callers vet every hit.
import { closeSync, constants, lstatSync, openSync, readSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { parentPort, workerData } from "node:worker_threads";

const MAX_FILE_BYTES = 2 ** 20;
const HITS_PER_FILE = 5;
const CONTEXT_CHARS = 1000;

const { root, batches, names, content, limit } = workerData;
const buffer = Buffer.allocUnsafe(MAX_FILE_BYTES);
const realFolders = new Map();

let count = 0;
for (const hit of hits()) {
  parentPort.postMessage(hit);
  if (++count >= limit) break;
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
    else yield { path, line: 0, text: "", match: "" };
  }
}

function* matchingLines(path) {
  let found = 0;
  let inPrivateKey = false;
  for (const [index, line] of readText(join(root, path)).split(/\r?\n/).entries()) {
    // Alone, a line of a key is not recognisable as one.
    if (line.includes("PRIVATE KEY")) inPrivateKey ||= line.includes("-----BEGIN");
    const match = inPrivateKey ? null : content.exec(line);
    if (inPrivateKey && line.includes("-----END")) inPrivateKey = false;
    if (!match) continue;
    const text = line.slice(Math.max(0, match.index - CONTEXT_CHARS), match.index + CONTEXT_CHARS);
    yield { path, line: index + 1, text, match: match[0].slice(0, 100) };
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
      const bytes = buffer.subarray(0, readSync(descriptor, buffer));
      return bytes.includes(0) ? "" : bytes.toString();
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return "";
  }
}
