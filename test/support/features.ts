import { Completion } from "../../src/completion/index.ts";
import { DEFAULT_CONFIG } from "../../src/config/schema.ts";
import { History } from "../../src/history/index.ts";
import { Scheduler } from "../../src/store/scheduler.ts";

/** The history and completion features, wired as in a session, whose start-up tasks run only when a test asks. */
export function historyAndCompletion({ project, config, defect, ...host }) {
  const tasks = new Scheduler(defect);
  const waiting = [];
  tasks.soon = (...added) => waiting.push(...added);
  let messages = [];
  const emit = (event) => {
    for (const feature of [history, completion]) feature.on(event);
  };
  const context = {
    host: {
      ...host,
      branch: () => ({ messages }),
      provider: () => "local",
      repaint() {},
      notify() {},
      watchProblem() {},
      possibleMaskers: () => [],
      possibleRewriters: () => [],
    },
    project,
    settings: { current: () => ({ ...DEFAULT_CONFIG, completion: { ...DEFAULT_CONFIG.completion, ...config() } }) },
    tasks,
    emit,
  };
  const history = new History(context);
  const completion = new Completion(context, history);
  const reader = (provider) => ({ provider, hasWord: completion.completer.audience().hasWord });
  const load = async () => {
    await history.load();
    await completion.learning;
  };
  return {
    ...{ project, history, emit, load },
    cleanUp: () => history.past.cleanUp(() => undefined),
    complete: (draft) => completion.proposals(draft)[0]?.prompt.slice(draft.length),
    habits: (reply, provider) => history.habits(reply, reader(provider)),
    quotable: (text) => history.quotable(text, reader("local")),
    lastSession: (provider) => history.lastSession(reader(provider)),
    prompts: () => load().then(() => history.prompts),
    setTurn(branch) {
      messages = branch;
      emit({ type: "branch_changed" });
    },
    async learn(content, timestamp = Date.now()) {
      waiting.length = 0;
      emit({ type: "prompt_sent", message: { role: "user", content, timestamp }, isTyped: true, isOff: false });
      for (const task of waiting.splice(0)) await task();
    },
    stop() {
      tasks.stop();
      return Promise.all([completion.stop(), history.stop()]);
    },
  };
}
