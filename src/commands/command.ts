import type { ExtensionCommandContext } from "@mariozechner/pi-coding-agent";
import type { Session } from "../session/session.ts";
import type { FrontEnd } from "./front-end.ts";

export interface CommandCall extends FrontEnd {
  /** All that follows the command's name, trimmed. */
  args: string;
  session: Session;
  ctx: ExtensionCommandContext;
}

/** One word under `/suggester`. */
export interface Command {
  name: string;
  /** The arguments, as help shows them. */
  usage?: string;
  summary: string;
  /** Every word that could follow `words`. The caller filters by what is typed. */
  complete?(words: string[], session: Session): string[];
  /** May reject: the error's message is shown to the user. */
  run(call: CommandCall): Promise<void>;
}
