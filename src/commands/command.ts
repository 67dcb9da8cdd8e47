import type { ExtensionCommandContext } from "@mariozechner/pi-coding-agent";
import type { Notify } from "../config/notices.ts";
import type { View } from "../insight/view.ts";
import type { Session } from "../session/session.ts";

export interface CommandCall {
  /** All that follows the command's name, trimmed. */
  args: string;
  session: Session;
  ctx: ExtensionCommandContext;
  notify: Notify;
  /** Shows a view outside the conversation: in place when it fits the screen, otherwise in a pager. */
  show(title: string, view: View): Promise<void>;
}

/** One word under `/suggester`. */
export interface Command {
  name: string;
  /** The arguments, as help shows them. */
  usage: string;
  summary: string;
  /** Every word that could follow `words`. The caller filters by what is typed. */
  complete?(words: string[], session: Session): string[];
  /** May reject: the error's message is shown to the user. */
  run(call: CommandCall): Promise<void>;
}
