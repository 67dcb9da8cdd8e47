import { type FSWatcher, watch } from "node:fs";
import { basename, dirname } from "node:path";

const DEBOUNCE_MS = 200;

/**
 * Calls back when a file under `root` may have changed. Its folders may not exist yet, or be deleted, so each
 * one on the way down is watched for the next name. Returns the function that stops it.
 */
export function watchFile(root: string, file: string, onChange: () => void): () => void {
  let watchers: FSWatcher[] = [];
  let timer: NodeJS.Timeout | undefined;

  function arm(): void {
    for (let path = file; path !== root && path !== dirname(path); path = dirname(path)) {
      const wanted = basename(path);
      try {
        const watcher = watch(
          dirname(path),
          { persistent: false },
          (_, name) => (name ?? wanted) === wanted && touch(),
        );
        watchers.push(watcher.on("error", () => watcher.close()));
      } catch {
        // No such folder yet, or no watches left. Each turn reads the file anyway.
      }
    }
  }

  function touch(): void {
    clearTimeout(timer);
    timer = setTimeout(() => {
      stop();
      arm();
      onChange();
    }, DEBOUNCE_MS).unref();
  }

  function stop(): void {
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
    watchers = [];
  }

  arm();
  return stop;
}
