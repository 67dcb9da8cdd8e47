import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { ShellRun } from "../conversation/messages.ts";
import { userCommands } from "./entries.ts";

const POLL_MS = 100;

/**
 * pi has no event for the end of a `!` line, so this watches for its result in the session. `started` returns what to
 * call then.
 */
export function hookShell(pi: ExtensionAPI, started: () => (run: ShellRun, ctx: ExtensionContext) => void): void {
  let check: (() => void) | undefined;
  let timer: NodeJS.Timeout | undefined;
  const stop = (): void => {
    clearInterval(timer);
    check = undefined;
  };
  pi.on("user_bash", (_event, ctx) => {
    check?.();
    stop();
    const [[before], ended] = [userCommands(ctx), started()];
    check = () => {
      try {
        const [run] = userCommands(ctx);
        if (!run || run === before) return;
        stop();
        ended(run, ctx);
      } catch {
        // pi has moved on to another session.
        stop();
      }
    };
    timer = setInterval(check, POLL_MS).unref();
  });
  pi.on("input", () => check?.());
  pi.on("session_shutdown", () => {
    check?.();
    stop();
  });
}
