import { exec } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFile, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { adapterHosts, CHECKOUT, oldHost, workspace } from "../support/index.ts";
import { Workspace } from "../support/workspace.ts";

const manifest = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
const shell = async (line, options = {}) => (await promisify(exec)(line, { cwd: CHECKOUT, ...options })).stdout.trim();

let origin;
let packed;
let npmSettings;
let tarball;
let gitUrl;
// git reads a bare repository from any static server.
const server = createServer((request, response) => {
  const path = new URL(request.url, "http://127.0.0.1").pathname.replace("/owner/pi-suggester.git", ".git");
  readFile(join(origin.project, path), (error, data) => response.writeHead(error ? 404 : 200).end(data));
});

beforeAll(async () => {
  const paths = (await shell("git ls-files -z --cached --others --exclude-standard")).split("\0");
  const present = paths.filter((path) => path && existsSync(join(CHECKOUT, path)));
  const files = Object.fromEntries(present.map((path) => [path, readFileSync(join(CHECKOUT, path))]));
  origin = await Workspace.open(oldHost, { files });
  origin.git("repack", "-ad");
  origin.git("update-server-info");
  await once(server.listen(0, "127.0.0.1"), "listening");
  gitUrl = `http://127.0.0.1:${server.address().port}/owner/pi-suggester.git`;

  [packed] = JSON.parse(await shell("npm pack --json --pack-destination ..", { cwd: origin.project }));
  tarball = join(origin.root, packed.filename);

  // The temporary home hides how npm reaches its registry on this machine.
  const network = Object.entries(process.env).filter(([name]) =>
    /^(NODE_EXTRA_CA_CERTS|(https?|no)_proxy)$/i.test(name),
  );
  npmSettings = { ...Object.fromEntries(network), npm_config_prefer_offline: "true", npm_config_audit: "false" };
  for (const key of ["userconfig", "cache", "registry"]) {
    npmSettings[`npm_config_${key}`] = await shell(`npm config get ${key}`);
  }
});

afterAll(async () => {
  server.close();
  await origin?.close();
});

test("the tarball holds only what runs, and the docs", () => {
  const paths = packed.files.map((file) => file.path);
  expect(paths).toEqual(
    expect.arrayContaining(["src/index.ts", manifest.bin["pi-suggester"], "README.md", "CHANGELOG.md", "LICENSE"]),
  );
  expect(
    paths.filter(
      (path) => !/^(extensions\/|src\/|machines\/|docs\/|(README|CHANGELOG)\.md$|LICENSE$|package\.json$)/.test(path),
    ),
  ).toEqual([]);
});

/** Each gives the argument for `pi install`. */
const SOURCES = {
  "a git URL": () => gitUrl,
  "the tarball, unpacked by npm with no scripts": async (env) => {
    await shell(`npm install --global --ignore-scripts "${tarball}"`, { env });
    return join(await shell("npm root --global", { env }), "pi-suggester");
  },
  "the tarball": () => `npm:pi-suggester@file:${tarball}`,
};

describe.each(adapterHosts)("installed on the $name host", (host) => {
  // The old host takes `file:…` for a version that it never finds installed, and installs it again at every start.
  const sources = Object.keys(SOURCES).filter((source) => host.name === "new" || source !== "the tarball");

  test.each(sources)("from %s, it suggests and its program runs", async (source) => {
    const ws = await workspace(host);
    const env = { ...npmSettings, npm_config_prefix: join(ws.home, "global") };
    const install = await ws.run({ extensions: [], args: ["install", await SOURCES[source](ws.env({ env }))], env });
    expect(install.code, install.stdout + install.stderr).toBe(0);

    const everything = readdirSync(ws.home, { recursive: true }).map((path) => path.replaceAll("\\", "/"));
    const installed = (name) => everything.some((path) => path.endsWith(`node_modules/${name}/package.json`));
    expect(Object.keys(manifest.dependencies).filter((name) => !installed(name))).toEqual([]);
    expect(Object.keys(manifest.devDependencies).filter(installed)).toEqual([]);

    const pi = await ws.start({ extensions: [], env });
    await pi.turn("fix the bug");
    await pi.waitForGhost("run the tests");
    await pi.press("right");
    await pi.during("agent_end", () => pi.press("enter"));
    expect(ws.provider.requests("agent").map(({ prompt }) => prompt)).toEqual(["fix the bug", "run the tests"]);
    await pi.submit("/suggester status");
    await pi.waitFor("local/m");
    await pi.quit();

    // npm links the program; a clone has only the file.
    const link = everything.find((path) => /bin\/pi-suggester$/.test(path));
    const file = everything.find((path) => path.endsWith(manifest.bin["pi-suggester"]));
    const program = source === "a git URL" ? `node "${join(ws.home, file)}"` : `"${join(ws.home, link)}"`;
    const report = await shell(`${program} report --json`, { cwd: ws.project, env: ws.env() });
    expect(JSON.parse(report)).toBeTypeOf("object");
  });
});
