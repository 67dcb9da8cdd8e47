import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** The path of a file that ships with us. No other bundled file may use `import.meta`, which is this file's there. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export function releaseVersion(): string {
  return JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version;
}
