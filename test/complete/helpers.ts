import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { Predictor } from "../../src/complete/predictor.ts";
import { createCompleter } from "../../src/ghost/completer.ts";
import { pastPrompt } from "../../src/history/learnable.ts";
import { openProject } from "../../src/store/project.ts";
import { sessionFile } from "../support/session-file.ts";

const MODEL = { api: "openai-completions", provider: "local", id: "m" };

export function predictorWith(history, turn = {}) {
  const predictor = new Predictor();
  for (const prompt of history) predictor.learn(pastPrompt(prompt, "", 0), "");
  predictor.setTurn({ reply: "", files: [], prompts: [], ...turn });
  return predictor;
}

/** Every ghost met while typing a text one character at a time. */
export function ghostsAlong(predictor, text) {
  const characters = [...text];
  return characters.map((_, length) => predictor.complete(characters.slice(0, length).join("")) ?? "");
}

/** A temporary home with a git project and pi's sessions folder. */
export function sandbox() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "complete-")));
  const [root, sessionsDir] = [join(home, "project"), join(home, ".pi", "agent", "sessions")];
  mkdirSync(join(root, ".git"), { recursive: true });
  const [faults, defects, completers] = [[], [], []];
  const project = openProject(root, { home, onFault: (problem) => faults.push(problem) });
  onTestFinished(async () => {
    await Promise.all(completers.map((completer) => completer.stop()));
    rmSync(home, { recursive: true, force: true });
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
    completers.push(createCompleter({ project, sessionsDir, scope: () => "all", defect, ...deps }));
    return completers.at(-1);
  };
  const loaded = async (deps) => {
    const made = completer(deps);
    await made.load();
    return made;
  };
  return { home, root, sessionsDir, project, faults, write, session, completer, loaded };
}
