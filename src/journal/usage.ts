/** What one or more model calls used. `input` excludes cached tokens; `cost` is in US dollars. */
export interface Usage {
  calls: number;
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  cost: number;
}

export const NO_USAGE: Usage = { calls: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    calls: a.calls + b.calls,
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    cost: a.cost + b.cost,
  };
}

export function totalTokens(usage: Pick<Usage, "input" | "output" | "cacheRead" | "cacheWrite">): number {
  return usage.input + usage.output + usage.cacheRead + usage.cacheWrite;
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 1 ? 4 : 2)}`;
}

export const CHARS_PER_TOKEN = 4;
export const FILE_BYTES_PER_TOKEN = 3.5;

export function tokensOfChars(chars: number): number {
  return Math.ceil(chars / CHARS_PER_TOKEN);
}

export function tokensOfFileBytes(bytes: number): number {
  return Math.ceil(bytes / FILE_BYTES_PER_TOKEN);
}
