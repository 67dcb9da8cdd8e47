import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { type AssistantMessage, isContextOverflow } from "@mariozechner/pi-ai";
import { type ExtensionContext, SettingsManager, shouldCompact } from "@mariozechner/pi-coding-agent";
import type { Branch } from "../conversation/digest.ts";
import type { BranchMessage } from "../conversation/messages.ts";
import { totalTokens } from "../journal/usage.ts";

/** The errors that pi 0.73 retries. It does not export its own test. */
const TRANSIENT = new RegExp(
  [
    "429|50[0234]",
    "overloaded|rate.?limit|too many requests|retry delay",
    "(?:server|internal|network|provider.?returned).?error|service.?unavailable",
    "connection.?(?:error|refused|lost)|websocket.?(?:closed|error)|upstream.?connect",
    "fetch failed|other side closed|socket hang up|reset before headers|did not get a response",
    "timed? ?out|terminated|ended without",
  ].join("|"),
  "i",
);
const MARGIN_MS = 250;
/** How long pi may take to fetch credentials before it announces a compaction. */
const COMPACTION_START_MS = 2000;
const IDLE_CHECKS = 20;

/**
 * pi 0.73 says nothing before it retries or compacts, so this waits as long as that would take to begin.
 * When it does begin, the chart leaves the state that wanted this wait, and `signal` aborts.
 */
export async function waitOutOldHost(ctx: ExtensionContext, branch: Branch, signal: AbortSignal): Promise<void> {
  await nextTurn(undefined, { signal });
  const wait = expectedPause(ctx, branch);
  if (wait > 0) await sleep(wait, undefined, { signal, ref: false });
  for (let check = 0; check < IDLE_CHECKS && !ctx.isIdle(); check++) await sleep(5, undefined, { signal, ref: false });
}

function expectedPause(ctx: ExtensionContext, { messages, compactedSinceLeaf }: Branch): number {
  // After a compaction pi may resend the turn, or send what the user queued meanwhile.
  if (compactedSinceLeaf) return MARGIN_MS;
  const last = messages.findLast((message): message is AssistantMessage => message.role === "assistant");
  if (!last || last.stopReason === "aborted") return 0;
  const window = ctx.model?.contextWindow ?? 0;
  const overflowed = isContextOverflow(last, window);
  const isTransient = last.stopReason === "error" && !overflowed && TRANSIENT.test(last.errorMessage ?? "");
  const tokens = totalTokens(last.usage);
  // Reading pi's settings takes a file lock, so an ordinary turn does not.
  if (!isTransient && !overflowed && tokens < Math.min(window / 2, window - 32_768)) return 0;

  const settings = SettingsManager.create(ctx.cwd);
  if (isTransient) {
    const { enabled, maxRetries, baseDelayMs } = settings.getRetrySettings();
    const attempt = errorsInARow(messages);
    return enabled && attempt <= maxRetries ? baseDelayMs * 2 ** (attempt - 1) + MARGIN_MS : 0;
  }
  const compaction = settings.getCompactionSettings();
  return compaction.enabled && (overflowed || shouldCompact(tokens, window, compaction)) ? COMPACTION_START_MS : 0;
}

function errorsInARow(messages: BranchMessage[]): number {
  const lastOther = messages.findLastIndex((message) => message.role !== "assistant" || message.stopReason !== "error");
  return messages.length - 1 - lastOther;
}
