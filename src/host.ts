import type { Api, Model } from "@mariozechner/pi-ai";
import type { Notify } from "./config/notices.ts";
import type { Branch } from "./conversation/digest.ts";
import type { Launch } from "./history/sources.ts";
import type { CallProvider } from "./model/call.ts";
import type { SlashCommand } from "./suggestion/request-blocks.ts";
import type { Conversation } from "./suggestion/transcript.ts";

/** What pi knows of models now. */
export interface Models {
  current: Model<Api> | undefined;
  thinking: string;
  /** Those with credentials. */
  available(): Model<Api>[];
  all(): Model<Api>[];
}

/** All that a session needs of pi. After shutdown these may throw, so a session stops first. */
export interface Host {
  cwd: string;
  /** The user's home folder, where it is not the process's own. */
  home?: string;
  sessionId: string;
  /** Undefined under `--no-session`, when no text of the conversation may reach our files. */
  sessionFile: string | undefined;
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
  commands(): SlashCommand[];
  toolNames(): string[];
  /** False under `--no-tools`. */
  hasActiveTools(): boolean;
  /** Another extension has registered `/suggester` too. */
  hasOtherSuggester(): boolean;
  /** Why no ghost can be drawn, if that is so. */
  editorProblem(): string | undefined;
  /** Resolves once pi will neither retry nor compact, with what stands in a ghost's way. Rejects on abort. */
  settle(signal: AbortSignal): Promise<"busy" | "editor" | undefined>;
  callModel: CallProvider;
  notify: Notify;
  repaint(): void;
}
