import { getSettingsListTheme } from "@mariozechner/pi-coding-agent";
import {
  type Component,
  type SelectItem,
  type SettingItem,
  SettingsList,
  wrapTextWithAnsi,
} from "@mariozechner/pi-tui";
import type { Scope } from "../config/files.ts";
import { ENABLED, INSTRUCTION, isModelKey, type Key, showValue } from "../config/keys.ts";
import { clip, messageOf, oneLine } from "../safety/text.ts";
import type { CommandCall } from "./command.ts";
import { clearValue, describeValue, editInstruction, saveValue } from "./config-change.ts";
import { choicesFor, field, picker } from "./config-picker.ts";
import { switchOff, switchOn } from "./power.ts";
import { openScreen } from "./screen.ts";

/** The columns that pi's list takes beside a label and a value. */
const LIST_MARGIN = 6;
/** A page with more rows than this can be searched. */
const SHORT_PAGE = 14;
export const ON_OFF: SelectItem[] = ["on", "off"].map((value) => ({ value, label: value }));

/** A row of a settings page. Enter never changes it, but opens its choices at the present one, or else a field. */
export interface Row {
  label: string;
  /** This and `help` are called for each frame, so that the row shows what applies after a refused change too. */
  value(): string;
  help(): string;
  choices?(): SelectItem[];
  /** Resolves to what to tell the user. */
  save?(value: string): Promise<string>;
  /** The rows of the page that this row opens. */
  page?: Row[];
  /** Runs in the screen's place, and resolves to what to tell the user. */
  leave?(): Promise<string>;
}

export async function showPage({ ctx, notify }: CommandCall, title: string, firstRows: Row[]): Promise<void> {
  let saving = Promise.resolve();
  let outcome = { text: "", hasFailed: false };
  const left = await openScreen<Row>(ctx, title, (tui, theme, close) => {
    const save = async (row: Row | undefined, value: string): Promise<void> => {
      try {
        outcome = { text: (await row?.save?.(value)) ?? "", hasFailed: false };
      } catch (error) {
        outcome = { text: messageOf(error), hasFailed: true };
      }
      tui.requestRender();
    };
    const open = (row: Row, done: (value?: string) => void): Component => {
      if (row.page) return page(row.page, done);
      if (row.leave) close(row);
      const body = row.choices ? picker(row.choices(), row.value(), theme, done) : field(row.value(), theme, done);
      const heading = (width: number): string[] => wrapTextWithAnsi(`${theme.bold(row.label)}\n${row.help()}`, width);
      return { ...body, render: (width) => [...heading(width), ...body.render(width)] };
    };
    const page = (rows: Row[], back: () => void): Component => {
      const items = rows.map(
        (row): SettingItem => ({
          id: row.label,
          label: row.label,
          currentValue: "",
          submenu: (_, done) => open(row, done),
        }),
      );
      const onChange = (label: string, value: string): void => {
        saving = saving.then(() =>
          save(
            rows.find((row) => row.label === label),
            value,
          ),
        );
      };
      const height = Math.max(5, Math.min(SHORT_PAGE, tui.terminal.rows - 15));
      const list = new SettingsList(items, height, getSettingsListTheme(), onChange, back, {
        enableSearch: rows.length > SHORT_PAGE,
      });
      return {
        render(width) {
          const room = Math.max(5, width - Math.max(...rows.map(({ label }) => label.length)) - LIST_MARGIN);
          for (const [at, row] of rows.entries())
            Object.assign(items[at] ?? {}, {
              currentValue: clip(oneLine(row.value()) || "(none)", room),
              description: row.help(),
            });
          return list.render(width);
        },
        invalidate: () => list.invalidate(),
        handleInput: (data) => list.handleInput(data),
      };
    };
    const first = page(firstRows, () => close(undefined));
    const said = (): string => theme.fg(outcome.hasFailed ? "warning" : "muted", oneLine(outcome.text));
    return { ...first, render: (width) => [...first.render(width), ...wrapTextWithAnsi(said(), width)] };
  });
  await saving;
  if (outcome.hasFailed) notify(outcome.text, "warning");
  if (left?.leave) notify(await left.leave());
}

export function keyRow(call: CommandCall, label: string, key: Key, scope: () => Scope): Row {
  const { settings } = call.session;
  const isPicked = key.kind === "choice" || isModelKey(key);
  const choices = (): SelectItem[] =>
    isPicked ? [...choicesFor(key, call.ctx), { value: "", label: "(not set here)" }] : ON_OFF;
  const allowed = key.kind === "number" || key.kind === "list" ? ` Takes ${key.allowed}.` : "";
  return {
    label,
    value() {
      const { value } = settings.entry(key);
      return key.kind === "flag" ? (value ? "on" : "off") : String(value) && showValue(value);
    },
    help: () => `${key.help}${allowed}\n${key.name} = ${describeValue(settings, key)}`,
    choices: isPicked || key.kind === "flag" ? choices : undefined,
    save(value) {
      if (key === ENABLED) return value === "on" ? switchOn(call.session) : switchOff(settings);
      const place = key.isUserOnly ? "user" : scope();
      return value ? saveValue(call, place, key, value) : clearValue(settings, place, key);
    },
    leave: key === INSTRUCTION ? () => editInstruction(call, scope()) : undefined,
  };
}
