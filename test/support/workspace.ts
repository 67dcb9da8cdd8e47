import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { CHECKOUT, type Host } from "./hosts.ts";
import { Provider } from "./provider.ts";
import { type Exchange, sessionFile } from "./session-file.ts";
import { type Launch, Pi } from "./terminal.ts";
import type { Api } from "./wire.ts";

type Json = Record<string, unknown>;

export interface WorkspaceOptions {
  api?: Api;
  /** Project files, committed. */
  files?: Record<string, string>;
  /** A folder to copy into the project, committed. */
  copy?: string;
  git?: boolean;
  /** The user's suggester config. */
  config?: Json;
  /** Leaves `reseed.enabled` at its default, where other workspaces turn it off. */
  seeding?: boolean;
  /** Leaves the first session's notice to come, where other workspaces have had it. */
  isNewcomer?: boolean;
  /** pi's own settings. */
  settings?: Json;
  /** Fields for both models, `local/m` and `local/other`. */
  model?: Json;
  /** More providers for pi's models.json, or another `local`. */
  providers?: (url: string) => Json;
}

export interface StartOptions {
  args?: string[];
  /** What `-e` loads, in order: the checkout alone by default, and `[]` is plain pi. */
  extensions?: string[];
  env?: Record<string, string>;
  /** Folders to put first in PATH. */
  path?: string[];
  cwd?: string;
  cols?: number;
  rows?: number;
}

/** A throwaway home, git project and provider, in which pi can be started any number of times. */
export class Workspace {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "pi-suggester-")));
  readonly home = join(this.root, "home");
  readonly project = join(this.root, "project");
  readonly state = join(this.project, ".pi", "suggester");
  readonly host: Host;
  readonly provider: Provider;
  readonly #api: Api;
  readonly #terminals: Pi[] = [];
  readonly #children: ChildProcess[] = [];
  #serial = 0;

  /** The caller closes it. Tests use `workspace()`, which does. */
  static async open(host: Host, options: WorkspaceOptions = {}) {
    return new Workspace(host, await Provider.start(), options);
  }

  private constructor(host: Host, provider: Provider, options: WorkspaceOptions) {
    const { api = "openai-completions", config = {}, copy, git = true } = options;
    this.host = host;
    this.provider = provider;
    this.#api = api;
    const cost = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
    const model = { reasoning: true, input: ["text", "image"], contextWindow: 200_000, maxTokens: 32_000, cost };
    const local = {
      api,
      baseUrl: api === "anthropic-messages" ? provider.url : `${provider.url}/v1`,
      apiKey: "dummy",
      models: ["m", "other"].map((id) => ({ id, ...model, ...options.model })),
    };
    this.writeHome(".pi/agent/models.json", { providers: { local, ...options.providers?.(provider.url) } });
    this.writeHome(".pi/agent/settings.json", {
      defaultProvider: "local",
      defaultModel: "m",
      defaultThinkingLevel: "off",
      defaultProjectTrust: "always",
      quietStartup: true,
      ...options.settings,
    });
    const reseed = options.seeding ? {} : { reseed: { enabled: false, ...(config.reseed as Json) } };
    this.writeHome(".pi/suggester/config.json", { ...config, ...reseed });
    if (!options.isNewcomer) this.writeHome(".pi/suggester/remembered.json", { v: 1, confirmed: {}, told: ["setup"] });
    this.writeHome(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");

    mkdirSync(this.project);
    if (copy) cpSync(copy, this.project, { recursive: true });
    const files = options.files ?? (copy ? {} : { "README.md": "# A sample project\n" });
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    if (git) this.git("init");
    if (git) this.commit("Start");
  }

  /** Writes text, bytes or JSON at a path relative to the project, and returns the full path. */
  write(path: string, content: unknown) {
    const file = resolve(this.project, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(
      file,
      typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
    );
    return file;
  }

  writeHome(path: string, content: unknown) {
    return this.write(join(this.home, path), content);
  }

  read(path: string) {
    return readFileSync(resolve(this.project, path), "utf8");
  }

  git(...args: string[]) {
    return execFileSync("git", args, { cwd: this.project, env: this.env(), encoding: "utf8", stdio: "pipe" });
  }

  commit(message: string) {
    this.git("add", "--all");
    this.git("commit", "--allow-empty", "--message", message);
  }

  /** Saves an extension's source outside the project, and returns its path for `extensions`. */
  extension(source: string) {
    return this.write(join(this.root, `extension-${++this.#serial}.ts`), source);
  }

  /** Saves a session where pi keeps this project's, and returns its path for `--session`. */
  writeSession(exchanges: Exchange[], options: { id?: string; at?: number } = {}) {
    const folder = `--${this.project.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}--`;
    const model = { api: this.#api, provider: "local", id: "m" };
    const text = sessionFile(exchanges, { cwd: this.project, model, ...options });
    return this.writeHome(join(".pi/agent/sessions", folder, `written-${++this.#serial}.jsonl`), text);
  }

  /** The paths of pi's session files. */
  sessionFiles() {
    return filesBelow(join(this.home, ".pi", "agent", "sessions"), /\.jsonl$/);
  }

  /** The journal's records on disk so far, of one session or of all. Writes are batched, so wait for what you need. */
  journal(sessionId = "") {
    return filesBelow(join(this.state, "sessions", sessionId), /\d{6}\.ndjson$/).flatMap((file) =>
      readFileSync(file, "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    );
  }

  /** Nothing is inherited but PATH: pi adopts any provider key that it finds. */
  env({ env, path = [] }: StartOptions = {}): Record<string, string> {
    return {
      PATH: [...path, dirname(this.host.node), process.env.PATH].join(delimiter),
      TERM: "xterm-256color",
      HOME: this.home,
      ...(process.platform === "win32" && { USERPROFILE: this.home, SystemRoot: process.env.SystemRoot }),
      PI_OFFLINE: "1",
      PI_TELEMETRY: "0",
      ...env,
    };
  }

  command(options: StartOptions = {}): Launch {
    const { args = [], extensions = [CHECKOUT], cwd = "." } = options;
    return {
      program: this.host.program ?? this.host.node,
      args: [
        ...(this.host.program ? [] : [this.host.cli]),
        ...extensions.flatMap((extension) => ["-e", extension]),
        ...args,
      ],
      cwd: resolve(this.project, cwd),
      env: this.env(options),
    };
  }

  /** Starts pi in a terminal and does not wait for it. */
  launch(options: StartOptions = {}) {
    const extensions = [...(options.extensions ?? [CHECKOUT]), join(CHECKOUT, "test", "support", "probe.ts")];
    const env = { PI_TEST_EVENTS: join(this.root, `events-${++this.#serial}.log`), ...options.env };
    const pi = new Pi(this.command({ ...options, extensions, env }), options.cols, options.rows);
    this.#terminals.push(pi);
    return pi;
  }

  /** Starts pi in a terminal and waits until it takes prompts. */
  async start(options: StartOptions = {}) {
    const pi = this.launch(options);
    await pi.until(() => pi.count("resources_discover") && pi.screen.editor(), "pi to start");
    await pi.settle();
    return pi;
  }

  /** Runs pi to its end with no terminal: `-p`, `--mode json`, `install`. */
  async run(options: StartOptions) {
    const { child, output } = this.#spawn(options);
    child.stdin.end();
    const [code] = await once(child, "close");
    return { code, ...output };
  }

  rpc(options: StartOptions = {}) {
    const { child, output } = this.#spawn({ ...options, args: ["--mode", "rpc", ...(options.args ?? [])] });
    const closed = once(child, "close");
    return {
      output,
      send: (command: Json) => child.stdin.write(`${JSON.stringify(command)}\n`),
      events: () =>
        output.stdout
          .split("\n")
          .slice(0, -1)
          .map((line) => JSON.parse(line)),
      end: () => child.stdin.end() && closed,
    };
  }

  async close() {
    for (const child of this.#children) child.kill("SIGKILL");
    await Promise.all(this.#terminals.map((pi) => pi.kill()));
    await this.provider.stop();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  #spawn(options: StartOptions) {
    const { program, args, cwd, env } = this.command(options);
    const child = spawn(program, args, { cwd, env });
    this.#children.push(child);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (data) => {
        output[name] += data;
      });
    }
    return { child, output };
  }
}

function filesBelow(folder: string, pattern: RegExp) {
  if (!existsSync(folder)) return [];
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => pattern.test(name));
  return names.sort().map((name) => join(folder, name));
}
