import type { SessionEntry } from "@mariozechner/pi-coding-agent";
import type { BranchMessage } from "../history/messages.ts";

/** pi's current branch, reduced to what a suggestion depends on. */
export interface Branch {
  messages: BranchMessage[];
  /** The agent's last message, unless the user has spoken since. Model changes and `!` lines do not move it. */
  leaf: string | undefined;
  promptIds: string[];
  compactedSinceLeaf: boolean;
}

export function branchOf(entries: readonly SessionEntry[]): Branch {
  const branch: Branch = { messages: [], leaf: undefined, promptIds: [], compactedSinceLeaf: false };
  for (const entry of entries) {
    if (entry.type === "compaction") branch.compactedSinceLeaf = true;
    if (entry.type !== "message") continue;
    branch.messages.push(entry.message);
    if (entry.message.role === "user") {
      branch.promptIds.push(entry.id);
      branch.leaf = undefined;
    } else if (entry.message.role === "assistant") {
      branch.leaf = entry.id;
      branch.compactedSinceLeaf = false;
    }
  }
  return branch;
}
