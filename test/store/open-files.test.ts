import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { StateFolder } from "../../src/store/state-folder.ts";
import { until } from "../support/wait.ts";

const refusal = () => Object.assign(new Error("EPERM: operation not permitted"), { code: "EPERM" });

function scratch() {
  const base = fs.mkdtempSync(join(tmpdir(), "open-"));
  onTestFinished(() => fs.rmSync(base, { recursive: true, force: true }));
  return base;
}

async function folderOn(platform) {
  const folder = new StateFolder(scratch());
  await folder.write("a", "first");
  const real = process.platform;
  Object.defineProperty(process, "platform", { value: platform });
  onTestFinished(() => {
    Object.defineProperty(process, "platform", { value: real });
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  });
  return folder;
}

const refuseRename = (_from, _to, done) => done(refusal());

test("on Windows, a file is replaced once its reader has gone, and the later text wins", async () => {
  const folder = await folderOn("win32");
  const rename = vi.spyOn(fs, "rename");
  for (let times = 0; times < 4; times++) rename.mockImplementationOnce(refuseRename);
  const older = folder.write("a", "older");
  await until(() => rename.mock.calls.length >= 4);
  await Promise.all([older, folder.write("a", "newer")]);
  expect(fs.readFileSync(folder.path("a"), "utf8")).toBe("newer");
  expect(fs.readdirSync(folder.path()).sort()).toEqual([".gitignore", "a"]);
});

test("on Windows, a file is moved and removed once its reader has gone", async () => {
  const folder = await folderOn("win32");
  const calls = ["rename", "rm"].map((name) => vi.spyOn(fs.promises, name).mockRejectedValueOnce(refusal()));
  syncBuiltinESMExports();
  await folder.rename("a", "b");
  await folder.remove("b");
  expect(fs.readdirSync(folder.path())).toEqual([".gitignore"]);
  for (const call of calls) expect(call).toHaveBeenCalledTimes(2);
});

test("elsewhere a refusal is final, and the next write is not held up", async () => {
  const folder = await folderOn("linux");
  vi.spyOn(fs, "rename").mockImplementationOnce(refuseRename);
  await expect(folder.write("a", "refused")).rejects.toThrow("EPERM");
  await folder.write("a", "next");
  expect(fs.readFileSync(folder.path("a"), "utf8")).toBe("next");
});

test("a start succeeds when the bundle cannot be renamed into its cache", { timeout: 60_000 }, () => {
  const script = `
    import fs from "node:fs";
    import { syncBuiltinESMExports } from "node:module";
    const { readFileSync } = fs;
    let refused = 0;
    fs.readFileSync = (path, ...rest) => readFileSync(/[\\da-f]{16}\\.js$/.test(path) ? "" : path, ...rest);
    fs.renameSync = (partial) => { refused++; fs.rmSync(partial); throw new Error("EPERM"); };
    syncBuiltinESMExports();
    const { loadBundle } = await import(${JSON.stringify(new URL("../../src/launch/bundle.mjs", import.meta.url))});
    console.log(typeof (await loadBundle()).mapStacks, refused > 0);`;
  const env = { ...process.env, XDG_CACHE_HOME: scratch(), NO_COLOR: "1", FORCE_COLOR: undefined };
  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", script], { env, encoding: "utf8" });
  expect(printed).toBe("function true\n");
});
