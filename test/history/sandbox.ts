import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { openProject } from "../../src/store/project.ts";
import { historyAndCompletion } from "../support/features.ts";
import { sessionFile } from "../support/session-file.ts";

const MODEL = { api: "openai-completions", provider: "local", id: "m" };

export const golden = (name) => readFileSync(new URL(`../../fixtures/formats/${name}`, import.meta.url), "utf8");

/** Whether the completer finishes a prompt from its last three letters. */
export const knows = (completer, prompt) =>
  completer.complete(prompt.slice(0, -3))?.startsWith(prompt.slice(-3)) ?? false;

export const learned = async (completer) => (await completer.prompts()).map(({ text }) => text);

/** All that the files in a folder hold. */
export function textBelow(folder, except = /^$/) {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  const files = entries.filter((entry) => entry.isFile() && !except.test(entry.name));
  return files.map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8")).join("");
}

/** A temporary home with a git project and pi's sessions folder. */
export function sandbox() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "history-")));
  const [root, sessionsDir] = [join(home, "project"), join(home, ".pi", "agent", "sessions")];
  mkdirSync(join(root, ".git"), { recursive: true });
  const [errors, defects, completers] = [[], [], []];
  const project = openProject(root, { home, onError: (problem) => errors.push(problem) });
  onTestFinished(async () => {
    await Promise.all(completers.map((completer) => completer.stop()));
    await rm(home, { recursive: true, force: true, maxRetries: 5 });
    if (defects.length > 0) throw defects[0];
  });
  let at = Date.UTC(2026, 0, 1);
  const write = (path, text) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  };
  /** Exchanges are `[prompt, answer]`, a bare prompt, or a message. Each session is later than the one before. */
  const session = (name, exchanges, cwd = root) => {
    const items = exchanges.map((item) => (typeof item === "string" ? [item, "Done."] : item));
    const text = sessionFile(items, { cwd, model: MODEL, at }).replace(
      /"timestamp":"[^"]+"/g,
      () => `"timestamp":"${new Date(++at).toISOString()}"`,
    );
    return write(join(sessionsDir, name), text);
  };
  const completer = (deps = {}) => {
    const defect = (error) => defects.push(error);
    const present = join(sessionsDir, "p", "present.jsonl");
    const config = () => ({ scope: "all", importFrom: [] });
    completers.push(
      historyAndCompletion({
        project,
        sessionsDir,
        sessionFile: present,
        config,
        launch: { argv: [], env: {} },
        defect,
        ...deps,
      }),
    );
    return completers.at(-1);
  };
  const loaded = async (deps) => {
    const made = completer(deps);
    await made.load();
    return made;
  };
  /** All that is in the user's folder and the project's. */
  const stored = () => textBelow(project.userFolder.path()) + textBelow(project.folder.path());
  return { stored, home, root, sessionsDir, project, errors, write, session, completer, loaded };
}
