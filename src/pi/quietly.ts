/** Our failure must never reach the agent's work. A context also throws once pi has moved on to another session. */
export function quietly<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
