// npx jiti test/safety/score.ts FILE...: how the detector does on sets like those in fixtures/secrets/.
import { readSet, score } from "./secret-set.ts";

const share = (part, whole) => `${part} of ${whole} (${((100 * part) / whole).toFixed(1)}%)`;

for (const file of process.argv.slice(2)) {
  const { secrets, lookAlikes, missed, wronglyMasked } = score(readSet(file));
  for (const { kind, masked } of missed) console.log(`missed (${kind}): ${JSON.stringify(masked)}`);
  for (const { kind, text } of wronglyMasked) console.log(`masked (${kind}): ${JSON.stringify(text)}`);
  console.log(
    `${file}: caught ${share(secrets - missed.length, secrets)}; look-alikes masked ${share(wronglyMasked.length, lookAlikes)}`,
  );
}
