import { processWide } from "../store/process-wide.ts";

/** The `setStatus` key that carries suggestions to an RPC client, and the channel on `pi.events`. */
export const SUGGESTIONS_CHANNEL = "suggester:suggestions";

/** What the client has asked for with `/suggester rpc on` or `off`. Not in the environment, which child agents inherit. */
export const client = processWide("rpc-client", (): { wantsSuggestions?: boolean } => ({}));

/** False when the words are not that command. */
export function takeClientChoice(args: string): boolean {
  const [, word] = /^\s*rpc\s+(on|off)\s*$/i.exec(args) ?? [];
  if (word) client.wantsSuggestions = word.toLowerCase() === "on";
  return word !== undefined;
}
