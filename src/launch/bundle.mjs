// Runs the package from one bundle, which is built when the source has changed. Plain JavaScript, so that pi's loader
// leaves this file to Node, and so that the program and the workers can start here too.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";

/** @typedef {typeof import("./entries.ts")} Entries */
/** @typedef {{ code: string, map?: string, folder?: string }} Bundle `folder` is where it is kept. */

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const require = createRequire(import.meta.url);
/** The first that can be written is used. Never a shared temporary folder, since what is kept there gets run. */
const CACHES = [
  join(ROOT, ".cache"),
  join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pi-suggester", hashOf(ROOT)),
];

/** @type {{ key: string, entries: Entries, keepCompiled?(): void } | undefined} */
let loaded;

/**
 * @param {Record<string, unknown>} [piPackages] The running pi's own, by name. A copy in node_modules is another pi.
 * @returns {Promise<Entries>}
 */
export async function loadBundle(piPackages = {}) {
  const key = sourceKey();
  if (loaded?.key === key) return loaded.entries;
  const { code, map, folder } = cached(key) ?? (await build(key));
  const filename = `pi-suggester-${key}.js`;
  const compiled = `${hashOf(JSON.stringify(process.versions))}.bin`;
  const cachedData = folder ? read(folder, `${key}.${compiled}`) : undefined;
  const script = new Script(code, { filename, cachedData });
  /** @type {Entries} */
  const entries = script.runInThisContext()((/** @type {string} */ name) => piPackages[name] ?? require(name));
  entries.mapStacks(filename, () => map ?? String(read(folder ?? "", `${key}.js.map`)));
  loaded = { key, entries };
  if (folder && (!cachedData || script.cachedDataRejected))
    loaded.keepCompiled = () => keep(folder, key, { [compiled]: script.createCachedData() });
  return entries;
}

/** Saves what the engine has compiled of the bundle so far, unless that is saved already. */
export function keepCompiled() {
  loaded?.keepCompiled?.();
  delete loaded?.keepCompiled;
}

/** Changes when the package moves, or any source file or installed dependency is written. */
function sourceKey() {
  const manifest = join(ROOT, "package.json");
  const dependencies = Object.keys(JSON.parse(readFileSync(manifest, "utf8")).dependencies);
  const folders = require.resolve.paths("xstate") ?? [];
  const files = [
    manifest,
    ...["src", "machines"].flatMap((top) =>
      readdirSync(join(ROOT, top), { recursive: true, encoding: "utf8" }).map((name) => join(ROOT, top, name)),
    ),
    ...folders.flatMap((folder) => dependencies.map((name) => join(folder, name, "package.json"))),
  ];
  const stamps = files.map((file) => {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats?.isFile() ? `${file} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "";
  });
  return hashOf(stamps.sort().join(""));
}

/** @param {string} key @returns {Bundle | undefined} */
function cached(key) {
  for (const folder of CACHES) {
    const code = read(folder, `${key}.js`)?.toString();
    if (code) return { code, folder };
  }
}

/** @param {string} folder @param {string} name */
function read(folder, name) {
  try {
    return readFileSync(join(folder, name));
  } catch {
    return undefined;
  }
}

/** @param {string} key @returns {Promise<Bundle>} */
async function build(key) {
  /** @type {typeof import("esbuild")} */
  const esbuild = require("esbuild");
  const { outputFiles } = await esbuild
    .build({
      absWorkingDir: ROOT,
      entryPoints: ["src/launch/entries.ts"],
      outfile: "bundle.js",
      write: false,
      bundle: true,
      platform: "node",
      mainFields: ["module", "main"],
      // Most of what is large here is seldom used.
      external: ["@mariozechner/*", "undici", "yaml"],
      // A function of `require`, in which every `import()` is a lazy module of the same file.
      format: "iife",
      globalName: "entries",
      banner: { js: '(function (require) { "use strict";' },
      footer: { js: "return entries; })" },
      supported: { "dynamic-import": false },
      define: {
        // Of our files, only this one asks where it is. write-file-atomic puts the other into the names that it makes.
        "import.meta.url": JSON.stringify(new URL("../store/package.ts", import.meta.url).href),
        __filename: JSON.stringify(ROOT),
      },
      minifyWhitespace: true,
      sourcemap: "external",
      sourcesContent: false,
      logLevel: "silent",
    })
    .finally(esbuild.stop);
  const [map = "", code = ""] = outputFiles.map(({ text }) => text);
  // With no folder to keep it in, it is built again at each start.
  return { code, map, folder: CACHES.find((folder) => keep(folder, key, { "js.map": map, js: code })) };
}

/**
 * Each file appears whole, so windows that start together may all write it.
 * @param {string} folder @param {string} key @param {Record<string, string | Buffer>} files By their endings.
 */
function keep(folder, key, files) {
  try {
    mkdirSync(folder, { recursive: true });
    for (const [ending, content] of Object.entries(files)) {
      const partial = join(folder, `${key}.${crypto.randomUUID()}.partial`);
      writeFileSync(partial, content, { flush: true });
      renameSync(partial, join(folder, `${key}.${ending}`));
    }
    for (const name of readdirSync(folder)) if (!name.startsWith(key)) rmSync(join(folder, name), { force: true });
    return true;
  } catch {
    return false;
  }
}

/** @param {string} text */
function hashOf(text) {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}
