import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isContextOverflow } from "@mariozechner/pi-ai";
import { Editor } from "@mariozechner/pi-tui";
import { branchOf } from "../../src/conversation/digest.ts";
import { GhostLayer } from "../../src/pi/editor/ghost-layer.ts";
import { hookPrompts, marker } from "../../src/pi/prompts.ts";
import { plainText } from "../../src/safety/text.ts";
import { openSession } from "../../src/session/session.ts";

const COST = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const MODEL = {
  provider: "local",
  id: "m",
  api: "openai-completions",
  baseUrl: "",
  contextWindow: 200_000,
  cost: COST,
};
const USAGE = { calls: 1, input: 1200, output: 20, cacheRead: 0, cacheWrite: 0, cost: 0.0001 };

let clock = Date.UTC(2026, 0, 1);

export const tick = () => new Promise((resolve) => setImmediate(resolve));

/**
 * The production session, ghost layer and pi's editor, with pi's events played by hand. It reaches orders and
 * lengths that a real pi would take hours over; the end-to-end tests show that pi sends these events.
 */
export class Simulator {
  entries = new Map();
  leaf = undefined;
  /** Model calls not yet answered, each with the leaf that it was made for. */
  calls = [];
  notices = [];
  published = [];
  editor = this.newEditor();
  serial = 0;
  model = MODEL;
  session;
  #layer;
  #host;
  #file;
  #hooks = new Map();

  /** With `session`, it keeps a session file as pi does, and marks prompts in the home folder that HOME names. */
  constructor(root, { project = "project", session = undefined, launchSwitch = undefined } = {}) {
    for (const name of ["home/sessions", project]) mkdirSync(join(root, name), { recursive: true });
    const sessionFile = join(root, "home", "sessions", `${session ?? "simulated"}.jsonl`);
    this.#file = session && sessionFile;
    if (session && !existsSync(sessionFile))
      writeFileSync(sessionFile, `${JSON.stringify({ type: "session", id: session, cwd: join(root, project) })}\n`);
    for (const entry of session ? readFileSync(sessionFile, "utf8").trim().split("\n").slice(1).map(JSON.parse) : []) {
      this.entries.set(entry.id, entry);
      [this.leaf, this.serial] = [entry.id, this.serial + 1];
    }
    hookPrompts(
      { on: (name, hook) => this.#hooks.set(name, hook) },
      {
        isTerminal: () => true,
        isSuggesting: () => true,
        isOn: () => this.session.settings.current().enabled,
        whenSettled: (act) => act(this.session),
      },
    );
    this.#host = {
      cwd: join(root, project),
      home: join(root, "home"),
      sessionId: session ?? "simulated",
      sessionFile,
      sessionsDir: join(root, "home", "sessions"),
      markMasked: (at) =>
        marker({}, { sessionManager: { getSessionFile: () => this.#file } }, at)("withheld.ndjson", "masked"),
      launch: { argv: [], env: {} },
      launchSwitch,
      parentId: async () => undefined,
      hasEntry: (id) => this.entries.has(id),
      branch: () => this.branch(),
      conversation: () => ({
        model: MODEL,
        sessionId: "simulated",
        systemPrompt: "",
        tools: [],
        messages: this.branch().messages,
      }),
      models: () => ({ current: this.model, thinking: "off", available: () => [this.model], all: () => [MODEL] }),
      provider: () => this.model.provider,
      commands: () => [],
      toolNames: () => [],
      hasActiveTools: () => true,
      hasOtherSuggester: () => false,
      editorProblem: () => undefined,
      watchProblem: () => undefined,
      possibleMaskers: () => [],
      possibleRewriters: () => [],
      isOverflow: isContextOverflow,
      missingInsides: () => [],
      settle: async () => undefined,
      callModel: (request) => this.#call(request),
      notify: (message) => this.notices.push(message),
      hasEditor: true,
      listKey: () => "Down",
      publish: (offer) => this.published.push(offer),
      setStatus() {},
      repaint() {},
    };
  }

  newEditor() {
    const editor = new Editor({ terminal: { rows: 40 }, requestRender() {} }, { borderColor: (text) => text });
    editor.focused = true;
    return editor;
  }

  async open() {
    const session = await openSession(this.#host);
    this.session = session;
    await session.seed.loaded;
    this.#layer = new GhostLayer({ ...session, openHistory() {}, tint: (_colour, text) => text });
  }

  /** A cancelled call that is still unanswered ends with the session, as pi's would. */
  async close() {
    const stopped = this.session.stop();
    for (const call of this.calls.splice(0)) call.fail("aborted");
    await Promise.all([stopped, this.#hooks.get("session_shutdown")()]);
  }

  branch() {
    const path = [];
    for (let entry = this.entries.get(this.leaf); entry; entry = this.entries.get(entry.parentId)) path.push(entry);
    return branchOf(path.reverse());
  }

  prompt(text) {
    this.session.emit({ type: "prompt_entered", text });
    this.session.emit({ type: "agent_started" });
    const message = { role: "user", content: text, timestamp: ++clock };
    this.#hooks.get("input")({ text, source: "interactive" });
    this.#hooks.get("message_start")({ message }, { sessionManager: { getSessionFile: () => this.#file } });
    this.#append(message);
  }

  finish(text, stopReason = "stop") {
    const usage = { ...USAGE, cost: { total: 0.01 } };
    const message = {
      role: "assistant",
      provider: this.model.provider,
      model: "m",
      content: [{ type: "text", text }],
      stopReason,
      usage,
      timestamp: Date.now(),
    };
    const { messages } = this.branch();
    this.session.emit({ type: "context_sent", given: messages, sent: messages });
    this.session.emit({ type: "agent_replied", message });
    this.#append(message);
    this.session.emit({ type: "turn_ended" });
  }

  /** A `!` line, or with `isPrivate` a `!!` line. */
  shell(command, { exitCode = 0, output = "", isPrivate = false } = {}) {
    const sessionManager = {
      getSessionFile: () => this.#file,
      getLeafEntry: () => this.entries.get(this.leaf),
      getEntry: (id) => this.entries.get(id),
    };
    this.#hooks.get("user_bash")({ command }, { sessionManager });
    const run = { command, exitCode, output, excludeFromContext: isPrivate, timestamp: ++clock };
    this.#append({ role: "bashExecution", ...run });
    this.#hooks.get("before_agent_start")({}, { sessionManager });
  }

  /** True when the key reached pi's editor. */
  press(data) {
    let passedOn = false;
    this.#layer.handleInput(this.editor, data, () => {
      passedOn = true;
      this.editor.handleInput(data);
    });
    return passedOn;
  }

  /** Paints a frame, and returns the editor's rows as plain text. */
  frame(width = 80) {
    return this.#layer.render(this.editor, this.editor.render(width), { width, height: 40 }).map(plainText);
  }

  #append(message) {
    const id = (++this.serial).toString(16).padStart(8, "0");
    this.entries.set(id, { type: "message", id, parentId: this.leaf, message });
    if (this.#file) appendFileSync(this.#file, `${JSON.stringify(this.entries.get(id))}\n`);
    this.leaf = id;
  }

  /** It ignores the abort signal, so that replies can come late. */
  #call(request) {
    return new Promise((resolve) => {
      const message = (text) => ({ role: "assistant", content: [{ type: "text", text }], stopReason: "stop" });
      this.calls.push({
        leaf: this.leaf,
        request,
        reply: (text) => resolve({ ok: true, message: message(text), usage: USAGE }),
        fail: (failure) => resolve({ ok: false, failure, detail: failure, usage: { ...USAGE, cost: 0 } }),
      });
    });
  }
}
