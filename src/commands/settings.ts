import { type ExtensionContext, getSettingsListTheme, type Theme } from "@mariozechner/pi-coding-agent";
import {
  type Component,
  Input,
  type SettingItem,
  SettingsList,
  type TUI,
  wrapTextWithAnsi,
} from "@mariozechner/pi-tui";
import { useVariant } from "../config/edits.ts";
import type { Scope } from "../config/files.ts";
import { INSTRUCTION, isModelKey, KEYS, type Key, keyNamed, showValue } from "../config/keys.ts";
import { clip, messageOf, oneLine } from "../safety/text.ts";
import type { Session } from "../session/session.ts";
import type { Command } from "./command.ts";
import { brief, checkValue, clearValue, originOf, placeOf, saveValue } from "./config-change.ts";
import { choicesFor, picker } from "./config-picker.ts";
import { editInstruction } from "./instruction.ts";
import { switchOff, switchOn } from "./power.ts";
import { openScreen } from "./screen.ts";
import { setupCommand } from "./setup.ts";

/** The first page. The advanced page has every key, by its name. */
const COMMON: [label: string, key: string][] = [
  ["Suggester", "enabled"],
  ["Suggestion model", "inference.suggesterModel"],
  ["Dollars per session", "budget.sessionUsd"],
  ["Your instruction", INSTRUCTION],
  ["Read the project", "reseed.enabled"],
  ["Complete as I type", "completion.enabled"],
  ["Quieter or more eager", "completion.eagerness"],
  ["Finish my drafts", "suggestion.askWhileTyping"],
  ["Accept keys", "suggestion.ghostAcceptKeys"],
  ["Ghost labels", "suggestion.ghostLabels"],
];
const SCOPE_NAMES: Record<Scope, string> = { user: "all projects", project: "this project", variant: "the variant" };
const SCOPE_ROW = "Save changes for";
const VARIANT_ROW = "Active variant";
const SETUP_ROW = "Local model";
const ADVANCED_ROW = "Advanced";
const UNSET = "";
/** The columns that pi's list takes beside a label and a value. */
const LIST_MARGIN = 6;

/** What outlives the screen when it closes to make way for pi's editor. */
interface ScreenState {
  session: Session;
  ctx: ExtensionContext;
  isAdvanced: boolean;
  scope: Scope;
  outcome: { text: string; failed: boolean } | undefined;
  saving: Promise<void>;
}

/** A row of pi's list. It is refreshed for each frame, so that it shows what applies after a refused change too. */
interface Row extends SettingItem {
  refresh(): [value: string, description: string];
}

/** What to open in the screen's place. */
type Next = "instruction" | "setup";
type Close = (next?: Next) => void;

export const settingsCommand: Command = {
  name: "settings",
  usage: "",
  summary: "Change settings on a screen",
  async run(call) {
    const { session, ctx, notify } = call;
    const saving = Promise.resolve();
    const state: ScreenState = { session, ctx, isAdvanced: false, scope: "user", outcome: undefined, saving };
    for (;;) {
      const next = await openScreen<Next>(ctx, "Suggester settings", (tui, theme, done) =>
        screen(state, tui, theme, done),
      );
      if (next === "setup") return setupCommand.run(call);
      if (!next) break;
      state.outcome = { text: await editInstruction(session.settings, ctx, state.scope), failed: false };
    }
    await state.saving;
    if (state.outcome?.failed) notify(state.outcome.text, "warning");
  },
};

function screen(state: ScreenState, tui: TUI, theme: Theme, close: Close): Component {
  const onChange = (id: string, value: string): void => {
    if (id === ADVANCED_ROW) state.isAdvanced = true;
    else if (id === SETUP_ROW) close("setup");
    else if (id === SCOPE_ROW) state.scope = scopeNamed(value);
    else state.saving = save(state, id, value).then(() => tui.requestRender());
  };
  const height = Math.max(5, Math.min(14, tui.terminal.rows - 13));
  const pageOf = (rows: Row[], onCancel: () => void, enableSearch: boolean) => ({
    rows,
    list: new SettingsList(rows, height - (enableSearch ? 2 : 0), getSettingsListTheme(), onChange, onCancel, {
      enableSearch,
    }),
  });
  const commonRows = COMMON.map(([label, name]) => keyRow(label, keyNamed(name), state, theme, close));
  const allRows = KEYS.map((key) => keyRow(key.name.replace(/^suggestion\./, ""), key, state, theme, close));
  const leaveAdvanced = (): void => {
    state.isAdvanced = false;
  };
  const common = pageOf([...commonRows, ...links(state)], () => close(), false);
  const advanced = pageOf([scopeRow(state), variantRow(state, theme), ...allRows], leaveAdvanced, true);
  const page = () => (state.isAdvanced ? advanced : common);
  return {
    render(width) {
      const { rows, list } = page();
      const room = Math.max(5, width - Math.max(...rows.map(({ label }) => label.length)) - LIST_MARGIN);
      for (const row of rows) {
        const [value, description] = row.refresh();
        row.currentValue = row.values ? value : clip(value, room);
        row.description = description;
      }
      const { outcome } = state;
      const message = outcome && theme.fg(outcome.failed ? "warning" : "muted", oneLine(outcome.text));
      return [...list.render(width), ...(message ? wrapTextWithAnsi(message, width) : [])];
    },
    invalidate: () => page().list.invalidate(),
    handleInput: (data) => page().list.handleInput(data),
  };
}

async function save(state: ScreenState, id: string, value: string): Promise<void> {
  state.outcome = await change(state, id, value).then(
    (text) => ({ text, failed: false }),
    (error: unknown) => ({ text: messageOf(error), failed: true }),
  );
}

async function change({ session, ctx, scope }: ScreenState, id: string, value: string): Promise<string> {
  const { settings } = session;
  if (id === VARIANT_ROW) {
    await settings.editVariants((text) => useVariant(text, value));
    return `The active variant is ${settings.variantName()}.`;
  }
  if (id === "enabled") return value === "on" ? switchOn(session) : switchOff(settings);
  const key = keyNamed(id);
  const place = key.isUserOnly ? "user" : scope;
  if (value === UNSET) return clearValue(settings, place, key);
  return saveValue(settings, ctx, place, key, checkValue(key, value, ctx));
}

function rowNamed(label: string, fields: Pick<Row, "refresh" | "values" | "submenu">): Row {
  return { id: label, label, currentValue: "", ...fields };
}

function scopeRow(state: ScreenState): Row {
  return rowNamed(SCOPE_ROW, {
    values: Object.values(SCOPE_NAMES),
    refresh: () => [SCOPE_NAMES[state.scope], `Changes go to ${placeOf(state.session.settings, state.scope)}.`],
  });
}

function scopeNamed(name: string): Scope {
  return (Object.keys(SCOPE_NAMES) as Scope[]).find((scope) => SCOPE_NAMES[scope] === name) ?? "project";
}

/** The rows that end the first page. */
function links(state: ScreenState): Row[] {
  const link = (label: string, help: string): Row => rowNamed(label, { values: ["…"], refresh: () => ["…", help] });
  return [
    link(SETUP_ROW, "Opens /suggester setup, which adds or removes it."),
    scopeRow(state),
    link(ADVANCED_ROW, "Every setting, by its name in the config."),
  ];
}

function variantRow({ session: { settings } }: ScreenState, theme: Theme): Row {
  return rowNamed(VARIANT_ROW, {
    submenu(_shown, done) {
      const items = settings.variantNames().map((value) => ({ value, label: value }));
      return picker(items, settings.variantName(), theme, done);
    },
    refresh: () => [settings.variantName(), "A named set of values that overrides both config files."],
  });
}

function keyRow(label: string, key: Key, { session: { settings }, ctx }: ScreenState, theme: Theme, close: Close): Row {
  const refresh: Row["refresh"] = () => {
    const { value } = settings.entry(key);
    const shown = key.kind === "flag" ? (value ? "on" : "off") : showValue(value);
    return [shown, `${key.help}\n${key.name} = ${brief(value)} (${originOf(settings, key)})`];
  };
  const submenu: Row["submenu"] = (_shown, done) => {
    if (key.name === INSTRUCTION) close("instruction");
    const { value } = settings.entry(key);
    const current = String(value) && showValue(value);
    if (key.kind !== "choice" && !isModelKey(key))
      return titled(`${label}: ${key.allowed}`, field(current, theme, done));
    const unset = { value: UNSET, label: "(not set here)" };
    return titled(label, picker([...choicesFor(key, ctx), unset], current, theme, done));
  };
  const editing = key.kind === "flag" ? { values: ["on", "off"] } : { submenu };
  return { ...rowNamed(label, { refresh, ...editing }), id: key.name };
}

function titled(title: string, body: Component): Component {
  return { ...body, render: (width) => [...wrapTextWithAnsi(title, width), ...body.render(width)] };
}

function field(current: string, theme: Theme, close: (value?: string) => void): Component {
  const input = new Input();
  input.focused = true;
  // Typed rather than set, which would leave the cursor at the start.
  input.handleInput(current);
  input.onSubmit = (value) => close(value.trim());
  input.onEscape = () => close();
  return {
    render: (width) => [
      ...input.render(width),
      ...wrapTextWithAnsi(theme.fg("dim", "Enter saves · empty unsets · Esc cancels"), width),
    ],
    invalidate: () => input.invalidate(),
    handleInput: (data) => input.handleInput(data),
  };
}
