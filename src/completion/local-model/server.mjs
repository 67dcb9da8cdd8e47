// The process that runs the model for all of a user's windows. It is plain JavaScript so that it starts without a
// compiler. connection.ts starts it, and describes its options and messages.
import { once } from "node:events";
import { existsSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

/**
 * The parts of node-llama-cpp that are used here. It is installed apart from this package, and so are its types.
 * @typedef {import("node:net").Socket} Socket
 * @typedef {{ context: { dispose(): Promise<void> }, nextTokenIndex: number,
 *   compareContextTokens(tokens: number[]): { firstDifferentIndex: number },
 *   eraseContextTokenRanges(ranges: object[]): Promise<void>,
 *   controlledEvaluate(input: unknown[]): Promise<{ next: { probabilities: Map<number, number> } }[]> }} Sequence
 * @typedef {{ tokenize(text: string): number[], tokens: { shouldPrependBosToken: boolean, bos: number },
 *   createContext(options: object): Promise<{ getSequence(): Sequence }> }} Model
 * @typedef {{ model: Model, pieceOf(token: number): string }} Loaded
 */

const CONTEXT_TOKENS = 1280;
/** A text that is too long loses its start in blocks, since each cut costs the whole cache. */
const DROP_TOKENS = 512;
/** Each takes 40 MB. A further window takes over the cache that was used least lately. */
const MAX_CACHES = 3;
const SAMPLING = { temperature: 1, topK: 1000, topP: 1, minP: 0 };
const FIRST_WINDOW_MS = 20_000;
const CHECK_MS = 500;

const { address, runtime, weights, threads, lingerMs } = JSON.parse(process.argv[2] ?? "");
// With no address, it only shows whether the runtime loads.
if (!address) await loadRuntime().then(() => process.exit());
const isPipe = process.platform === "win32";
/** By socket, the most lately used last. */
const caches = new Map();
let windows = 0;
let linger = setTimeout(quit, FIRST_WINDOW_MS);
/** @type {Promise<Loaded> | undefined} */
let loading;

await listen(createServer(serve));
/** @param {string} path */
const inodeOf = (path) => (isPipe && path === address ? 1 : statSync(path, { throwIfNoEntry: false })?.ino);
const [ownSocket, ownWeights] = [address, weights].map(inodeOf);
// Windows cannot delete the files that are loaded here, so the marker goes first. An install's trial has none yet.
const isInstalled = () => existsSync(join(runtime, "..", "installed.json"));
const needsMarker = lingerMs > 0 || isInstalled();
setInterval(() => {
  const isReplaced = inodeOf(address) !== ownSocket || inodeOf(weights) !== ownWeights;
  if (isReplaced || (needsMarker && !isInstalled())) quit();
}, CHECK_MS);

/** @param {import("node:net").Server} server */
async function listen(server) {
  try {
    await once(server.listen(address), "listening");
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EADDRINUSE") throw error;
    if (await once(connect(address), "connect").catch(() => false)) process.exit();
    // A crash left the socket behind.
    rmSync(address, { force: true });
    await listen(server);
  }
}

function quit() {
  if (!isPipe && inodeOf(address) === ownSocket) rmSync(address, { force: true });
  // exit() would wait for a running evaluation.
  process.kill(process.pid, "SIGKILL");
}

/** @param {Socket} socket */
async function serve(socket) {
  windows++;
  clearTimeout(linger);
  socket.on("close", () => {
    if (--windows === 0) linger = setTimeout(quit, lingerMs);
  });
  socket.on("error", () => {});
  try {
    for await (const line of createInterface({ input: socket })) {
      loading ??= load();
      const reply = await score(await loading, socket, JSON.parse(line));
      socket.write(`${JSON.stringify(reply)}\n`);
    }
  } catch (error) {
    // With no model, a later window should start afresh.
    socket.end(`${JSON.stringify({ error: String(error instanceof Error ? error.message : error) })}\n`, () =>
      loading?.catch(quit),
    );
  }
  await dropCache(socket);
}

async function loadRuntime() {
  const entry = createRequire(join(runtime, "package.json")).resolve("node-llama-cpp");
  const { getLlama } = await import(pathToFileURL(entry).href);
  return getLlama({
    // The only build for Apple silicon is the Metal one. It may give a full batch to the GPU, though no layer is there.
    gpu: process.platform === "darwin" && process.arch === "arm64" ? "metal" : false,
    build: "never",
    skipDownload: true,
    maxThreads: threads,
    logLevel: "disabled",
  });
}

async function load() {
  const llama = await loadRuntime();
  const model = await llama.loadModel({ modelPath: weights, gpuLayers: 0 });
  if (model.fileInsights.isRecurrent || model.fileInsights.isHybrid)
    throw new Error("this kind of model cannot rewind its cache, which each key needs. Choose a plain transformer");
  // A token is decoded after another, or some tokenizers drop its leading space.
  const anchor = model.tokenize("a");
  const pieces = new Map();
  /** @param {number} token */
  const pieceOf = (token) => {
    if (!pieces.has(token)) pieces.set(token, model.detokenize([token], false, anchor).replaceAll("\0", "") || "\n");
    return pieces.get(token);
  };
  return { model, pieceOf };
}

/**
 * The likeliest tokens after a text. It evaluates only what differs from this window's last text.
 * @param {Loaded} loaded @param {Socket} socket @param {string} text
 */
async function score({ model, pieceOf }, socket, text) {
  const cache = caches.get(socket) ?? { done: Promise.resolve() };
  caches.delete(socket);
  caches.set(socket, cache);
  if (caches.size > MAX_CACHES) await dropCache(caches.keys().next().value);
  const evaluating = evaluate(model, cache, text);
  cache.done = evaluating.catch(() => {});
  const probabilities = await evaluating;
  return {
    pieces: Array.from(probabilities.keys(), pieceOf).join("\0"),
    probabilities: Buffer.from(Float32Array.from(probabilities.values()).buffer).toString("base64"),
  };
}

/** @param {Model} model @param {{ sequence?: Sequence }} cache @param {string} text */
async function evaluate(model, cache, text) {
  // Flash attention makes a step slower on a CPU. A sliding window's cache rewinds only if it is kept whole.
  const options = { contextSize: CONTEXT_TOKENS, batchSize: 32, threads, flashAttention: false, swaFullCache: true };
  cache.sequence ??= (await model.createContext(options)).getSequence();
  const { sequence } = cache;
  const start = model.tokens.shouldPrependBosToken ? [model.tokens.bos] : [];
  const all = model.tokenize(text);
  const dropped = Math.ceil(Math.max(0, all.length + 2 - CONTEXT_TOKENS) / DROP_TOKENS) * DROP_TOKENS;
  const tokens = [...start, ...all.slice(dropped)];
  const last = tokens.pop();
  const kept = sequence.compareContextTokens(tokens).firstDifferentIndex;
  if (kept < sequence.nextTokenIndex)
    await sequence.eraseContextTokenRanges([{ start: kept, end: sequence.nextTokenIndex }]);
  const results = await sequence.controlledEvaluate([
    ...tokens.slice(sequence.nextTokenIndex),
    [last, { generateNext: { probabilities: true, options: SAMPLING } }],
  ]);
  return results.at(-1)?.next.probabilities ?? new Map();
}

/** @param {Socket} socket */
async function dropCache(socket) {
  const cache = caches.get(socket);
  caches.delete(socket);
  await cache?.done;
  await cache?.sequence?.context.dispose();
}
