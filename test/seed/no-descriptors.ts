// For spawning.test.ts: uses up the process's file descriptors, starts git or cgc, and prints the answer.
import { openSync, writeSync } from "node:fs";
import { runCgc } from "../../src/guidance/run-cgc.ts";
import { gitNames } from "../../src/store/git.ts";

const { signal } = new AbortController();
const cwd = process.cwd();
const starts = {
  git: () => gitNames(cwd, ["ls-files", "-z"], signal).catch((error) => error.message),
  cgc: () =>
    runCgc(process.execPath, "--version", { cwd, env: {}, timeoutMs: 9000, signal }).catch((error) => error.message),
};

try {
  for (;;) openSync(process.execPath, "r");
} catch {
  const answer = await starts[process.argv[2]]();
  await new Promise(setImmediate);
  writeSync(1, answer);
  process.exit(0);
}
