#!/usr/bin/env node
import { loadBundle } from "../launch/bundle.mjs";

// A reader such as `head` may leave before all is written.
process.stdout.on("error", (error) => {
  if (error.code === "EPIPE") process.exit(0);
  process.stderr.write(`pi-suggester: cannot write the output: ${error.message}\n`, () => process.exit(1));
});
process.stderr.on("error", () => {});

const bundle = await loadBundle().catch((error) => {
  process.stderr.write(`pi-suggester: could not start: ${error.message}\n`);
  process.exit(1);
});
process.exitCode = await (await bundle.program()).main(process.argv.slice(2));
