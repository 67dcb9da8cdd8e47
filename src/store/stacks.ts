import { SourceMap } from "node:module";

let bundle: { filename: string; readMap(): string; map?: SourceMap } | undefined;

/** Node's own support would read the map at every start, and change pi's stacks too. */
export function mapStacks(filename: string, readMap: () => string): void {
  bundle = { filename, readMap };
}

/** An error's stack, with each place in the bundle as its source file and line. */
export function stackOf(error: unknown): string[] {
  const stack = error instanceof Error ? (error.stack ?? "") : "";
  return stack.replace(/([\w.-]+):(\d+):(\d+)/g, inSource).split("\n");
}

function inSource(place: string, file: string, line: string, column: string): string {
  if (file !== bundle?.filename) return place;
  try {
    bundle.map ??= new SourceMap(JSON.parse(bundle.readMap()));
    const found = bundle.map.findEntry(Number(line) - 1, Number(column) - 1);
    return "originalSource" in found ? `${found.originalSource}:${found.originalLine + 1}` : place;
  } catch {
    // A newer build has replaced the map.
    return place;
  }
}
