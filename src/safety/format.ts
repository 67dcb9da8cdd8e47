const ONE_DECIMAL = { minimumFractionDigits: 1, maximumFractionDigits: 1 };

export function count(amount: number): string {
  return amount.toLocaleString("en-US", { maximumFractionDigits: 0 });
}

export function counted(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  return ms < 1000 ? `${count(ms)} ms` : `${(ms / 1000).toLocaleString("en-US", ONE_DECIMAL)} s`;
}
