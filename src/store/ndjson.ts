import ndjson from "ndjson";

/** The JSON objects in NDJSON bytes, and how many other lines there were. */
export async function parseLines(bytes: Buffer): Promise<{ objects: unknown[]; damaged: number }> {
  const lines = bytes
    .toString("utf8")
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "");
  // ndjson drops bad lines silently and ends at a bare `null`, so it gets only what could be an object.
  const parser = ndjson.parse({ strict: false });
  const objects: unknown[] = [];
  await new Promise((resolve, reject) => {
    parser.on("data", (object) => objects.push(object)).on("end", resolve);
    parser.on("error", reject).end(lines.filter((line) => line.startsWith("{")).join("\n"));
  });
  return { objects, damaged: lines.length - objects.length };
}
