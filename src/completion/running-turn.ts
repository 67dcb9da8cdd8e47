import type { AssistantMessage } from "@mariozechner/pi-ai";
import type { BranchMessage } from "../conversation/messages.ts";
import type { TypingEvent } from "../ghost/index.ts";
import type { Completer } from "./completer.ts";

const MIN_INTERVAL_MS = 500;
const MAX_TEXT = 20_000;

export interface RunningTurnDeps {
  completer: Pick<Completer, "setTurn" | "updateTurn">;
  messages(): BranchMessage[];
  repaint(): void;
  defect(error: unknown): void;
}

/** Tells completion what the agent is writing. It does no work unless the user types meanwhile. */
export class RunningTurn {
  private readonly deps: RunningTurnDeps;
  /** The agent's newest message, until completion has been told of it. */
  private unread: AssistantMessage | undefined;
  private isNewDraft = true;
  private timer: NodeJS.Timeout | undefined;
  private due = 0;

  constructor(deps: RunningTurnDeps) {
    this.deps = deps;
  }

  /** Called for every piece of a streamed reply. */
  streamed(message: AssistantMessage): void {
    this.unread = message;
  }

  /** Called on a key's path, so the reading is done after the frame. */
  readonly observe = (event: TypingEvent): void => {
    if (event.type === "sent") this.isNewDraft = true;
    if (event.type === "changed" && this.unread)
      this.timer ??= setTimeout(() => this.read(), Math.max(0, this.due - Date.now())).unref();
  };

  /** Call when the turn or the session ends. */
  end(): void {
    clearTimeout(this.timer);
    [this.timer, this.unread, this.isNewDraft] = [undefined, undefined, true];
  }

  private read(): void {
    const { unread, isNewDraft, deps } = this;
    [this.timer, this.unread, this.isNewDraft] = [undefined, undefined, false];
    this.due = Date.now() + MIN_INTERVAL_MS;
    if (!unread) return;
    try {
      // The language model takes a second to read a turn, so it reads it once for a draft.
      deps.completer[isNewDraft ? "setTurn" : "updateTurn"](withTurnSoFar(deps.messages(), unread));
      deps.repaint();
    } catch (error) {
      deps.defect(error);
    }
  }
}

/** The branch, ending in one reply that has all that the agent has said and thought since the last prompt. */
function withTurnSoFar(branch: BranchMessage[], newest: AssistantMessage): BranchMessage[] {
  const earlier = branch
    .slice(branch.findLastIndex(({ role }) => role === "user") + 1)
    .filter((message): message is AssistantMessage => message.role === "assistant")
    // pi adds the newest to the branch once it is whole.
    .filter(({ timestamp }) => timestamp !== newest.timestamp);
  const texts: string[] = [];
  let length = 0;
  for (const block of [...earlier, newest].flatMap(({ content }) => content).reverse()) {
    const text = block.type === "text" ? block.text : block.type === "thinking" ? block.thinking : "";
    if (text && length < MAX_TEXT) texts.unshift(text);
    length += text.length;
  }
  const calls = newest.content.filter(({ type }) => type === "toolCall");
  return [...branch, { ...newest, content: [{ type: "text", text: texts.join("\n") }, ...calls] }];
}
