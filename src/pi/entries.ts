import { AgentSession, type ExtensionContext, type SessionEntry } from "@mariozechner/pi-coding-agent";

/** Whether pi fires `agent_settled`. Events cannot be listed, but the wait for a settled run came with that one. */
export const HAS_AGENT_SETTLED = "waitForIdle" in AgentSession.prototype;

/** The current branch, root first. pi 0.73's own `getBranch` takes quadratic time. */
export function branchEntries({ sessionManager }: ExtensionContext): SessionEntry[] {
  const entries: SessionEntry[] = [];
  for (
    let entry = sessionManager.getLeafEntry();
    entry;
    entry = entry.parentId ? sessionManager.getEntry(entry.parentId) : undefined
  ) {
    entries.push(entry);
  }
  return entries.reverse();
}
