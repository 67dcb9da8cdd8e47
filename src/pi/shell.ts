import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { ShellRun } from "../conversation/messages.ts";
import { entriesUpward } from "./entries.ts";

const POLL_MS = 100;
const MAX_PENDING = 20;

type Ended = (run: ShellRun, ctx: ExtensionContext) => void;

/**
 * pi has no event for the end of a `!` line, so this watches for its result in the session. One that ran during a turn
 * gets there after the turn, or on pi 0.73 just before the next. `started` returns what to call then.
 */
export function hookShell(pi: ExtensionAPI, started: (command: string) => Ended): void {
  const seen = new WeakSet<ShellRun>();
  let pending: { command: string; ended: Ended }[] = [];
  let timer: NodeJS.Timeout | undefined;

  function check(ctx: ExtensionContext): void {
    try {
      for (const run of runsSinceLastPrompt(ctx).filter((each) => !seen.has(each))) {
        seen.add(run);
        const waiting = pending.find(({ command }) => command === run.command);
        pending = pending.filter((each) => each !== waiting);
        waiting?.ended(run, ctx);
      }
    } catch {
      // pi has moved on to another session.
      pending = [];
    }
    if (pending.length === 0) clearInterval(timer);
  }

  pi.on("user_bash", ({ command }, ctx) => {
    check(ctx);
    pending = [...pending, { command, ended: started(command) }].slice(-MAX_PENDING);
    clearInterval(timer);
    timer = setInterval(check, POLL_MS, ctx).unref();
  });
  pi.on("before_agent_start", (_event, ctx) => void (pending.length > 0 && check(ctx)));
  pi.on("session_shutdown", (_event, ctx) => {
    if (pending.length > 0) check(ctx);
    clearInterval(timer);
  });
}

/** Oldest first. */
function runsSinceLastPrompt(ctx: ExtensionContext): ShellRun[] {
  const runs: ShellRun[] = [];
  for (const entry of entriesUpward(ctx)) {
    const message = entry.type === "message" ? entry.message : undefined;
    if (message?.role === "user") break;
    if (message?.role === "bashExecution") runs.unshift(message);
  }
  return runs;
}
