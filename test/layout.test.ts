import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";

const ROOT = fileURLToPath(new URL("../", import.meta.url));
const read = (path) => readFileSync(join(ROOT, path), "utf8");

const LAYERS = [
  ...["launch", "index.ts", "cli", "pi", "commands", "insides.ts", "session", "insight"],
  ...["ghost", "suggestion", "completion", "seed", "guidance", "history", "model"],
  ...["feature.ts", "host.ts", "events.ts", "tally.ts", "proposal.ts", "conversation", "config", "journal"],
  ...["migrations", "store", "safety"],
];

const files = readdirSync(join(ROOT, "src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
const isMigration = (file) => file.startsWith("migrations");

/** A migration may name the type that it produces, wherever that is. */
function importsOf(file) {
  const source = read(join("src", file));
  const counted = isMigration(file) ? source.replace(/^import type [^;]+;/gm, "") : source;
  return [...counted.matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, path]) =>
    normalize(join(dirname(file), path)),
  );
}

it("migrations have one entry", () => {
  const entered = files
    .filter((file) => !isMigration(file))
    .flatMap(importsOf)
    .filter(isMigration);
  expect([...new Set(entered)]).toEqual([join("migrations", "index.ts")]);
});

it("imports only point down the list of layers", () => {
  expect(LAYERS.toSorted()).toEqual(readdirSync(join(ROOT, "src")).sort());
  const rank = (path) => LAYERS.indexOf(path.split(sep)[0]);
  const upward = files.flatMap((file) =>
    importsOf(file)
      .filter((target) => !target.startsWith("..") && !isMigration(target) && rank(target) < rank(file))
      .map((target) => `${file} imports ${target}`),
  );
  expect(upward.join("\n")).toBe("");
});

it("only one bundled file asks where it is", () => {
  expect(files.filter((file) => read(join("src", file)).includes("import.meta"))).toEqual([
    join("store", "package.ts"),
  ]);
});
