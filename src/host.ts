import type { Api, AssistantMessage, Context, Message, Model, ThinkingLevel, Tool } from "@mariozechner/pi-ai";
import type { BlockReason, RequestFailure, Risk } from "../machines/suggestion-types.ts";
import type { Notify } from "./config/settings.ts";
import type { Branch } from "./conversation/digest.ts";
import type { RequestHeaders } from "./events.ts";
import type { Usage } from "./journal/usage.ts";
import type { Author } from "./proposal.ts";
import type { CheckedText } from "./safety/checked.ts";

/** What pi knows of models now. */
export interface Models {
  current: Model<Api> | undefined;
  thinking: string;
  /** Those with credentials. */
  available(): Model<Api>[];
  all(): Model<Api>[];
}

export interface RoleModel {
  model: Model<Api>;
  /** The level that is sent, which the model supports. Undefined is thinking off. */
  thinking: ThinkingLevel | undefined;
}

/** Why a call gave no answer. With a `BlockReason`, nothing was sent. */
export type Failure = BlockReason | RequestFailure;

export interface CallFailure {
  ok: false;
  failure: Failure;
  /** The provider's words, or ours. It may hold secrets and control characters. */
  detail: string;
  /** The same request may well work in a moment: a 429, a 5xx, a lost connection, or a reply that needed more room. */
  retryable?: boolean;
}

/** A request as the gateway has shaped it. */
export interface ProviderRequest extends RoleModel {
  context: Context;
  signal: AbortSignal;
  temperature?: number;
  onPayload?: (payload: unknown) => unknown;
  /** Given the reply so far, each time that it ends a line. Must not throw. */
  onLine?: (message: AssistantMessage) => void;
  maxTokens: number;
  sessionId: string;
  /** No later request shares this one's prefix, so writing it to the provider's cache would only cost more. */
  oneOff: boolean;
  /** Sent along with pi's own, which win. Null removes a header. */
  extraHeaders?: RequestHeaders;
}

/** `usage` is what the provider reported. A failure's `message` is as much of the reply as had arrived. */
export type ProviderResult = { usage: Usage } & (
  | { ok: true; message: AssistantMessage }
  | (CallFailure & { message?: AssistantMessage })
);

/** For the gateway alone. It resolves at once when aborted, and rejects only if `onPayload` throws. */
type CallProvider = (request: ProviderRequest) => Promise<ProviderResult>;

/** pi's command line and environment. */
export interface Launch {
  argv: readonly string[];
  env: NodeJS.ProcessEnv;
}

export interface SlashCommand {
  name: string;
  description?: string;
}

export interface Conversation {
  model: Model<Api>;
  thinking: ThinkingLevel | undefined;
  sessionId: string;
  systemPrompt: string;
  /** The active tools, in order. */
  tools: Tool[];
  /** The branch as the model gets it. On pi 1.x it may hold system messages. */
  messages: Message[];
  /** Images were taken out of `messages`. */
  hasBlockedImages?: boolean;
}

/** A public format: docs/integrations.md describes it. */
interface PublishedOffer {
  version: 1;
  candidates: { text: CheckedText; probability: number | null; risk: Risk; source: Author }[];
}

/** All that a session needs of pi. After shutdown these may throw, so a session stops first. */
export interface Host {
  cwd: string;
  /** The user's home folder, where it is not the process's own. */
  home?: string;
  sessionId: string;
  /** Undefined under `--no-session`, when no text of the conversation may reach our files. */
  sessionFile: string | undefined;
  /** The timestamps of the messages that our entries in the session withheld when it was opened. */
  withheldInSession: number[];
  /** Stores that another extension may have changed this prompt. It is on disk when the call returns. */
  markMasked(timestamp: number): void;
  sessionsDir: string;
  launch: Launch;
  /** The flag or variable that switches this launch off. */
  launchSwitch?: string;
  /** The id of the session that this one was forked from. Never rejects. */
  parentId(): Promise<string | undefined>;
  hasEntry(id: string): boolean;
  branch(): Branch;
  conversation(): Conversation | undefined;
  models(): Models;
  /** The provider that the conversation goes to. */
  provider(): string | undefined;
  commands(): (SlashCommand & { source: string })[];
  toolNames(): string[];
  /** False under `--no-tools`. */
  hasActiveTools(): boolean;
  /** Another extension has registered `/suggester` too. */
  hasOtherSuggester(): boolean;
  /** False in RPC mode, where the client draws what is published. */
  hasEditor: boolean;
  /** The name of the key that opens the list, if there is one. */
  listKey(): string | undefined;
  /** Why no ghost can be drawn, if that is so. */
  editorProblem(): string | undefined;
  /** Why we cannot see what other extensions mask, if that is so. */
  watchProblem(): string | undefined;
  /** The members of pi's that we use, and that this pi lacks. */
  missingInsides(): string[];
  /** The paths of the other extensions that have a hook for editing what the agent is sent. */
  possibleMaskers(): string[];
  /** The paths of the other extensions that could change a prompt or a reply for good. */
  possibleRewriters(): string[];
  /** Resolves once pi will neither retry nor compact, with what stands in a ghost's way. Rejects on abort. */
  settle(signal: AbortSignal): Promise<"busy" | undefined>;
  /** Whether a reply says that its request was too long. */
  isOverflow(reply: AssistantMessage): boolean;
  callModel: CallProvider;
  notify: Notify;
  /** A line in pi's footer. Undefined takes it away. */
  setStatus(text: string | undefined): void;
  /** To other extensions, and to an RPC client. */
  publish(offer: PublishedOffer): void;
  repaint(): void;
}
