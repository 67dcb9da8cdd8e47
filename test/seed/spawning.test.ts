import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, it } from "vitest";
import { CHECKOUT } from "../support/hosts.ts";
import { needsPosix } from "../support/platform.ts";

it.each([
  ["git", /^git failed: .*EMFILE/],
  ["cgc", /^cgc --version could not start: .*EMFILE/],
])("survives starting %s with no file descriptor left", (program, answer) => {
  needsPosix("ulimit");
  const script = ["node_modules/jiti/lib/jiti-cli.mjs", "test/seed/no-descriptors.ts"].map((path) =>
    join(CHECKOUT, path),
  );
  const args = ["-c", 'ulimit -n 256 && exec "$@"', "sh", process.execPath, ...script, program];
  const { status, stdout, stderr } = spawnSync("/bin/sh", args, { encoding: "utf8" });
  expect([status, stdout], stderr).toEqual([0, expect.stringMatching(answer)]);
});
