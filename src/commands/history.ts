import type { Theme } from "@mariozechner/pi-coding-agent";
import { type Component, type KeyId, matchesKey, type TUI, visibleWidth, wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { distance } from "fastest-levenshtein";
import { WORD, wordsOf } from "../conversation/sent-context.ts";
import { KeyRepeat } from "../ghost/key-repeat.ts";
import { forget } from "../history/erase.ts";
import { count, counted, localTime } from "../safety/numbers.ts";
import { messageOf, oneLine } from "../safety/text.ts";
import { createPause } from "../store/async.ts";
import { searchable, spellings } from "../store/searchable.ts";
import type { Command, CommandCall } from "./command.ts";
import { inputWith } from "./config-picker.ts";
import { STILL_IN_SESSION_FILES } from "./forget.ts";
import { matchingLine } from "./history-line.ts";
import { openScreen } from "./screen.ts";
import { actionOf, footerOf, freeKeys, hint, keysOf } from "./screen-keys.ts";

const MAX_ROWS = 10;
/** The rows that the frame, the query, the footer and pi take. */
const OTHER_ROWS = 12;
const MAX_QUERY_CHARS = 100;
const MIN_WIDTH_FOR_DATES = 50;
/** A shorter word is one slip away from too many others. */
const MIN_FORGIVEN_CHARS = 3;

interface Row {
  text: string;
  time: number;
  isOwn: boolean;
  /** The first spelling tells one prompt from another. */
  spellings: string[];
}

export const historyCommand: Command = {
  name: "history",
  usage: "[words]",
  summary: "Search your past prompts, to use one again or to forget it",
  async run(call) {
    const { enabled, completion } = call.session.settings.current();
    if (!enabled || !completion.enabled)
      return call.notify("Completion is off, so no prompts are loaded. /suggester forget <text> still works.");
    // `ctx.ui` throws once pi has moved on to another session, which in a key's handler would end pi.
    const { ui } = call.ctx;
    const draft = ui.getEditorText();
    // As in a shell, what is typed starts the search. A longer draft is work that must not be replaced.
    const isQuery = !call.args && draft.length <= MAX_QUERY_CHARS && !draft.includes("\n");
    await openScreen<void>(call.ctx, "Prompt history", (tui, theme, close) =>
      // The draft is set here and not after the `await`, or a second Enter in the same burst would send the search words.
      historyScreen(call, isQuery ? draft : call.args, tui, theme, (picked) => {
        close();
        if (picked !== undefined) ui.setEditorText(isQuery || !draft ? picked : `${draft}\n${picked}`);
      }),
    );
  },
};

function historyScreen(
  { session, notify }: CommandCall,
  query: string,
  tui: TUI,
  theme: Theme,
  done: (picked?: string) => void,
): Component {
  const { scope, historyKey } = session.settings.current().completion;
  const forgetKeys = freeKeys("ctrl+x", "alt+x", "f8").slice(0, 1);
  const scopeKeys = scope === "all" ? freeKeys("ctrl+s", "alt+s", "f4").slice(0, 1) : [];
  const height = (): number => Math.max(1, Math.min(MAX_ROWS, tui.terminal.rows - OTHER_ROWS));
  const repeat = new KeyRepeat();
  const input = inputWith(oneLine(query));
  /** The prompts of all projects, newest first. Undefined until the history is read. */
  let prompts: Row[] | undefined;
  const vocabulary = new Set<string>();
  let found = search([], false, "", vocabulary);
  let isWidened = false;
  let selected = 0;
  let message = "";
  const select = (at: number): void => {
    selected = Math.max(0, Math.min(at, found.matches.length - 1));
  };
  const refresh = (at = 0): void => {
    found = search(prompts ?? [], isWidened, input.getValue(), vocabulary);
    select(at);
  };
  const forgetRow = ({ text, spellings: [id] }: Row): void => {
    forget(session.project, "prompt", text, [text]).catch((error: unknown) =>
      notify(`That prompt is not fully forgotten: ${messageOf(error)}`, "warning"),
    );
    prompts = prompts?.filter((each) => each.spellings[0] !== id);
    refresh(selected);
    message = `Forgotten. ${STILL_IN_SESSION_FILES}`;
  };
  const status = (): string => {
    if (!prompts) return "Reading the history…";
    if (found.total === 0) return "No prompts have been learned.";
    if (found.matches.length === 0) return `No match in ${counted(found.total, "prompt")}`;
    const picks = hint([...keysOf("confirm"), ...freeKeys("tab")], "picks");
    return footerOf(`${selected + 1} of ${count(found.matches.length)}`, picks, hint(forgetKeys, "forgets"));
  };
  void session.tasks.run(async () => {
    await session.history.load();
    // Folding a long history that is not ASCII takes half a second, so it pauses for the user's keys.
    const pause = createPause(session.tasks.signal);
    const rows: Row[] = [];
    for (const { text, time, isOwn } of session.history.prompts.toReversed()) {
      const row = { text, time, isOwn, spellings: spellings(text) };
      rows.push(row);
      for (const word of wordsOf(new Set(row.spellings))) vocabulary.add(word);
      await pause();
    }
    prompts = rows;
    refresh();
    tui.requestRender();
  });
  return {
    render(width) {
      const top = Math.max(0, selected - height() + 1);
      const rows = found.matches
        .slice(top, top + height())
        .map((row, at) => lineOf(row, found.words, top + at === selected, width, theme));
      const widens = hint(scopeKeys, isWidened ? "shows this project" : "shows all projects");
      const footer = [
        message,
        footerOf(status(), hint(keysOf("cancel"), "closes")),
        footerOf(isWidened ? "All projects" : "This project", widens),
      ];
      return [...input.render(width), ...rows, ...wrapTextWithAnsi(theme.fg("muted", footer.join("\n").trim()), width)];
    },
    handleInput(data) {
      const action = actionOf(data);
      const pressed = (...keys: KeyId[]): boolean => !action && keys.some((key) => matchesKey(data, key));
      const row = found.matches[selected];
      repeat.press(data, performance.now());
      // A held key must not forget prompt after prompt.
      if (repeat.count > 0 && pressed(...forgetKeys)) return;
      message = "";
      if (action === "cancel") done();
      else if (action === "confirm" || pressed("tab")) row && done(row.text);
      else if (pressed(...forgetKeys)) row && forgetRow(row);
      else if (action === "down" || pressed("ctrl+n", historyKey === "off" ? "ctrl+r" : historyKey))
        select(selected + 1);
      else if (action === "up" || pressed("ctrl+p")) select(selected - 1);
      else if (action) select(selected + (action === "pageDown" ? height() : -height()));
      else if (pressed(...scopeKeys)) {
        isWidened = !isWidened;
        refresh();
      } else {
        const before = input.getValue();
        input.handleInput(data);
        if (input.getValue() !== before) refresh();
      }
    },
    invalidate: () => input.invalidate(),
  };
}

/** Finds each prompt once that has every word of the query, in any order. `total` counts all that were searched. */
function search(
  prompts: Row[],
  isWidened: boolean,
  query: string,
  vocabulary: Set<string>,
): { words: string[]; matches: Row[]; total: number } {
  const rows = new Map<unknown, Row>();
  for (const row of prompts)
    if ((isWidened || row.isOwn) && !rows.has(row.spellings[0])) rows.set(row.spellings[0], row);
  const find = (wanted: string[][]): ReturnType<typeof search> => {
    const has = (row: Row, word: string): boolean => row.spellings.some((line) => line.includes(word));
    const matches = [...rows.values()].filter((row) => wanted.every((ways) => ways.some((word) => has(row, word))));
    return { words: wanted.flat(), matches, total: rows.size };
  };
  const typed = searchable(query);
  const exact = find(typed.split(" ").flatMap((word) => (word ? [[word]] : [])));
  const words = typed.match(WORD);
  return exact.matches.length > 0 || !words ? exact : find(words.map((word) => meantBy(word, vocabulary)));
}

/** The typed word, and the starts of known words that become it when a letter is dropped or two are swapped. */
function meantBy(typed: string, vocabulary: Set<string>): string[] {
  const meant = new Set([typed]);
  const lettersOf = (word: string): string => [...word].sort().join("");
  for (const word of typed.length < MIN_FORGIVEN_CHARS ? [] : vocabulary) {
    const [longer, asLong] = [word.slice(0, typed.length + 1), word.slice(0, typed.length)];
    if (longer.length > typed.length && distance(typed, longer) === 1 && asLong !== typed) meant.add(longer);
    else if (distance(typed, asLong) === 2 && lettersOf(asLong) === lettersOf(typed)) meant.add(asLong);
  }
  return [...meant];
}

function lineOf({ text, time }: Row, words: string[], isSelected: boolean, width: number, theme: Theme): string {
  const date = time > 0 && width >= MIN_WIDTH_FOR_DATES ? `  ${localTime(time).day}` : "";
  const room = Math.max(1, width - date.length);
  const line = matchingLine(text, words, room - 2, (part) => theme.bold(theme.underline(part)));
  const gap = " ".repeat(Math.max(0, room - 2 - visibleWidth(line)));
  return (isSelected ? theme.fg("accent", `→ ${line}`) : `  ${line}`) + gap + theme.fg("dim", date);
}
