import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { configSchema } from "../../src/config/schema.ts";
import { Seeding } from "../../src/seed/index.ts";
import { openProject } from "../../src/store/project.ts";
import { memoryRecorder } from "../machines/model.ts";
import { until } from "../support/wait.ts";
import { MODEL, README, reply, submit } from "./samples.ts";

const GIT_CONFIG = ["user.name=T", "user.email=t@example.com", "maintenance.auto=false", "core.fsync=none"];

/** A real git repository in a folder of its own, with the files committed. */
export function repository(files = { "README.md": README }, { git = true } = {}) {
  const outside = realpathSync(mkdtempSync(join(tmpdir(), "seeder-")));
  onTestFinished(() => rmSync(outside, { recursive: true, force: true, maxRetries: 5 }));
  const root = join(outside, "project");
  const repo = {
    outside,
    root,
    path: (name) => join(root, name),
    read: (name) => readFileSync(join(root, name), "utf8"),
    seed: () => JSON.parse(repo.read(".pi/suggester/seed.json")),
    write(name, content) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      const isRaw = typeof content === "string" || Buffer.isBuffer(content);
      writeFileSync(join(root, name), isRaw ? content : JSON.stringify(content));
    },
    append: (name, text) => repo.write(name, repo.read(name) + text),
    /** Writes a file, and has git track it. */
    add(name, content) {
      repo.write(name, content);
      repo.git("add", "--force", name);
    },
    git: (...args) =>
      execFileSync("git", [...GIT_CONFIG.flatMap((setting) => ["-c", setting]), ...args], {
        cwd: root,
        encoding: "utf8",
        stdio: "pipe",
      }).trim(),
    commit() {
      repo.git("add", "--all", "--force");
      repo.git("commit", "--allow-empty", "-m", "Work");
      return repo.git("rev-parse", "HEAD");
    },
  };
  mkdirSync(root);
  for (const [name, content] of Object.entries(files)) repo.write(name, content);
  if (git) repo.git("init", "--template=");
  if (git) repo.commit();
  return repo;
}

/**
 * The real seeding over a repository, with a scripted model. A reply in `script` is a list of tool calls, a text,
 * a failure, or a function that gives one. With the script empty, the model submits a seed.
 */
export function seeder(
  repo,
  {
    config = {},
    cwd = repo.root,
    home = undefined,
    project = undefined,
    saved = {},
    hasSession = true,
    hasTools = true,
    mayMask = false,
  } = {},
) {
  const recorder = memoryRecorder(saved);
  // Each distinct storage error once, as the session shows them.
  const storageErrors = [];
  const s = {
    recorder,
    storageErrors,
    saved,
    script: [],
    requests: [],
    notices: [],
    blockedBy: undefined,
    model: MODEL,
    // No cool-down, unless the test sets one.
    config: configSchema.parse({ ...config, reseed: { cooldownMinutes: 0, ...config.reseed } }),
    notes: (topic) => recorder.notes.filter((note) => note.topic === topic).map((note) => note.data),
    outcomes: () => s.notes("run").map((run) => run.outcome),
    path: () => recorder.transitions.map(({ event, to }) => `${event.type} ${to}`),
    /** The tool results in the last request. */
    results: () =>
      s.requests
        .at(-1)
        .context.messages.filter((message) => message.role === "toolResult")
        .map((message) => message.content[0].text),
    task: () => s.requests.at(-1).context.messages[0].content,
    /** Completes a turn, and waits for its check only. */
    async check() {
      s.seeding.turnCompleted();
      await s.seeding.current();
    },
    // Not `until`, whose deadline a test that moves the clock would pass.
    async idle() {
      while (saved.reseed?.state.startsWith("busy")) await sleep(5);
    },
    async turn() {
      await s.check();
      await s.idle();
    },
    async request() {
      await s.seeding.current();
      s.seeding.request();
      await s.idle();
    },
    /** Makes the next reply wait. `asked` resolves once it is wanted. */
    hold(answer = [submit()]) {
      const held = { signal: undefined, release: undefined, asked: () => until(() => held.release) };
      s.script.push(
        ({ signal }) =>
          new Promise((resolve) => {
            held.signal = signal;
            held.release = () => resolve(answer);
            signal.addEventListener("abort", () => resolve({ failure: "aborted" }));
          }),
      );
      return held;
    },
    seeding: undefined,
  };
  const context = {
    project:
      project ??
      openProject(cwd, { home, onError: (error) => storageErrors.includes(error) || storageErrors.push(error) }),
    journal: recorder,
    settings: { current: () => s.config },
    host: {
      sessionFile: hasSession ? "session.jsonl" : undefined,
      hasActiveTools: () => hasTools,
      notify: (message) => s.notices.push(message),
    },
  };
  const gateway = {
    access: () => (s.blockedBy ? { blockedBy: s.blockedBy } : { model: s.model, thinking: undefined }),
    callFor: () => async (request) => {
      s.requests.push(request);
      const next = s.script.shift() ?? [submit()];
      return reply(typeof next === "function" ? await next(request) : next);
    },
  };
  s.seeding = new Seeding(context, { gateway, masking: { isPossible: () => mayMask } }, [1, 2, 3]);
  onTestFinished(() => s.seeding.stop());
  return s;
}
