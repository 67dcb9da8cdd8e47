import { CustomEditor } from "@mariozechner/pi-coding-agent";
import { KeybindingsManager, setKeybindings, TUI_KEYBINDINGS } from "@mariozechner/pi-tui";
import { expect, onTestFinished, vi } from "vitest";
import { Typist } from "../../src/completion/typist/typist.ts";
import { configSchema } from "../../src/config/schema.ts";
import { handle } from "../../src/events.ts";
import { Ghosts } from "../../src/ghost/index.ts";
import { GhostLayer } from "../../src/pi/editor/ghost-layer.ts";
import { propose } from "../../src/proposal.ts";
import { check } from "../../src/safety/checked.ts";
import { plainText } from "../../src/safety/text.ts";
import { Scheduler } from "../../src/store/scheduler.ts";

export const [RIGHT, END, HOME, WORD, DOWN, ESC, UNDO] = [
  "\x1b[C",
  "\x1b[F",
  "\x1b[H",
  "\x1b[1;3C",
  "\x1b[B",
  "\x1b",
  "\x1f",
];

/**
 * pi's editor under the real ghost layer, on a fake clock. `complete` stands for local completion, and `words` are
 * the spellings that it knows. `counts` is what sessions remember.
 */
export function rig({
  complete = (_draft) => undefined,
  alternatives = (_draft) => [],
  words = [],
  config = {},
  bindings = {},
  counts = {},
  lastReply = "",
} = {}) {
  process.stdout.hasColors = () => true;
  vi.stubEnv("TERM", "xterm-256color");
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const keybindings = new KeybindingsManager(TUI_KEYBINDINGS, bindings);
  setKeybindings(keybindings);
  const tui = { terminal: { rows: 40 }, requestRender() {} };
  const editor = new CustomEditor(tui, { borderColor: (text) => text }, keybindings);
  const [sent, events, openHistory] = [[], [], vi.fn()];
  Object.assign(editor, { focused: true, onSubmit: (text) => sent.push(text) });

  const current = configSchema.parse(config);
  const turn = { run: "", candidates: [], heldBack: [], dismissed: false };
  const IDLE = { status: "idle", draft: "", candidates: [] };
  const asks = {
    view: IDLE,
    request: vi.fn((draft) => (asks.view = { status: "waiting", draft, candidates: [] })),
    paused: vi.fn(),
    accepted: vi.fn(),
  };
  const suggestion = {
    proposals: () => [
      ...(asks.view.status === "ready" ? asks.view.candidates : []).map((each) => propose(each, "asked", "model")),
      ...[...turn.candidates, ...turn.heldBack.map((each) => ({ ...each, isUnlikely: true }))].map((each) => ({
        ...propose(each, "suggestion", "model"),
        isDismissed: turn.dismissed,
      })),
    ],
    asked: () => asks.view,
    on: handle({
      ask_pressed: ({ draft }) => asks.request(draft),
      typing_paused: ({ draft }) => asks.paused(draft),
      ghost_accepted: ({ ghost }) => ghost.source === "asked" && asks.accepted(),
      draft_changed() {
        if (asks.view.note) asks.view = IDLE;
      },
      more_requested() {
        turn.dismissed = false;
      },
      ghost_dismissed({ ghost }) {
        asks.view = IDLE;
        turn.dismissed ||= ghost !== undefined;
      },
    }),
  };
  const spelling = (text) => words.find((word) => text.toLowerCase().endsWith(word.toLowerCase()));
  const defect = (error) => expect.unreachable(error);
  const typist = new Typist();
  const context = {
    host: {
      cwd: ".",
      hasEditor: true,
      branch: () => ({ messages: [] }),
      publish() {},
      repaint() {},
      hasOtherSuggester: () => false,
    },
    project: {
      forgotten: { isIn: () => false, check: (text, options) => check(text, { mask: (same) => same }, options) },
    },
    settings: {
      current: () => current,
      entry: () => ({ origin: config.suggestion?.ghostAcceptKeys ? "user" : "default" }),
      remembered: { count: (name) => counts[name] ?? 0, increment: (name) => (counts[name] = (counts[name] ?? 0) + 1) },
    },
    journal: { defect, ledger: () => ({ offers: [] }) },
    tasks: new Scheduler(defect),
    emit(event) {
      events.push(event);
      typist.take(event, 0);
      for (const feature of [suggestion, ghosts]) feature.on(event);
    },
  };
  const proposals = (draft, { isList = false } = {}) =>
    (isList ? alternatives(draft) : [draft + (complete(draft) ?? "")]).map((prompt) => ({
      prompt,
      source: "local",
      author: draft.startsWith("!") ? "user" : "predictor",
    }));
  const ghosts = new Ghosts(context, {
    suggestion,
    completion: { proposals, spelling, lastReply, wasTyped: () => false, pathsNamed: () => [] },
  });
  const layer = new GhostLayer({
    ...context,
    ghosts,
    completion: { typist },
    history: { prompts: [] },
    tint: (_colour, text) => text,
    openHistory,
  });
  const frame = () => plainText(layer.render(editor, editor.render(100), { width: 100, height: 40 })[1]).trimEnd();
  const screen = ({ width = 100, height = 40 } = {}) =>
    layer.render(editor, editor.render(width), { width, height }).map((row) => plainText(row).trimEnd());
  const burst = (...keys) => {
    layer.startRead(keys.join(""));
    for (const key of keys) layer.handleInput(editor, key, (data) => editor.handleInput(data));
  };
  /** Each key comes `gapMs` after the one before, and is followed by a frame. */
  const every = (gapMs, keys) => {
    for (const key of keys) {
      vi.advanceTimersByTime(gapMs);
      burst(key);
      frame();
    }
  };
  const candidatesOf = (texts) => texts.map((text) => ({ text, kind: "prediction", risk: "ordinary" }));
  return {
    ...{ editor, layer, sent, events, asks, openHistory, frame, burst, every },
    screen,
    list: (size) => screen(size).slice(screen(size).findLastIndex((row) => row.startsWith("─")) + 1),
    draft: () => editor.getText(),
    type: (text) => every(150, text),
    tap: (...keys) => every(150, keys),
    hold(key, firstRepeatMs = 500, repeatMs = 33) {
      every(2000, [key]);
      every(firstRepeatMs, [key]);
      every(repeatMs, Array(60).fill(key));
    },
    offer(texts, heldBack = []) {
      // The last turn's offer went when the agent began.
      [turn.candidates, turn.heldBack] = [[], []];
      frame();
      const run = [...texts, ...heldBack].join();
      Object.assign(turn, { run, candidates: candidatesOf(texts), heldBack: candidatesOf(heldBack), dismissed: false });
      context.emit({ type: "turn_ended" });
      return frame();
    },
    answer(status, texts = [], note = undefined) {
      asks.view = { ...asks.view, status, note, candidates: candidatesOf(texts) };
      return frame();
    },
  };
}
