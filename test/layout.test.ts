import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";

const ROOT = fileURLToPath(new URL("../", import.meta.url));
const read = (path) => readFileSync(join(ROOT, path), "utf8");

it("imports only point down the layout table of docs/architecture.md", () => {
  const order = [...read("docs/architecture.md").matchAll(/^\| `src\/([\w.]+)\/?`/gm)].map(([, name]) => name);
  expect(order.toSorted()).toEqual(readdirSync(join(ROOT, "src")).sort());
  const rank = (path) => order.indexOf(path.split(sep)[0]);
  const files = readdirSync(join(ROOT, "src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
  const upward = files.flatMap((file) =>
    [...read(join("src", file)).matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
      .map(([, specifier]) => normalize(join(dirname(file), specifier)))
      .filter((target) => !target.startsWith("..") && rank(target) < rank(file))
      .map((target) => `${file} imports ${target}`),
  );
  expect(upward).toEqual([]);
});
