// `npm run bench -- [name...]`. docs/contributing.md has the figures. `BENCH_CASE` picks one case of `history`.
import { cpus } from "node:os";

const NAMES = [
  "startup",
  "latency",
  "storage",
  "memory",
  "completion",
  "local-model",
  "seeder",
  "report",
  "history",
  "secrets",
  "quoting",
  "forgetting",
  "spend",
  "compare",
];

const asked = process.argv.slice(2);
const unknown = asked.filter((name) => !NAMES.includes(name));
if (unknown.length > 0) {
  console.error(`No benchmark is named ${unknown.join(", ")}. There are: ${NAMES.join(", ")}.`);
  process.exit(2);
}
console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}`);
for (const name of asked.length > 0 ? asked : NAMES) {
  console.log(`\n## ${name}`);
  await (await import(`./${name}.ts`)).run();
}
