import type { Theme } from "@mariozechner/pi-coding-agent";
import { type Component, Input, type KeyId, matchesKey, visibleWidth, wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { KeyRepeat } from "../ghost/key-repeat.ts";
import { forget } from "../history/erase.ts";
import type { LearnedPrompt } from "../history/past-sessions.ts";
import { localTime } from "../insight/view.ts";
import { count, counted } from "../safety/format.ts";
import { messageOf, oneLine } from "../safety/text.ts";
import { createPause, type Pause } from "../store/async.ts";
import { searchable, spellings } from "../store/searchable.ts";
import type { Command } from "./command.ts";
import { STILL_IN_SESSION_FILES } from "./forget.ts";
import { matchingLine } from "./history-line.ts";
import { openScreen } from "./screen.ts";
import { actionOf, footerOf, freeKeys, hint, keysOf } from "./screen-keys.ts";

const MAX_ROWS = 10;
/** The rows that the frame, the query, the footer and pi take. */
const OTHER_ROWS = 12;
const MAX_QUERY_CHARS = 100;
const MIN_WIDTH_FOR_DATES = 50;

export const historyCommand: Command = {
  name: "history",
  usage: "[words]",
  summary: "Search the learned prompts, to use one again or to forget it",
  async run({ args, session, ctx, notify }) {
    const { enabled, completion } = session.settings.current();
    if (!enabled || !completion.enabled)
      return notify("Completion is off, so no prompts are loaded. /suggester forget <text> still works.");
    // `ctx.ui` throws once pi has moved on to another session, which in a key's handler would end pi.
    const { ui } = ctx;
    const draft = ui.getEditorText();
    // As in a shell, what is typed starts the search. A longer draft is work that must not be replaced.
    const isQuery = !args && draft.length <= MAX_QUERY_CHARS && !draft.includes("\n");
    const forgetPrompt = (text: string): void =>
      void forget(session.project, "prompt", text, [text]).catch((error: unknown) =>
        notify(`That prompt is not fully forgotten: ${messageOf(error)}`, "warning"),
      );
    await openScreen<void>(ctx, "Prompt history", (tui, theme, close) => {
      // Not after the `await`: a second Enter in the same burst would send the search words.
      const done = (picked: string | undefined): void => {
        close();
        if (picked !== undefined) ui.setEditorText(isQuery || !draft ? picked : `${draft}\n${picked}`);
      };
      const height = (): number => Math.max(1, Math.min(MAX_ROWS, tui.terminal.rows - OTHER_ROWS));
      const canWiden = completion.scope === "all";
      const screen = new HistoryScreen({
        query: isQuery ? draft : args,
        canWiden,
        historyKey: completion.historyKey === "off" ? "ctrl+r" : completion.historyKey,
        theme,
        height,
        forget: forgetPrompt,
        done,
      });
      void session.tasks.run(async () => {
        await session.history.load();
        screen.setPrompts(await rowsOf(session.history.prompts, createPause(session.tasks.signal)));
        tui.requestRender();
      });
      return screen;
    });
  },
};

interface ScreenOptions {
  query: string;
  /** Whether other projects' prompts are loaded. */
  canWiden: boolean;
  /** As in a shell, it goes on to the next match. */
  historyKey: KeyId;
  theme: Theme;
  height(): number;
  forget(text: string): void;
  done(picked: string | undefined): void;
}

interface Row {
  text: string;
  time: number;
  isOwn: boolean;
  /** The first tells one prompt from another. */
  spellings: string[];
}

/** Newest first. Folding a long history that is not ASCII takes half a second, so it pauses. */
async function rowsOf(prompts: readonly LearnedPrompt[], pause: Pause): Promise<Row[]> {
  const rows: Row[] = [];
  for (const { text, time, isOwn } of prompts.toReversed()) {
    rows.push({ text, time, isOwn, spellings: spellings(text) });
    await pause();
  }
  return rows;
}

class HistoryScreen implements Component {
  private readonly options: ScreenOptions;
  private readonly input = new Input();
  private readonly repeat = new KeyRepeat();
  private readonly forgetKeys = freeKeys("ctrl+x", "alt+x").slice(0, 1);
  private readonly scopeKeys = freeKeys("ctrl+s", "alt+s").slice(0, 1);
  /** Of all projects, newest first. Undefined until the history is read. */
  private prompts: Row[] | undefined;
  private isWidened = false;
  /** Those in scope, each text once. */
  private rows: Row[] = [];
  private matches: Row[] = [];
  private words: string[] = [];
  private selected = 0;
  private message = "";

  constructor(options: ScreenOptions) {
    this.options = options;
    this.input.focused = true;
    // Unlike setValue, this leaves the cursor at the end.
    if (options.query) this.input.handleInput(oneLine(options.query));
  }

  setPrompts(prompts: Row[]): void {
    this.prompts = prompts;
    this.showScope(this.isWidened);
  }

  render(width: number): string[] {
    const { theme, height } = this.options;
    const top = Math.max(0, this.selected - height() + 1);
    const rows = this.matches
      .slice(top, top + height())
      .map((row, at) => this.line(row, top + at === this.selected, width));
    const footer = [this.message, this.status(), this.scope()]
      .filter(Boolean)
      .flatMap((text) => wrapTextWithAnsi(text, width));
    return [...this.input.render(width), ...rows, ...footer.map((line) => theme.fg("muted", line))];
  }

  handleInput(data: string): void {
    const action = actionOf(data);
    const pressed = (...keys: KeyId[]): boolean => !action && keys.some((key) => matchesKey(data, key));
    const row = this.matches[this.selected];
    const page = this.options.height();
    this.repeat.press(data, performance.now());
    // A held key must not forget prompt after prompt.
    if (this.repeat.count > 0 && pressed(...this.forgetKeys)) return;
    this.message = "";
    if (action === "cancel") this.options.done(undefined);
    else if (action === "confirm" || pressed("tab")) row && this.options.done(row.text);
    else if (pressed(...this.forgetKeys)) row && this.forget(row);
    else if (pressed(...this.scopeKeys)) this.showScope(this.options.canWiden && !this.isWidened);
    else if (action === "down" || pressed("ctrl+n", this.options.historyKey)) this.move(1);
    else if (action === "up" || pressed("ctrl+p")) this.move(-1);
    else if (action) this.move(action === "pageDown" ? page : -page);
    else {
      const before = this.input.getValue();
      this.input.handleInput(data);
      if (this.input.getValue() !== before) this.search();
    }
  }

  invalidate(): void {
    this.input.invalidate();
  }

  private showScope(isWidened: boolean): void {
    const rows = new Map<unknown, Row>();
    for (const row of this.prompts ?? []) {
      if ((isWidened || row.isOwn) && !rows.has(row.spellings[0])) rows.set(row.spellings[0], row);
    }
    [this.isWidened, this.rows] = [isWidened, [...rows.values()]];
    this.search();
  }

  /** Every word of the query must occur, in any order. */
  private search(): void {
    this.words = searchable(this.input.getValue()).split(" ").filter(Boolean);
    this.matches = this.rows.filter((row) =>
      this.words.every((word) => row.spellings.some((line) => line.includes(word))),
    );
    this.selected = 0;
  }

  private move(by: number): void {
    this.selected = Math.max(0, Math.min(this.selected + by, this.matches.length - 1));
  }

  private forget(row: Row): void {
    this.options.forget(row.text);
    this.prompts = this.prompts?.filter((each) => each.spellings[0] !== row.spellings[0]);
    this.rows = this.rows.filter((each) => each !== row);
    this.matches = this.matches.filter((each) => each !== row);
    this.move(0);
    this.message = `Forgotten. ${STILL_IN_SESSION_FILES}`;
  }

  private line({ text, time }: Row, isSelected: boolean, width: number): string {
    const { theme } = this.options;
    const date = time > 0 && width >= MIN_WIDTH_FOR_DATES ? `  ${localTime(time).day}` : "";
    const room = Math.max(1, width - date.length);
    const mark = (part: string): string => theme.bold(theme.underline(part));
    const line = `${isSelected ? "→" : " "} ${matchingLine(text, this.words, room - 2, mark)}`;
    return (
      (isSelected ? theme.fg("accent", line) : line) +
      " ".repeat(Math.max(0, room - visibleWidth(line))) +
      theme.fg("dim", date)
    );
  }

  private scope(): string {
    if (this.isWidened) return footerOf("All projects", hint(this.scopeKeys, "shows this project"));
    return footerOf("This project", this.options.canWiden ? hint(this.scopeKeys, "shows all projects") : "");
  }

  private status(): string {
    const closes = hint(keysOf("cancel"), "closes");
    if (!this.prompts) return `Reading the history… ${closes}`;
    if (this.rows.length === 0) return `No prompts have been learned. ${closes}`;
    if (this.matches.length === 0) return footerOf(`No match in ${counted(this.rows.length, "prompt")}`, closes);
    const edits = hint([...keysOf("confirm"), ...freeKeys("tab")], "edits");
    const place = `${this.selected + 1} of ${count(this.matches.length)}`;
    return footerOf(place, edits, hint(this.forgetKeys, "forgets"), closes);
  }
}
