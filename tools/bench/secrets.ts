import { readdirSync } from "node:fs";
import { redact } from "../../src/safety/secrets.ts";
import { readSet, score } from "../../test/safety/secret-set.ts";

/**
 * Rows of `{kind, text, asked?, secret?}`, with JSON escapes inside tokens so that secret scanners pass over them.
 * The rules were fitted to development.ndjson. A model wrote blind.ndjson without sight of them.
 */
const SETS = new URL("../../fixtures/secrets/", import.meta.url);
/** Repeated to make a text: ordinary prose, and then inputs that keep starting a rule and never finish it. */
const UNITS = ["fix the parser, then commit. ", "password=", "pw ", "aA1", "://a:", "4111 ", "curl ", "eyJa-", " "];

export async function run() {
  for (const name of readdirSync(SETS)) {
    const { secrets, lookAlikes, missed, wronglyMasked } = score(readSet(new URL(name, SETS)));
    console.log(`${name}: caught ${share(secrets - missed.length, secrets)}`);
    console.log(`${name}: look-alikes masked ${share(wronglyMasked.length, lookAlikes)}`);
    for (const { kind, masked } of missed) console.log(`  missed (${kind}): ${JSON.stringify(masked)}`);
    for (const { kind, text } of wronglyMasked) console.log(`  masked (${kind}): ${JSON.stringify(text)}`);
  }
  console.log("CPU time to redact. Four times the text should take about four times as long.");
  console.table(
    UNITS.map((unit) => {
      const [small, large] = [100_000, 400_000].map((length) => cpuMs(unit.repeat(length / unit.length)));
      return {
        unit,
        "100 KB, ms": Math.round(small),
        "400 KB, ms": Math.round(large),
        ratio: +(large / small).toFixed(1),
      };
    }),
  );
}

const share = (part, whole) => `${part} of ${whole} (${((100 * part) / whole).toFixed(1)}%)`;

function cpuMs(text) {
  const before = process.cpuUsage();
  redact(text);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}
