import { readFileSync } from "node:fs";
import { redact } from "../../src/safety/secrets.ts";

/** A fragment this long is most of a short password, and enough to search for a long one. */
const FRAGMENT = 8;

export function readSet(file) {
  return readFileSync(file, "utf8")
    .split("\n")
    .filter((line) => line.trim() !== "")
    .map((line) => JSON.parse(line));
}

/** A secret is missed if it, or any eight characters of it that stand nowhere else in the text, survive. */
export function score(rows) {
  const results = rows.map((row) => ({ ...row, masked: redact(row.text, { asked: row.asked }) }));
  const secrets = results.filter(({ secret }) => secret);
  const lookAlikes = results.filter(({ secret }) => !secret);
  return {
    secrets: secrets.length,
    lookAlikes: lookAlikes.length,
    missed: secrets.filter(survives),
    wronglyMasked: lookAlikes.filter(({ text, masked }) => masked !== text),
  };
}

function survives({ text, secret, masked }) {
  const around = text.replaceAll(secret, "\n");
  const fragments = Array.from({ length: secret.length - FRAGMENT + 1 }, (_, at) => secret.slice(at, at + FRAGMENT));
  return masked.includes(secret) || fragments.some((part) => masked.includes(part) && !around.includes(part));
}
