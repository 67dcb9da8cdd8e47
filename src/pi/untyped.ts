import { appendFile, mkdir, rename, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { typedText, UNTYPED_FILES } from "../history/messages.ts";
import { createQueue, waitAtMost } from "../store/async.ts";

/** About 40,000 messages. */
const ROTATE_BYTES = 1024 * 1024;
const MAX_PENDING = 50;
const SHUTDOWN_WAIT_MS = 500;

/**
 * Records which user messages no person typed, since pi's session files do not say. Only a timestamp is stored.
 * This runs in every mode and on the start-up path, so it does without `StateFolder`.
 */
export function hookUntyped(
  pi: ExtensionAPI,
  { isTerminal, onUntyped }: { isTerminal(): boolean; onUntyped(timestamp: number): void },
): void {
  const enqueue = createQueue();
  let pending: string[] = [];
  let writing: Promise<unknown> | undefined;
  // Print mode calls its input interactive too.
  pi.on("input", ({ text, source }) => {
    if (source === "interactive" && isTerminal())
      pending = [...pending, comparable({ content: text })].slice(-MAX_PENDING);
  });
  pi.on("message_start", ({ message }, ctx) => {
    if (message.role !== "user") return;
    const at = pending.indexOf(comparable(message));
    if (at >= 0) return void pending.splice(at, 1);
    onUntyped(message.timestamp);
    if (ctx.sessionManager.getSessionFile()) writing = enqueue(() => record(message.timestamp)).catch(() => undefined);
  });
  pi.on("session_shutdown", () => waitAtMost(SHUTDOWN_WAIT_MS, writing));
}

function comparable(message: { content?: unknown }): string {
  return typedText(message).replace(/\s+/g, " ");
}

async function record(timestamp: number): Promise<void> {
  const folder = join(homedir(), ".pi", "suggester");
  const file = join(folder, UNTYPED_FILES.current);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const size = (await stat(file).catch(() => undefined))?.size ?? 0;
  if (size > ROTATE_BYTES) await rename(file, join(folder, UNTYPED_FILES.previous));
  await appendFile(file, `${JSON.stringify({ v: 1, at: timestamp })}\n`, { mode: 0o600 });
}
