// `npm start`: real pi with this extension, or a demo where pi has no provider. Other arguments go to pi.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { CHECKOUT, oldHost } from "../../test/support/hosts.ts";
import type { Launch } from "../../test/support/terminal.ts";
import { Workspace } from "../../test/support/workspace.ts";
import { HISTORY, OPENING_PROMPT, playDemo } from "./script.ts";

const args = process.argv.slice(2).filter((arg) => arg !== "--demo");
const wantsDemo = process.argv.includes("--demo") || process.env.npm_config_demo === "true";

function hasProvider() {
  if (args.includes("--api-key")) return true;
  const { stdout, stderr } = spawnSync(oldHost.node, [oldHost.cli, "--list-models", ...args], { encoding: "utf8" });
  return !`${stdout}${stderr}`.includes("No models available");
}

async function runPi({ program, args, cwd, env }: Launch) {
  const pi = spawn(program, args, { cwd, env, stdio: "inherit" });
  // Outlive pi, so that the demo's folder is removed however it ends.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => pi.kill(signal));
  const [code] = await once(pi, "exit");
  process.exitCode = code ?? 1;
}

async function runDemo() {
  const demo = await Workspace.open(oldHost, {
    copy: join(CHECKOUT, "fixtures", "demo-project"),
    seeding: true,
    settings: { defaultProvider: "demo", defaultModel: "scripted-demo" },
    providers: (url) => ({
      local: undefined,
      demo: { api: "openai-completions", baseUrl: `${url}/v1`, apiKey: "none", models: [{ id: "scripted-demo" }] },
    }),
  });
  try {
    demo.writeSession(HISTORY);
    playDemo(demo.provider);
    const terminal = Object.entries(process.env).filter(([name]) => /^(TERM|COLOR|LANG|LC_)/.test(name));
    const extensions = [CHECKOUT, join(CHECKOUT, "tools", "demo", "banner.ts")];
    await runPi(demo.command({ extensions, args: [...args, OPENING_PROMPT], env: Object.fromEntries(terminal) }));
  } finally {
    await demo.close();
  }
}

if (wantsDemo || !hasProvider()) {
  await runDemo();
} else {
  const cwd = process.env.INIT_CWD ?? process.cwd();
  await runPi({ program: oldHost.node, args: [oldHost.cli, "-e", CHECKOUT, ...args], cwd, env: process.env });
}
