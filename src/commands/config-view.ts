import { visibleWidth } from "@mariozechner/pi-tui";
import { KEYS, type Key, showValue } from "../config/keys.ts";
import type { Settings } from "../config/settings.ts";
import type { Paint, View } from "../insight/view.ts";
import { clip, oneLine } from "../safety/text.ts";
import { brief, originOf, placeOf } from "./config-change.ts";

const NAME_WIDTH = Math.max(...KEYS.map((key) => key.name.length));
const ORIGIN_WIDTH = 14;
const VALUE_WIDTH = { min: 16, max: 30 };
const MIN_HELP_WIDTH = 50;

/** Every value with its origin: problems first, then what is set, then the defaults. */
export function configView(settings: Settings): View {
  return (width, paint) => {
    const rows = (isDefault: boolean): string[] =>
      KEYS.filter((key) => (settings.entry(key).origin === "default") === isDefault).flatMap((key) =>
        row(settings, key, width, paint),
      );
    const section = (title: string, lines: string[]): string[] =>
      lines.length ? [paint.bold(title), ...lines, ""] : [];
    return [
      ...section(
        "Problems",
        settings.problems().map((problem) => paint.warn(oneLine(problem))),
      ),
      ...section("Set", rows(false)),
      ...section("Defaults", rows(true)),
      paint.bold("Files"),
      ...Object.entries(settings.files).map(([scope, file]) => `${scope.padEnd(8)}${file.label}`),
    ];
  };
}

/** One key: its help, and what each layer says. */
export function keyView(settings: Settings, key: Key): View {
  return (_width, paint) => [
    `${key.name} = ${paint.accent(showValue(settings.entry(key).value))} (${originOf(settings, key)})`,
    key.help,
    `Allowed: ${key.allowed}.`,
    `Default: ${brief(key.initial)}`,
    ...(["user", "project", "variant"] as const).flatMap((scope) => {
      const value = settings.layer(scope).get(key);
      return value === undefined ? [] : `In ${placeOf(settings, scope)}: ${brief(value)}`;
    }),
  ];
}

function row(settings: Settings, key: Key, width: number, paint: Paint): string[] {
  const entry = settings.entry(key);
  const text = brief(entry.value);
  const value = entry.origin === "default" ? text : paint.accent(text);
  const origin = originOf(settings, key);
  const spare = width - NAME_WIDTH - ORIGIN_WIDTH - 4;
  if (spare < VALUE_WIDTH.min) {
    const said = `${value} ${paint.dim(`(${origin})`)}`;
    return visibleWidth(said) + key.name.length + 2 <= width ? [`${key.name}  ${said}`] : [key.name, `  ${said}`];
  }
  const column = Math.min(spare, VALUE_WIDTH.max);
  const gap = column - visibleWidth(text);
  const cell = gap < 0 ? " ".repeat(column) : value + " ".repeat(gap);
  const room = spare - column - 2;
  const note = room < MIN_HELP_WIDTH ? origin : `${origin.padEnd(ORIGIN_WIDTH)}  ${clip(key.help, room)}`;
  const line = `${key.name.padEnd(NAME_WIDTH)}  ${cell}  ${paint.dim(note)}`;
  return gap < 0 ? [line, `  ${value}`] : [line];
}
