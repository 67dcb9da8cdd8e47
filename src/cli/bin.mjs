#!/usr/bin/env node
import { createJiti } from "jiti";

// A reader such as `head` may leave before all is written.
process.stdout.on("error", (error) => {
  if (error.code === "EPIPE") process.exit(0);
  process.stderr.write(`pi-suggester: cannot write the output: ${error.message}\n`, () => process.exit(1));
});
process.stderr.on("error", () => {});

/** @type {{ main: typeof import("./main.ts").main }} */
const { main } = await createJiti(import.meta.url).import("./main.ts");
process.exitCode = await main(process.argv.slice(2));
