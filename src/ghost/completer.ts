import { dirname, join, resolve, sep } from "node:path";
import { Predictor } from "../complete/predictor.ts";
import type { TurnContext } from "../complete/turn-context.ts";
import type { Habits } from "../history/habits.ts";
import { readHistory } from "../history/history.ts";
import { type PastPrompt, pastPrompt } from "../history/learnable.ts";
import { templateSignatures } from "../history/templates.ts";
import { createPace, type Pace, waitAtMost } from "../store/async.ts";
import { openProject, type Project } from "../store/project.ts";

export { turnContextOf } from "../complete/turn-context.ts";

const STOP_WAIT_MS = 500;

export interface Completer {
  /** Reads the history in the background. Never rejects. */
  load(): Promise<void>;
  /** Call after each turn, resume and branch change. Drops the candidates. */
  setTurn(context: TurnContext): void;
  /** The model's candidates, as evidence. */
  setCandidates(texts: string[]): void;
  /** A prompt just sent. */
  learn(prompt: string): void;
  /** The ghost after the draft; none after an empty one. The same draft gets the same answer. */
  complete(draft: string): string | undefined;
  /** From this project's prompts only, so fit to send to a provider. */
  habits(reply: string): Habits;
  /** Waits only briefly for a load, which may be stuck on a dead mount. */
  stop(): Promise<void>;
}

export interface CompleterDeps {
  project: Project;
  /** pi's sessions root, which has a folder for each project. */
  sessionsDir: string;
  currentSessionFile: string | undefined;
  scope(): "all" | "project";
  defect(error: unknown): void;
}

type Scope = ReturnType<CompleterDeps["scope"]>;

/** Works at once from the conversation alone, and better when `load` has finished. No method throws. */
export function createCompleter(deps: CompleterDeps): Completer {
  const { project } = deps;
  const isOwn = ownershipTest(project);
  const sent: PastPrompt[] = [];
  let turn: TurnContext = { reply: "", files: [], prompts: [] };
  let candidates: string[] = [];
  let templates: string[] = [];
  let loading: { scope: Scope; controller: AbortController; done: Promise<void> } | undefined;
  let isStopped = false;
  let predictor = newPredictor();

  function newPredictor(): Predictor {
    const fresh = new Predictor();
    fresh.project = project.root;
    return fresh;
  }

  function wasTyped(prompt: string): boolean {
    return !templates.some((signature) => prompt.includes(signature));
  }

  function showTurn(): void {
    predictor.setTurn({ ...turn, prompts: turn.prompts.filter(wasTyped) });
    predictor.setCandidates(candidates);
  }

  /** Puts a predictor to use, after telling it what has happened here. `onDisk` is what it has read of this session. */
  function adopt(next: Predictor, onDisk: string[]): void {
    const lately = onDisk.slice(-sent.length);
    for (const prompt of sent) {
      const at = lately.indexOf(prompt.text);
      if (at >= 0) lately.splice(at, 1);
      else if (wasTyped(prompt.text)) next.learn(prompt, project.root);
    }
    predictor = next;
    showTurn();
  }

  async function build(scope: Scope, pace: Pace): Promise<void> {
    while (predictor.warmUp()) await pace();
    const { sessionsDir, currentSessionFile } = deps;
    const wanted = (cwd: string): boolean => scope === "all" || isOwn(cwd);
    const history = await readHistory({
      sessionsDir,
      currentSessionFile,
      store: project.userFolder,
      wanted,
      isOwn,
      pace,
    });
    const cwds = new Set([project.cwd]);
    for (const { cwd } of history) cwds.add(cwd);
    templates = await templateSignatures([
      join(dirname(sessionsDir), "prompts"),
      ...[...cwds].map((cwd) => join(cwd, ".pi", "prompts")),
    ]);
    const next = newPredictor();
    while (next.warmUp()) await pace();
    const current = currentSessionFile && resolve(currentSessionFile);
    const onDisk: string[] = [];
    for (const { prompt, cwd, file } of history) {
      if (wasTyped(prompt.text)) next.learn(prompt, isOwn(cwd) ? project.root : "");
      if (file === current) onDisk.push(prompt.text);
      await pace();
    }
    await pace();
    adopt(next, onDisk);
  }

  function load(): Promise<void> {
    const scope = deps.scope();
    if (isStopped || loading?.scope === scope) return loading?.done ?? Promise.resolve();
    if (loading) {
      // A narrower scope holds from this keystroke on, not from the end of the new load.
      loading.controller.abort();
      adopt(newPredictor(), []);
    }
    const controller = new AbortController();
    const done = (loading?.done ?? Promise.resolve())
      .then(() => build(scope, createPace(controller.signal)))
      .catch((error: unknown) => {
        if (!controller.signal.aborted) deps.defect(error);
      });
    loading = { scope, controller, done };
    return done;
  }

  function safely<Value>(work: () => Value): Value | undefined {
    try {
      return work();
    } catch (error) {
      deps.defect(error);
      return undefined;
    }
  }

  return {
    load: async () => safely(load),
    setTurn: (context) =>
      safely(() => {
        [turn, candidates] = [context, []];
        showTurn();
      }),
    setCandidates: (texts) =>
      safely(() => {
        candidates = texts;
        predictor.setCandidates(texts);
      }),
    learn: (text) =>
      safely(() => {
        const prompt = pastPrompt(text, turn.reply, Date.now());
        if (!prompt.text) return;
        sent.push(prompt);
        if (wasTyped(prompt.text)) predictor.learn(prompt, project.root);
      }),
    complete: (draft) =>
      safely(() => {
        if (loading) void load();
        return predictor.complete(draft);
      }),
    habits: (reply) => safely(() => predictor.habits(reply)) ?? { repeated: [], afterSimilar: [] },
    stop: async () => {
      isStopped = true;
      loading?.controller.abort();
      await waitAtMost(STOP_WAIT_MS, loading?.done);
    },
  };
}

/** Whether a session started in a folder belongs to the project. A repository nested in it is another project. */
function ownershipTest({ cwd: start, root, isRepository }: Project): (cwd: string) => boolean {
  const answers = new Map([start, root].map((cwd) => [cwd, true]));
  return (cwd) => {
    const answer = answers.get(cwd) ?? (isRepository && cwd.startsWith(root + sep) && openProject(cwd).root === root);
    answers.set(cwd, answer);
    return answer;
  };
}
