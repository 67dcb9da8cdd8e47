/** A value that lasts as long as pi's process. A module's variable may not, since `/new` and `/reload` load us again. */
export function processWide<Value>(name: string, create: () => Value): Value {
  const shared = globalThis as Record<symbol, Value>;
  const key = Symbol.for(`pi-suggester.${name}`);
  shared[key] ??= create();
  return shared[key];
}
