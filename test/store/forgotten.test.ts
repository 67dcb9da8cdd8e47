import fc from "fast-check";
import { expect, test } from "vitest";
import { HashSearch, hashOf } from "../../src/store/hash-search.ts";
import { scratch } from "../journal/scratch.ts";

test("hashes find what a search for the texts themselves finds", () => {
  const text = (maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "é"), minLength: 1, maxLength });
  const property = fc.property(fc.uniqueArray(text(5)), text(40), (wanted, line) => {
    const found = new HashSearch(wanted.map(hashOf)).spansIn(line).map(({ from, to }) => `${from} ${to}`);
    const places = wanted.flatMap((each) =>
      [...line].flatMap((_, at) => (line.startsWith(each, at) ? `${at} ${at + each.length}` : [])),
    );
    expect(found.sort()).toEqual(places.sort());
  });
  fc.assert(property, { seed: 1 });
});

test("a text that has passed is checked again once more is forgotten", async () => {
  const { forgotten } = scratch().project;
  await forgotten.add(Array.from({ length: 100 }, (_, n) => ({ kind: "text", text: `client ${n}.` })));
  expect(forgotten.mask("feed the walrus for client 57.")).toBe("feed the walrus for … …");
  expect(forgotten.mask("feed the walrus")).toBe("feed the walrus");
  await forgotten.add([{ kind: "text", text: "walrus" }]);
  expect(forgotten.mask("feed the walrus")).toBe("feed the …");
});
