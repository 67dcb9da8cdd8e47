// A journal may come from a clone, so a field can hold anything. These make any value plain and small.

import { excerpt } from "../../safety/secrets.ts";
import { clip } from "../../safety/text.ts";
import type { Fields } from "../../store/ndjson.ts";

const MAX_CHARS = 300;
const MAX_ITEMS = 40;
const MAX_DEPTH = 5;

export function plainWords(text: string): string {
  return excerpt(text, MAX_CHARS);
}

export function plainValue(value: unknown, depth = 0): unknown {
  if (typeof value === "string") return plainWords(value);
  if (typeof value !== "object" || value === null) return value;
  if (depth >= MAX_DEPTH) return "…";
  if (Array.isArray(value)) return value.slice(0, MAX_ITEMS).map((item) => plainValue(item, depth + 1));
  const fields = Object.entries(value).slice(0, MAX_ITEMS);
  return Object.fromEntries(fields.map(([key, field]) => [excerpt(key, 40), plainValue(field, depth + 1)]));
}

/** A plain value in one line. Empty lists, nulls and false flags are left out. */
export function showField(value: unknown): string {
  return clip(joinFields(value, false), 2 * MAX_CHARS);
}

export function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function numberOf(value: unknown): number {
  return typeof value === "number" && value > 0 && value < Number.MAX_SAFE_INTEGER ? value : 0;
}

function joinFields(value: unknown, isNested: boolean): string {
  if (value === undefined || value === null || value === false) return "";
  if (typeof value !== "object") return String(value);
  const { text, p } = fieldsOf(value);
  // A candidate is shown as its text and probability.
  if (typeof text === "string") return `"${text}"${typeof p === "number" ? ` (${p})` : ""}`;
  const parts = Object.entries(value).flatMap(([key, field]) => {
    const words = joinFields(field, true);
    if (words === "" || Array.isArray(value)) return words || [];
    return field === true ? key : `${key} ${words}`;
  });
  return isNested && parts.length > 1 ? `(${parts.join(", ")})` : parts.join(", ");
}
