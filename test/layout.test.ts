import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";

const ROOT = fileURLToPath(new URL("../", import.meta.url));
const read = (path) => readFileSync(join(ROOT, path), "utf8");

const LAYERS = [
  ...["launch", "index.ts", "cli", "pi", "commands", "insides.ts", "session", "insight"],
  ...["ghost", "suggestion", "completion", "seed", "guidance", "history", "model"],
  ...["feature.ts", "host.ts", "events.ts", "proposal.ts", "conversation", "config", "journal", "store", "safety"],
];

it("imports only point down the list of layers", () => {
  expect(LAYERS.toSorted()).toEqual(readdirSync(join(ROOT, "src")).sort());
  const rank = (path) => LAYERS.indexOf(path.split(sep)[0]);
  const files = readdirSync(join(ROOT, "src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
  const upward = files.flatMap((file) =>
    [...read(join("src", file)).matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
      .map(([, specifier]) => normalize(join(dirname(file), specifier)))
      .filter((target) => !target.startsWith("..") && rank(target) < rank(file))
      .map((target) => `${file} imports ${target}`),
  );
  expect(upward.join("\n")).toBe("");
});

it("only one bundled file asks where it is", () => {
  const files = readdirSync(join(ROOT, "src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
  expect(files.filter((file) => read(join("src", file)).includes("import.meta"))).toEqual([
    join("store", "package.ts"),
  ]);
});
