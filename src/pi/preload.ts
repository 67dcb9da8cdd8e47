import { readFile } from "node:fs/promises";

/** A static import of values: of a file of ours, or of a package other than Node's and pi's. */
const IMPORT = /^(?:import|export) (?!type )[^;]*? from "(?!node:|@mariozechner\/)([^"]+)";$/gm;

/**
 * Loads a module's imports one at a time, leaves first, and calls `pause` before each. pi compiles and runs
 * a whole tree of TypeScript in one go, which would keep a typed key waiting: for seconds, the first time.
 */
export async function preload(url: URL, pause: () => Promise<unknown>, seen: Set<string>): Promise<void> {
  if (seen.has(url.href)) return;
  seen.add(url.href);
  for (const [, specifier = ""] of (await readFile(url, "utf8")).matchAll(IMPORT)) {
    if (specifier.startsWith(".")) await preload(new URL(specifier, url), pause, seen);
    else if (!seen.has(specifier)) {
      seen.add(specifier);
      await pause();
      await import(specifier);
    }
  }
  await pause();
  await import(url.href);
}
