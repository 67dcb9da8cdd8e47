import type { Gate } from "../guidance/index.ts";
import { openCore } from "../session/core.ts";
import type { Session } from "../session/session.ts";
import { type Attachment, createHost } from "./pi-host.ts";

export interface Runtime {
  gate: Gate;
  /** Only in the terminal UI. */
  session?: Session;
  stop(): Promise<void>;
}

export async function startRuntime(attachment: Attachment): Promise<Runtime> {
  const { ctx, editor } = attachment;
  const host = createHost(attachment);
  if (!editor) return openCore(host);
  const { GhostLayer } = await import("./editor/ghost-layer.ts");
  const session = await (await import("../session/session.ts")).openSession(host);
  editor.setLayer(
    new GhostLayer({
      ghosts: session.ghosts,
      settings: session.settings,
      openHistory: () => attachment.runCommand("history"),
      warningTint: (text) => ctx.ui.theme.fg("warning", text),
      commandSent: (text) => session.commandSent(text),
      defect: session.journal.defect,
    }),
  );
  return { gate: session.gate, session, stop: () => session.stop() };
}
