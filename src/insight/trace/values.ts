// A journal may come from a clone, so a field can hold anything. These read and show any value.

import { MAX_VALUE_CHARS } from "../../journal/plain-value.ts";
import { clip } from "../../safety/text.ts";
import type { Fields } from "../../store/ndjson.ts";

/** A plain value in one line. Empty lists, nulls and false flags are left out. */
export function showField(value: unknown): string {
  return clip(joinFields(value, false), 2 * MAX_VALUE_CHARS);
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
