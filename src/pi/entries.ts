import { type ExtensionContext, type SessionEntry, VERSION } from "@mariozechner/pi-coding-agent";

/** pi 1.x has `agent_settled`, and fills the editor's history before extensions are bound. */
export const IS_NEW_HOST = !VERSION.startsWith("0.");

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
