import { visibleWidth } from "@mariozechner/pi-tui";
import type { Paint, View } from "../../base/paint.ts";
import { clip, oneLine } from "../../base/text.ts";
import { KEYS, type Key, showValue } from "../../config/keys.ts";
import type { Settings } from "../../config/settings.ts";
import { brief, originOf, placeOf } from "./config-change.ts";

const NAME_WIDTH = Math.max(...KEYS.map((key) => key.name.length));
const VALUE_WIDTH = 18;
const MIN_TABLE_WIDTH = 72;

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
  const gap = " ".repeat(Math.max(0, VALUE_WIDTH - visibleWidth(text)));
  const line = `${key.name.padEnd(NAME_WIDTH)}  ${value}${gap}  ${paint.dim(origin.padEnd(Math.min(16, width - 62)))}`;
  const room = width - visibleWidth(line) - 2;
  if (width >= MIN_TABLE_WIDTH && room >= -2) return [room < 50 ? line : `${line}  ${paint.dim(clip(key.help, room))}`];
  const said = `${value} ${paint.dim(`(${origin})`)}`;
  return visibleWidth(said) + key.name.length + 2 <= width ? [`${key.name}  ${said}`] : [key.name, `  ${said}`];
}
