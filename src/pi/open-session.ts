import { readConfig } from "../config/settings.ts";
import { openCore, type SessionCore } from "../session/core.ts";
import { openSession, type Session } from "../session/session.ts";
import { GhostLayer } from "./editor/ghost-layer.ts";
import { type Attachment, createHost } from "./pi-host.ts";
import { client } from "./rpc.ts";

export { GhostLayer };

/** The whole session in the terminal UI, and in RPC mode with suggestions switched on. Elsewhere only its core. */
export async function open(pi: Omit<Attachment, "isSuggesting">): Promise<{ core: SessionCore; session?: Session }> {
  const { editor, ctx, requests } = pi;
  const isSuggesting =
    editor !== undefined || (ctx.hasUI && (client.wantsSuggestions ?? (await readConfig()).suggestion.rpc));
  const host = createHost({ ...pi, isSuggesting });
  if (!isSuggesting) requests.stop();
  const session = isSuggesting ? await openSession(host) : undefined;
  return { core: session ?? (await openCore(host, { watch: false })), session };
}
