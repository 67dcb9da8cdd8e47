// The child process that runs the model: node worker.mjs RUNTIME_FOLDER MODEL_FILE THREADS.
// It is plain JavaScript so that it starts without a compiler. process.ts describes its messages.
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const CONTEXT_TOKENS = 1024;
const SAMPLING = { temperature: 1, topK: 3000, topP: 1, minP: 0 };

// The channel closes however the parent ends. SIGKILL, because exit() would wait for a running evaluation.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
if (!process.connected) process.exit();

const [runtime, modelPath, threadCount] = process.argv.slice(2);
const threads = Number(threadCount);

try {
  const entry = createRequire(join(runtime, "package.json")).resolve("node-llama-cpp");
  const { getLlama } = await import(pathToFileURL(entry).href);
  const llama = await getLlama({
    // The only build for Apple silicon is the Metal one. No layer is put on the GPU.
    gpu: process.platform === "darwin" && process.arch === "arm64" ? "metal" : false,
    build: "never",
    skipDownload: true,
    maxThreads: threads,
    logLevel: "disabled",
  });
  const model = await llama.loadModel({ modelPath, gpuLayers: 0 });
  const context = await model.createContext({ contextSize: CONTEXT_TOKENS, batchSize: 64, threads });
  const next = createReader(model, context.getSequence());
  process.on("message", (text) => next(text).then((reply) => process.send(reply), fail));
  process.send({ isReady: true });
} catch (error) {
  fail(error);
}

function fail(error) {
  process.send({ error: String(error?.message ?? error) }, () => process.exit(1));
}

/** Returns a function that gives the likeliest tokens after a text. It evaluates only what differs from the last text. */
function createReader(model, sequence) {
  const start = model.tokens.shouldPrependBosToken ? [model.tokens.bos] : [];
  // A token is decoded after another, or some tokenizers drop its leading space.
  const anchor = model.tokenize("a");
  const pieces = new Map();
  const pieceOf = (token) => {
    if (!pieces.has(token)) pieces.set(token, model.detokenize([token], false, anchor).replaceAll("\0", "") || "\n");
    return pieces.get(token);
  };
  return async (text) => {
    const tokens = [...start, ...model.tokenize(text).slice(2 - CONTEXT_TOKENS)];
    const last = tokens.pop();
    const kept = sequence.compareContextTokens(tokens).firstDifferentIndex;
    if (kept < sequence.nextTokenIndex)
      await sequence.eraseContextTokenRanges([{ start: kept, end: sequence.nextTokenIndex }]);
    const results = await sequence.controlledEvaluate([
      ...tokens.slice(sequence.nextTokenIndex),
      [last, { generateNext: { probabilities: true, options: SAMPLING } }],
    ]);
    const { probabilities } = results.at(-1).next;
    return {
      pieces: Array.from(probabilities.keys(), pieceOf).join("\0"),
      probabilities: Float32Array.from(probabilities.values()),
    };
  };
}
