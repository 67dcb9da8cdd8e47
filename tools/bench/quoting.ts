// The keys that it takes to quote the passage that a person's next prompt was about.
// BENCH_CORPUS=/path/to/corpus npm run bench -- quoting
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { textOf } from "../../src/conversation/messages.ts";
import { passagesOf, quotesContinuing, quotesMatching } from "../../src/ghost/quotes.ts";
import { median } from "./measure.ts";

const MOST_KEYS = 6;
const rows = (file) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The fewest keys, the `>` among them, for someone who may type the start of any of the words that are given. */
function keysFor(wanted, passages, words) {
  const starts = words.flatMap((word) => [...word].map((_, at, letters) => letters.slice(0, at + 1).join("")));
  const costs = ["", ...starts].flatMap((typed) => {
    const row = quotesMatching(`>${typed}`, passages).findIndex(({ prompt }) => prompt === `> ${wanted}`);
    const ghost = quotesContinuing(`>${typed}`, passages)[0]?.prompt.slice(1).toLowerCase();
    const isGhost = ghost !== undefined && wanted.toLowerCase().endsWith(ghost);
    // Down opens the list on its first row, and Enter takes a row. One key takes a ghost.
    return [row < 0 ? Infinity : row + 2, isGhost ? 1 : Infinity].map((keys) => 1 + [...typed].length + keys);
  });
  return Math.min(...costs);
}

export function run() {
  const corpus = process.env.BENCH_CORPUS;
  if (!corpus) return console.log("Set BENCH_CORPUS to the folder of the corpus.");
  const ways = { "any of its words": [], "its first word": [], "arrows alone": [] };
  for (const { file, entry, from, to } of rows(new URL("../../fixtures/quoting/labels.ndjson", import.meta.url))) {
    const reply = textOf(rows(join(corpus, file)).find(({ id }) => id === entry).message);
    const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, "");
    const label = letters(reply.slice(from, to));
    const passages = passagesOf(reply);
    // A label may run on past the end of a short sentence.
    const wanted =
      passages.find((each) => letters(each).includes(label)) ??
      passages.find((each) => letters(each).length > 5 && label.startsWith(letters(each.replace(/^\w{1,2}[.)] /, ""))));
    const words = wanted?.match(/[\p{L}\p{N}]+/gu) ?? [];
    const typable = [words, words.slice(0, 1), []];
    for (const [at, way] of Object.values(ways).entries())
      way.push(wanted ? keysFor(wanted, passages, typable[at]) : Infinity);
  }
  console.table(
    Object.entries(ways).map(([typing, keys]) => ({
      typing,
      replies: keys.length,
      [`within ${MOST_KEYS} keys`]: keys.filter((count) => count <= MOST_KEYS).length,
      "median keys": median(keys),
      "not listed": keys.filter((count) => count === Infinity).length,
    })),
  );
}
