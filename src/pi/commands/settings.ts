import { type ExtensionContext, getSettingsListTheme, type Theme } from "@mariozechner/pi-coding-agent";
import {
  type Component,
  Input,
  type SettingItem,
  SettingsList,
  type TUI,
  wrapTextWithAnsi,
} from "@mariozechner/pi-tui";
import { useVariant } from "../../config/edits.ts";
import type { Scope } from "../../config/files.ts";
import { INSTRUCTION, isModelKey, KEYS, type Key, keyNamed, showValue } from "../../config/keys.ts";
import type { Settings } from "../../config/settings.ts";
import { clip, messageOf, oneLine } from "../../safety/text.ts";
import type { Command } from "./command.ts";
import { brief, checkValue, clearValue, originOf, placeOf, saveValue } from "./config-change.ts";
import { choicesFor, openScreen, picker } from "./config-picker.ts";
import { editInstruction } from "./instruction.ts";
import { switchOff, switchOn } from "./power.ts";

const SCOPE_ROW = "Save to";
const VARIANT_ROW = "Active variant";
const UNSET = "";
/** The columns that pi's list takes beside a label and a value. */
const LIST_MARGIN = 6;
const LABEL_WIDTH = Math.max(...KEYS.map((key) => labelOf(key).length));

/** What outlives the screen when it steps aside for pi's editor. */
interface Visit {
  settings: Settings;
  ctx: ExtensionContext;
  scope: Scope;
  outcome: { text: string; failed: boolean } | undefined;
  saving: Promise<void>;
}

export const settingsCommand: Command = {
  name: "settings",
  usage: "",
  summary: "Change settings on a screen",
  async run({ session: { settings }, ctx, notify }) {
    const visit: Visit = { settings, ctx, scope: "project", outcome: undefined, saving: Promise.resolve() };
    while (await openScreen<true>(ctx, "Suggester settings", (tui, theme, done) => screen(visit, tui, theme, done))) {
      visit.outcome = { text: await editInstruction(settings, ctx, visit.scope), failed: false };
    }
    await visit.saving;
    if (visit.outcome?.failed) notify(visit.outcome.text, "warning");
  },
};

function screen(visit: Visit, tui: TUI, theme: Theme, done: (editsInstruction?: true) => void): Component {
  const { settings } = visit;
  const scopeRow: SettingItem = {
    id: SCOPE_ROW,
    label: SCOPE_ROW,
    currentValue: "",
    values: ["project", "user", "variant"],
  };
  const variantRow: SettingItem = {
    id: VARIANT_ROW,
    label: VARIANT_ROW,
    currentValue: "",
    submenu: (_now, close) =>
      picker(
        settings.variantNames().map((value) => ({ value, label: value })),
        settings.variantName(),
        theme,
        close,
      ),
  };
  variantRow.description = "A named set of values that overrides both config files.";
  const rows = new Map(KEYS.map((key) => [key, rowOf(key, visit, theme, () => done(true))]));
  const onChange = (id: string, value: string): void => {
    if (id === SCOPE_ROW) {
      visit.scope = value as Scope;
      return;
    }
    visit.saving = change(visit, id, value)
      .then(
        (text) => ({ text, failed: false }),
        (error: unknown) => ({ text: messageOf(error), failed: true }),
      )
      .then((outcome) => {
        visit.outcome = outcome;
        tui.requestRender();
      });
  };
  const height = Math.max(3, Math.min(14, tui.terminal.rows - 20));
  const items = [scopeRow, variantRow, ...rows.values()];
  const list = new SettingsList(items, height, getSettingsListTheme(), onChange, () => done(), { enableSearch: true });
  return {
    render(width) {
      // Read afresh, so that a refused change, or one made in a file, shows what really applies.
      const room = Math.max(5, width - LABEL_WIDTH - LIST_MARGIN);
      scopeRow.currentValue = visit.scope;
      scopeRow.description = `Changes go to ${placeOf(settings, visit.scope)}.`;
      variantRow.currentValue = clip(settings.variantName(), room);
      for (const [key, row] of rows) {
        const { value } = settings.entry(key);
        row.currentValue = clip(showValue(value), room);
        row.description = `${key.help}\n${key.name} = ${brief(value)} (${originOf(settings, key)})`;
      }
      const { outcome } = visit;
      const said = outcome && theme.fg(outcome.failed ? "warning" : "muted", oneLine(outcome.text));
      return [...list.render(width), ...(said ? wrapTextWithAnsi(said, width) : [])];
    },
    invalidate: () => list.invalidate(),
    handleInput: (data) => list.handleInput(data),
  };
}

async function change({ settings, ctx, scope }: Visit, id: string, value: string): Promise<string> {
  if (id === VARIANT_ROW) {
    await settings.editVariants((text) => useVariant(text, value));
    return `The active variant is ${settings.variantName()}.`;
  }
  if (id === "enabled") return value === "true" ? switchOn(settings) : switchOff(settings);
  const key = keyNamed(id);
  if (value === UNSET) return clearValue(settings, scope, key);
  return saveValue(settings, ctx, scope, key, checkValue(key, value, ctx));
}

function rowOf(key: Key, visit: Visit, theme: Theme, editInstead: () => void): SettingItem {
  const row = { id: key.name, label: labelOf(key), currentValue: "" };
  if (key.kind === "flag") return { ...row, values: key.choices };
  return {
    ...row,
    submenu(_shown, close) {
      if (key.name === INSTRUCTION) editInstead();
      const current = showValue(visit.settings.entry(key).value);
      const isPicked = key.kind === "choice" || isModelKey(key);
      if (!isPicked) return titled(`${key.name}: ${key.allowed}`, field(current, theme, close));
      const unset = { value: UNSET, label: "(not set here)" };
      return titled(key.name, picker([...choicesFor(key, visit.ctx), unset], current, theme, close));
    },
  };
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

function labelOf(key: Key): string {
  return key.name.replace(/^suggestion\./, "");
}
