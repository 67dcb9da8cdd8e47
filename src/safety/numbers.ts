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

export function dollars(amount: number): string {
  return amount.toLocaleString("en-US", {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: amount < 1 ? 4 : 2,
  });
}

export function percent(share: number, decimals = 0): string {
  return `${(share * 100).toFixed(decimals)}%`;
}

export function sum<Item>(items: readonly Item[], amountOf: (item: Item) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}

/** Adds the numbers of two objects of one shape, at any depth. A field that one lacks is the other's. */
export function addFields<T>(a: T, b: T): T {
  if (!a || !b) return (a || b) ?? a;
  if (typeof a === "number") return (a + Number(b)) as T;
  const keys = Object.keys({ ...a, ...b }) as (keyof T)[];
  return Object.fromEntries(keys.map((key) => [key, addFields(a[key], b[key])])) as T;
}

/** Local time, as `2026-03-01` and `14:05:09`. */
export function localTime(at: number): { day: string; clock: string } {
  const local = new Date(at - new Date(at).getTimezoneOffset() * 60_000).toJSON() ?? "";
  const [, day = "????-??-??", clock = "??:??:??"] = /^(.{10})T(.{8})/.exec(local) ?? [];
  return { day, clock };
}
