import { readFile } from "node:fs/promises";

export async function releaseVersion(): Promise<string> {
  return JSON.parse(await readFile(new URL("../../package.json", import.meta.url), "utf8")).version;
}
