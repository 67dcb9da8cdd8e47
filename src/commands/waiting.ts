import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { openScreen } from "./screen.ts";
import { actionOf, footerOf, hint, keysOf } from "./screen-keys.ts";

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
    let progress = "";
    working = work(controller.signal, (said) => {
      progress = said;
      tui.requestRender();
    });
    // Closing after a cancel would close whatever is open by then.
    const finish = (): void => void (controller.signal.aborted || close(true));
    working.then(finish, finish).catch(() => undefined);
    return {
      render: () => [theme.fg("muted", footerOf(progress, hint(keysOf("cancel"), "cancels")))],
      handleInput(data) {
        if (actionOf(data) !== "cancel") return;
        controller.abort();
        close(false);
      },
      invalidate() {},
      dispose: () => controller.abort(),
    };
  });
  return isDone ? working : undefined;
}
