// `npm run charts [name...]`: prints the charts in machines/ as Markdown.
import { CHARTS } from "../../machines/charts.ts";
import { describeChart, LEGEND } from "./charts.ts";

const names = CHARTS.map(({ name }): string => name);
const asked = process.argv.slice(2);
const unknown = asked.filter((name) => !names.includes(name));
if (unknown.length > 0) {
  console.error(`No chart is named ${unknown.join(", ")}. There are: ${names.join(", ")}.`);
  process.exit(2);
}
const chosen = CHARTS.filter(({ name }) => asked.length === 0 || asked.includes(name));
console.log([LEGEND, ...chosen.map(describeChart)].join("\n\n"));
