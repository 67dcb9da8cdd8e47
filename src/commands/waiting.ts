import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { matchesKey } from "@mariozechner/pi-tui";
import { openScreen } from "./screen.ts";

/**
 * Holds the keyboard while `work` runs, so that its result opens over no draft. `say` shows its progress.
 * Undefined, at once, when the user cancels.
 */
export async function unlessCancelled<T>(
  ctx: ExtensionContext,
  message: string,
  work: (signal: AbortSignal, say: (progress: string) => void) => Promise<T>,
): Promise<T | undefined> {
  const controller = new AbortController();
  let working: Promise<T> | undefined;
  const isDone = await openScreen<boolean>(ctx, message, (tui, theme, close) => {
    let footer = "Esc cancels";
    working = work(controller.signal, (progress) => {
      footer = `${progress} · Esc cancels`;
      tui.requestRender();
    });
    // Closing after a cancel would close whatever is open by then.
    const finish = (): void => void (controller.signal.aborted || close(true));
    working.then(finish, finish).catch(() => undefined);
    return {
      render: () => [theme.fg("muted", footer)],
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
