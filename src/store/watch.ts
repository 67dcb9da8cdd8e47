import { unwatchFile, watchFile } from "node:fs";

const POLL_MS = 200;

/** Returns the function that ends the watch. Polling, unlike `fs.watch`, follows a missing folder, a rename and a link. */
export function watchFiles(paths: string[], onChange: () => void): () => void {
  for (const path of new Set(paths)) watchFile(path, { interval: POLL_MS, persistent: false }, onChange);
  return () => {
    for (const path of paths) unwatchFile(path, onChange);
  };
}
