import { type ExtensionContext, type SessionEntry, VERSION } from "@mariozechner/pi-coding-agent";

/** Whether pi fires `agent_settled`. */
export const HAS_AGENT_SETTLED = VERSION.localeCompare("0.80.4", "en", { numeric: true }) >= 0;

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
