const BASE = 0x01000193;

/** Stands for a text that may not be kept. */
export interface Hash {
  length: number;
  hash: number;
}

export function hashOf(text: string): Hash {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, BASE) + text.charCodeAt(at)) | 0;
  return { length: text.length, hash };
}

/** Finds texts by their hashes (Rabin–Karp), in one pass for each length, however many texts have that length. */
export class HashSearch {
  private readonly byLength = new Map<number, Set<number>>();
  /** Marks the low 16 bits of each hash, which rules out most places faster than a set does. */
  private readonly hints = new Uint8Array(0x10000);

  constructor(hashes: Hash[]) {
    for (const { length, hash } of hashes) {
      this.byLength.set(length, (this.byLength.get(length) ?? new Set<number>()).add(hash));
      this.hints[hash & 0xffff] = 1;
    }
  }

  spansIn(line: string): { from: number; to: number }[] {
    // The hash of any stretch follows from those of the two starts of the line that end at its ends.
    const starts = new Int32Array(line.length + 1);
    for (let at = 0; at < line.length; at++) starts[at + 1] = Math.imul(starts[at] ?? 0, BASE) + line.charCodeAt(at);
    const spans = [];
    for (const [length, hashes] of this.byLength) {
      if (length < 1 || length > line.length) continue;
      let power = 1;
      for (let at = 0; at < length; at++) power = Math.imul(power, BASE);
      for (let to = length; to <= line.length; to++) {
        const hash = ((starts[to] ?? 0) - Math.imul(power, starts[to - length] ?? 0)) | 0;
        if (this.hints[hash & 0xffff] && hashes.has(hash)) spans.push({ from: to - length, to });
      }
    }
    return spans;
  }
}
