import { excerpt } from "../safety/secrets.ts";
import { fieldAt, KINDS, type TextFields } from "../store/text-fields.ts";

export const MAX_VALUE_CHARS = 300;
const MAX_ITEMS = 40;
const MAX_DEPTH = 5;

export function plainWords(text: string): string {
  return excerpt(text, MAX_VALUE_CHARS);
}

/** Any value of a record, made small, plain and free of secrets. The fields that `without` calls text are left out. */
export function plainValue(value: unknown, without?: TextFields[string], depth = 0): unknown {
  if (typeof value === "string") return plainWords(value);
  if (typeof value !== "object" || value === null) return value;
  if (depth >= MAX_DEPTH) return "…";
  if (Array.isArray(value)) return value.slice(0, MAX_ITEMS).map((item) => plainValue(item, without, depth + 1));
  const fields = Object.entries(value)
    .slice(0, MAX_ITEMS)
    .filter(([key]) => !KINDS.some((kind) => kind === fieldAt(without, key)))
    .map(([key, field]) => [excerpt(key, 40), plainValue(field, fieldAt(without, key), depth + 1)]);
  return Object.fromEntries(fields);
}
