import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type IPty, spawn } from "@lydell/node-pty";
import { Screen } from "./screen.ts";
import { until } from "./wait.ts";

const ECHO_WAIT_MS = 3000;
/** Two presses of one key that are closer than this look like a held key. */
const TAP_GAP_MS = 160;
const KEYS = {
  enter: "\r",
  tab: "\t",
  space: " ",
  escape: "\x1b",
  backspace: "\x7f",
  delete: "\x1b[3~",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  home: "\x1b[H",
  end: "\x1b[F",
  "alt+right": "\x1b[1;3C",
  "ctrl+right": "\x1b[1;5C",
  "ctrl+space": "\x00",
  undo: "\x1f",
  "alt+left": "\x1b[1;3D",
  "alt+enter": "\x1b\r",
  "shift+enter": "\x1b[13;2u",
  "shift+tab": "\x1b[Z",
};

export type Key = keyof typeof KEYS | `ctrl+${string}`;
type Pattern = string | RegExp;

export interface Launch {
  program: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

function bytesOf(key: Key): string {
  const control = /^ctrl\+([a-z])$/.exec(key);
  const bytes = control ? String.fromCharCode(control[1].charCodeAt(0) - 96) : KEYS[key];
  if (!bytes) throw new Error(`No key is named ${key}`);
  return bytes;
}

/** pi in a pseudo-terminal. Every wait that fails shows the screen. */
export class Pi {
  readonly screen: Screen;
  readonly pty: IPty;
  /** All that pi wrote, escapes included. */
  output = "";
  exit: { exitCode: number; signal?: number } | undefined;
  readonly #eventsFile: string;
  #lastInput = "";

  constructor({ program, args, cwd, env }: Launch, cols = 100, rows = 40) {
    this.#eventsFile = env.PI_TEST_EVENTS;
    this.screen = new Screen(cols, rows);
    this.pty = spawn(program, args, { name: env.TERM, cols, rows, cwd, env });
    this.pty.onData((data) => {
      this.output += data;
      this.screen.write(data);
    });
    this.pty.onExit((exit) => {
      this.exit = exit;
    });
    // pi asks the terminal about itself.
    this.screen.terminal.onData((answer) => this.type(answer));
  }

  text({ scrollback = false } = {}) {
    return this.screen.rows(scrollback).join("\n").trimEnd();
  }

  editor() {
    return this.screen.editor() ?? { rows: [], typed: "", ghost: "" };
  }

  type(text: string) {
    this.#lastInput = text;
    if (!this.exit) this.pty.write(text);
  }

  paste(text: string) {
    this.type(`\x1b[200~${text}\x1b[201~`);
  }

  async press(...keys: Key[]) {
    for (const key of keys) {
      const bytes = bytesOf(key);
      if (bytes === this.#lastInput && key !== "backspace") await sleep(TAP_GAP_MS);
      this.type(bytes);
      // Bytes that follow an Esc at once would be read as one sequence with it.
      await sleep(key === "escape" ? 150 : 10);
    }
  }

  /** Holds a key down as a keyboard does: one press, a pause, then quick repeats. */
  async hold(key: Key, repeats: number, firstRepeatMs = 400) {
    await this.press(key);
    await sleep(firstRepeatMs);
    for (let sent = 0; sent < repeats; sent++) {
      this.type(bytesOf(key));
      await sleep(30);
    }
  }

  /** Enters a prompt or a command. It goes in as a paste, so that no popup opens and takes the Enter. */
  async submit(text: string) {
    this.paste(text);
    // pi 0.73 drops the second of two prompts that it reads at once. A dialog or a long paste shows no echo.
    const isEchoed = () => this.exit || this.editor().typed.includes(text.slice(0, 12).trim());
    for (const deadline = Date.now() + ECHO_WAIT_MS; !isEchoed() && Date.now() < deadline; ) await sleep(5);
    await this.press("enter");
  }

  /** Submits a prompt and waits until the agent has finished with it. */
  turn(prompt: string) {
    return this.during("agent_end", () => this.submit(prompt));
  }

  /** Acts, then waits for one more of a pi event. `resources_discover` ends /reload, /new, /resume and /fork. */
  async during(event: "agent_end" | "resources_discover" | "session_compact" | "session_tree", act: () => unknown) {
    const before = this.count(event);
    await act();
    await this.until(() => this.count(event) > before, `pi's ${event} event`);
    await this.settle();
  }

  /** How often pi has fired one of the events that probe.ts watches. */
  count(event: string) {
    if (!existsSync(this.#eventsFile)) return 0;
    return readFileSync(this.#eventsFile, "utf8").split(`${event}\n`).length - 1;
  }

  until<T>(check: () => T | Promise<T>, what = String(check)) {
    const failure = (why) => `${why} waiting for ${what}. The screen:\n${this.text()}\n`;
    return until(
      async () => {
        const value = await check();
        if (!value && this.exit) throw new Error(failure(`pi exited with ${JSON.stringify(this.exit)} while`));
        return value;
      },
      () => failure("Timed out"),
    );
  }

  waitFor(pattern: Pattern) {
    return this.until(() => this.text()[typeof pattern === "string" ? "includes" : "match"](pattern), `${pattern}`);
  }

  /** A string must start the ghost, since a hint may follow it; "" waits until there is no ghost. */
  waitForGhost(pattern: Pattern = /./) {
    const matches = (ghost) =>
      typeof pattern === "string" ? (pattern ? ghost.startsWith(pattern) : !ghost) : pattern.test(ghost);
    return this.#waitForEditor((editor) => matches(editor.ghost), `the ghost "${pattern}"`);
  }

  waitForTyped(text: string) {
    return this.#waitForEditor((editor) => editor.typed === text.trimEnd(), `the draft "${text}"`);
  }

  /** Waits until the screen has been still for a moment, or for a second if it never is. */
  async settle(quietMs = 80) {
    const deadline = Date.now() + Math.max(1000, quietMs);
    let seen: number;
    do {
      seen = this.output.length;
      await sleep(quietMs);
    } while (seen !== this.output.length && Date.now() < deadline);
  }

  resize(cols: number, rows = this.screen.terminal.rows) {
    this.screen.terminal.resize(cols, rows);
    this.pty.resize(cols, rows);
  }

  /** Leaves as a user would, so that pi shuts its extensions down. */
  async quit() {
    await this.press("ctrl+e", "ctrl+u");
    await this.submit("/quit");
    return this.until(() => this.exit, "pi to exit");
  }

  async kill() {
    if (!this.exit) this.pty.kill(process.platform === "win32" ? undefined : "SIGKILL");
    await until(() => this.exit);
  }

  #waitForEditor(check, what: string) {
    return this.until(() => {
      const editor = this.screen.editor();
      return editor && check(editor) ? editor : undefined;
    }, what);
  }
}
