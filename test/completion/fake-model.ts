import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { ModelFolder } from "../../src/completion/local-model/folder.ts";
import { DEFAULT_WEIGHTS } from "../../src/completion/local-model/pins.ts";

const MARKER = readFileSync("fixtures/formats/local-model-installed.v1.json");

/**
 * A stand-in for node-llama-cpp under the real server. Every text is followed by " platypus", except for two questions:
 * `pid?`, and `held?`, which gives what all open caches hold.
 */
export const RUNTIME = `
  const caches = new Set();
  const createContext = async () => {
    const sequence = {
      texts: [],
      nextTokenIndex: 0,
      context: { dispose: () => caches.delete(sequence) },
      compareContextTokens: () => ({ firstDifferentIndex: 0 }),
      async controlledEvaluate([[text]]) {
        const answers = { "pid?": String(process.pid), "held?": JSON.stringify([...caches].map((each) => each.texts)) };
        if (!answers[text]) sequence.texts.push(text);
        return [{ next: { probabilities: new Map([[answers[text] ?? " platypus", 1]]) } }];
      },
    };
    caches.add(sequence);
    return { getSequence: () => sequence };
  };
  const model = { tokens: {}, tokenize: (text) => [text], detokenize: ([token]) => token, createContext };
  exports.getLlama = async () => ({
    loadModel: async ({ modelPath }) => ({ ...model, fileInsights: { isRecurrent: modelPath.includes("mamba") } }),
  });`;

/** An install whose weights have the right size, and nothing in them. */
export function fakeInstall(box, runtime = RUNTIME) {
  const folder = new ModelFolder(box.project, "");
  truncateSync(box.write(folder.defaultWeights, "GGUF"), DEFAULT_WEIGHTS.bytes);
  box.write(join(folder.path, "installed.json"), MARKER);
  box.write(join(folder.runtime, "node_modules/node-llama-cpp/package.json"), "{}");
  box.write(join(folder.runtime, "node_modules/node-llama-cpp/index.js"), runtime);
  return folder;
}
