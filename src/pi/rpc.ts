/** The `setStatus` key that carries suggestions to an RPC client, and the channel on `pi.events`. */
export const SUGGESTIONS_CHANNEL = "suggester:suggestions";

const CHOICE = Symbol.for("pi-suggester.rpc");
/** Not a module's variable, which pi 0.73 loses with each session. Nor the environment, which child agents inherit. */
const shared = globalThis as { [CHOICE]?: boolean };

/** What the client of this process has asked for with `/suggester rpc on` or `off`, if anything. */
export function clientChoice(): boolean | undefined {
  return shared[CHOICE];
}

/** False when the words are not that command. */
export function takeClientChoice(args: string): boolean {
  const [, word] = /^\s*rpc\s+(on|off)\s*$/i.exec(args) ?? [];
  if (word) shared[CHOICE] = word.toLowerCase() === "on";
  return word !== undefined;
}
