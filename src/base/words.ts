import { wrapWords } from "./layout.ts";

export function count(amount: number): string {
  return String(Math.round(amount)).replace(/\B(?=(?:\d{3})+$)/g, ",");
}

export function counted(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** Plain text wrapped to a width, with every line indented. */
export function indented(text: string, indent: number, width: number): string[] {
  return wrapWords(text, width - indent).map((line) => " ".repeat(indent) + line);
}
