import { clip } from "../../safety/text.ts";
import type { Paint } from "../view.ts";
import type { Estimate } from "./statistics.ts";

const BAR_CELLS = 5;
const GAP = 2;

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

/** `██░░░ 41% (33–50)` */
export function shareCell(estimate: Estimate | null): string {
  if (!estimate) return "–";
  const { value, low, high } = estimate;
  return `${bar(value)} ${percent(value)} (${Math.round(low * 100)}–${Math.round(high * 100)})`;
}

export function bar(share: number, cells = BAR_CELLS): string {
  const filled = Math.round(Math.min(1, Math.max(0, share)) * cells);
  return "█".repeat(filled) + "░".repeat(cells - filled);
}

export interface Column {
  heads: string[];
  cells: string[];
}

/** Columns beside their row labels. Those that do not fit the width continue in another block below. */
export function sideBySide(labels: string[], columns: Column[], width: number, paint: Paint): string[] {
  const margin = Math.max(...labels.map((label) => label.length));
  const sized = columns.map(({ heads, cells }) => {
    const short = heads.map((head) => clip(head, Math.max(8, Math.min(30, width - margin - GAP))));
    return { heads: short, cells, size: GAP + Math.max(...[...short, ...cells].map((text) => text.length)) };
  });
  const blocks: (typeof sized)[] = [];
  for (const column of sized) {
    const last = blocks.at(-1);
    if (last && last.reduce((sum, { size }) => sum + size, margin + column.size) <= width) last.push(column);
    else blocks.push([column]);
  }
  return blocks.flatMap((block, index) => {
    const row = (part: "heads" | "cells", line: number): string =>
      block
        .map((column) => (" ".repeat(GAP) + column[part][line]).padEnd(column.size))
        .join("")
        .trimEnd();
    return [
      ...(index > 0 ? [""] : []),
      ...(block[0]?.heads ?? []).map((_, line) => " ".repeat(margin) + paint.accent(row("heads", line))),
      ...labels.map((label, line) => paint.dim(label.padEnd(margin)) + row("cells", line)),
    ];
  });
}
