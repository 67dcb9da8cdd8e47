import type { AssistantMessage, UserMessage } from "@mariozechner/pi-ai";
import type { AcceptedVia } from "../machines/suggestion-types.ts";
import type { BranchMessage, ShellRun } from "./conversation/messages.ts";
import type { SeenGhost } from "./proposal.ts";
import type { Tally } from "./tally.ts";

/** Null removes a header. */
export type RequestHeaders = Record<string, string | null>;

type PiEvent =
  /** Enter was pressed. The text is as typed: the session holds it only after templates have been expanded. */
  | { type: "prompt_entered"; text: string }
  /** A user message has joined the conversation. `isTyped`: a person wrote it. `isOff`: the suggester was off. */
  | { type: "prompt_sent"; message: UserMessage; isTyped: boolean; isOff: boolean }
  | { type: "agent_started" }
  /** The conversation before and after every extension's `context` hook. */
  | { type: "context_sent"; given: BranchMessage[]; sent: BranchMessage[] }
  /** The strings of the body that pi built, and the body after every extension's hook. */
  | { type: "body_sent"; given: string[]; sent: unknown }
  /** Another extension has changed a message for good. `hidden` are its words that the provider has not had. */
  | { type: "message_rewritten"; hidden: string[] }
  /** Extensions edit this very object, so the edits of later ones are seen too. */
  | { type: "headers_sent"; headers: RequestHeaders }
  | { type: "reply_streamed"; message: AssistantMessage }
  | { type: "agent_replied"; message: AssistantMessage }
  /** Also for the user's `!` commands, whose id is the command. */
  | { type: "tool_started"; id: string; name: string; args: unknown }
  | { type: "tool_ended"; id: string; name: string; isError: boolean; content: unknown }
  /** A `!` or `!!` line of the user's. */
  | { type: "shell_started" }
  | { type: "shell_ended"; run: ShellRun; isOff: boolean }
  /** What another extension sent on `suggester:offer`, unchecked. */
  | { type: "offer_received"; data: unknown }
  /** One try of the agent's has ended, and pi may retry it. */
  | { type: "run_ended" }
  | { type: "turn_ended" }
  | { type: "compacting" }
  | { type: "compacted" }
  | { type: "branch_changed" }
  | { type: "model_changed" };

/** These are delivered on a key's path, so whoever takes one must be quick. */
type EditorEvent =
  /** `isRecalled`: by Up or Down, from pi's own history. `isTyped`: none of the draft was pasted or recalled. */
  | { type: "draft_changed"; draft: string; isRecalled?: boolean; isTyped?: boolean }
  /** As a prompt or a command. No `draft_changed` reports the emptied editor. */
  | { type: "draft_sent"; draft: string; isCommand: boolean }
  /** pi has no event for a built-in or extension command. This comes before it runs. */
  | { type: "command_sent"; text: string }
  /** The user has ended a word with a space, or stopped typing for a moment. */
  | { type: "typing_paused"; draft: string }
  | { type: "ask_pressed"; draft: string }
  /** For every frame, with as much of the ghost as was drawn. */
  | { type: "frame_painted"; ghost: SeenGhost | undefined }
  /** One key put `text`, all or the start of the ghost, at the end of the draft. A `draft_changed` follows. */
  | { type: "ghost_accepted"; ghost: SeenGhost; text: string; via: AcceptedVia }
  /** Esc hid a ghost or, with none, the note on a request. */
  | { type: "ghost_dismissed"; ghost: SeenGhost | undefined }
  /** Down asks for all that there is: also what was too unlikely, and what Esc hid. */
  | { type: "more_requested" };

type CommandEvent =
  | { type: "settings_changed" }
  /** `/suggester on` ends every pause and back-off. */
  | { type: "retry_requested" }
  | { type: "reseed_requested" }
  | { type: "local_model_requested" }
  /** Its files have been installed or removed. */
  | { type: "local_model_changed" }
  /** In this pi or another. */
  | { type: "text_forgotten" };

type FeatureEvent =
  /** The turn is really over: nothing is queued, and it was not cut short. */
  | { type: "turn_completed" }
  /** What is on offer for the next prompt may have changed. */
  | { type: "offer_changed" }
  /** The model's harmless candidates for the next prompt or a part of it, shown or not. */
  | { type: "candidates_arrived"; texts: string[] }
  /** What was learned may no longer be used. A `history_loaded` follows. */
  | { type: "history_dropped" }
  | { type: "history_loaded" }
  /** The history has caught up with the sessions of other windows. */
  | { type: "other_sessions_read" }
  /** A prompt was sent, and `tally` is what the ghosts saved in it. */
  | { type: "prompt_counted"; tally: Tally }
  | { type: "prompt_learned" };

/** All that happens in a session. Search for an event's name to find who emits it, and all that it causes. */
export type SessionEvent = PiEvent | EditorEvent | CommandEvent | FeatureEvent;

export type Emit = (event: SessionEvent) => void;

/** A part of the product. It alone sends to its charts, and it tells other features of news only by an event. */
export interface Feature {
  on(event: SessionEvent): void;
  /** May return a promise, which the session waits for. */
  stop(): unknown;
}

export type EventOfType<Type extends SessionEvent["type"]> = Extract<SessionEvent, { type: Type }>;

/** A feature's `on`, from a handler for each event that concerns it. Other events pass. */
export function handle(handlers: { [Type in SessionEvent["type"]]?: (event: EventOfType<Type>) => unknown }): Emit {
  return (event) => void handlers[event.type]?.(event as never);
}
