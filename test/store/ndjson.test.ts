import { expect, test } from "vitest";
import { readNdjson } from "../../src/store/ndjson.ts";

async function read(text, isValid = (_row) => true) {
  const rows = [];
  const damaged = await readNdjson(Buffer.from(text), (row) => isValid(row) && rows.push(row));
  return { rows, damaged };
}

test("a BOM, CRLF, empty lines and a missing last newline are no damage", async () => {
  expect(await read('\ufeff{"a":1}\r\n\r\n\n{"a":2}')).toEqual({ rows: [{ a: 1 }, { a: 2 }], damaged: 0 });
});

test("each bad line is counted, and costs no other", async () => {
  const bad = ["null", "7", "[]", '{"torn":', "\0\0", `{"long":"${"x".repeat(3_000_000)}"}`, '{"a":0}'];
  const text = bad.map((line, at) => `${line}\n{"a":${at + 1}}\n`).join("");
  expect(await read(text, ({ a }) => a !== 0)).toEqual({ rows: bad.map((_, at) => ({ a: at + 1 })), damaged: 7 });
});

test("characters and lines that straddle chunks arrive whole", async () => {
  const rows = Array.from({ length: 5000 }, (_, n) => ({ n, text: "猫🐈".repeat(n % 17) }));
  expect(await read(rows.map((row) => JSON.stringify(row)).join("\n"))).toEqual({ rows, damaged: 0 });
});
