import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { matchesKey, truncateToWidth } from "@mariozechner/pi-tui";

/** Holds the keyboard while `work` runs, so that its result opens over no draft. Undefined when the user cancels. */
export async function unlessCancelled<T>(
  ctx: ExtensionContext,
  message: string,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  const controller = new AbortController();
  let working: Promise<T> | undefined;
  const isDone = await ctx.ui.custom<boolean>((_tui, theme, _keybindings, close) => {
    working = work(controller.signal);
    // Closing after a cancel would close whatever is open by then.
    const finish = (): void => void (controller.signal.aborted || close(true));
    working.then(finish, finish).catch(() => undefined);
    return {
      render: (width) => ["", truncateToWidth(theme.fg("muted", ` ${message} Esc cancels`), width, "…"), ""],
      handleInput(data) {
        if (!matchesKey(data, "escape") && !matchesKey(data, "ctrl+c")) return;
        controller.abort();
        close(false);
      },
      invalidate() {},
      dispose: () => controller.abort(),
    };
  });
  return isDone ? working : undefined;
}
