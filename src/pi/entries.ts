import { type ExtensionContext, type SessionEntry, VERSION } from "@mariozechner/pi-coding-agent";

/** Whether pi fires `agent_settled`. */
export const HAS_AGENT_SETTLED = VERSION.localeCompare("0.80.4", "en", { numeric: true }) >= 0;

/** The current branch from its leaf up. pi 0.73's own `getBranch` takes quadratic time. */
export function* entriesUpward({ sessionManager }: ExtensionContext): Generator<SessionEntry> {
  for (let entry = sessionManager.getLeafEntry(); entry; entry = sessionManager.getEntry(entry.parentId ?? ""))
    yield entry;
}

/** The current branch, root first. */
export function branchEntries(ctx: ExtensionContext): SessionEntry[] {
  return [...entriesUpward(ctx)].reverse();
}
