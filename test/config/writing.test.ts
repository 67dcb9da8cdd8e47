import { execFile } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readFileSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import fc from "fast-check";
import { parse as parseJsonc } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import * as edits from "../../src/config/edits.ts";
import { parse } from "../../src/config/jsonc.ts";
import { KEYS, keyNamed } from "../../src/config/keys.ts";
import { symlink } from "../support/platform.ts";
import { golden, place } from "./setup.ts";

const LEVEL = keyNamed("logging.level");
const COMMENTED = `// top
{
\t"mine": [1,2], // unknown
\t"suggestion": {
\t\t// why 90
\t\t"maxSuggestionChars": 90, // not 80
\t\t/* between */
\t\t"strategy": "compact" // for now
\t},
\t"reseed": { "enabled": false, }, "seed": { // none
\t}
}
`;

describe("an edit", () => {
  test("changes only its own characters", () => {
    const set = (name, value) => edits.setKey(COMMENTED, keyNamed(name), value);
    expect(set("suggestion.maxSuggestionChars", 7)).toBe(COMMENTED.replace(": 90", ": 7"));
    expect(set("suggestion.maxToolSignals", 1)).toBe(
      COMMENTED.replace("// why 90", '"maxToolSignals": 1,\n\t\t// why 90'),
    );
    expect(edits.removeKeys(COMMENTED, (name) => name === "suggestion.strategy")).toBe(
      COMMENTED.replace('"strategy": "compact" ', "").replace("90, //", "90 //"),
    );
  });

  test("is undone by removing the key", () => {
    const text = golden("config-8.json").replaceAll("\n", "\r\n");
    const changed = edits.setKey(text, LEVEL, "warn");
    expect(changed).not.toMatch(/[^\r]\n/);
    expect(edits.removeKeys(changed, (name) => name === LEVEL.name)).toBe(text);
  });

  test("reaches the copy of a key that counts", () => {
    const text = '{"logging": {"level": "debug"}, "Logging.Level": "error"}';
    expect(edits.setKey(text, LEVEL, "warn")).toBe(text.replace("error", "warn"));
    expect(edits.removeKeys(text, (name) => name.toLowerCase() === LEVEL.name)).toBe("{}");
  });

  test("takes out many keys at once", () => {
    expect(edits.removeKeys(golden("config-8.json"), () => true)).toBe('{\n  "schemaVersion": 8\n}\n');
  });

  test("in any sequence keeps every comment and every other key", () => {
    const starts = fc.constantFrom(
      COMMENTED,
      COMMENTED.replaceAll("\n", "\r\n"),
      golden("config-8.json"),
      "{}",
      "// a",
    );
    const steps = fc.array(fc.tuple(fc.constantFrom(...KEYS), fc.boolean()), { maxLength: 30, size: "max" });
    const comments = (text) => text.match(/\/\/[^\r\n]*|\/\*.*?\*\//g);
    const flat = (text) =>
      Object.fromEntries(
        Object.entries(parseJsonc(text) ?? {}).flatMap(([name, value]) =>
          value.constructor === Object
            ? Object.entries(value).map(([short, leaf]) => [`${name}.${short}`, leaf])
            : [[name, value]],
        ),
      );
    const check = (start, changes) => {
      const expected = flat(start);
      let text = start;
      for (const [key, isSet] of changes) {
        text = isSet ? edits.setKey(text, key, key.initial) : edits.removeKeys(text, (name) => name === key.name);
        expected[key.name] = isSet ? key.initial : undefined;
      }
      expect(parse(text).error).toBeUndefined();
      expect(flat(text)).toEqual(expected);
      expect(comments(text)).toEqual(comments(start));
    };
    fc.assert(fc.property(starts, steps, check), { seed: 7, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
  });
});

describe("a file", () => {
  test("is created sparse, with a version; a reset of nothing creates nothing", async () => {
    const at = place();
    const { settings } = await at.open();
    expect(await settings.unset("project", () => true)).toBe(false);
    expect(existsSync(join(at.root, ".pi"))).toBe(false);
    await settings.set("project", LEVEL, "warn");
    expect(at.read("project")).toBe(`${JSON.stringify({ schemaVersion: 8, logging: { level: "warn" } }, null, 2)}\n`);
  });

  test("is copied before it is first replaced", async () => {
    const at = place({ project: golden("config-8.json") });
    const { settings } = await at.open();
    await settings.set("project", LEVEL, "warn");
    await settings.set("project", LEVEL, "error");
    expect(readFileSync(`${at.paths.project}.original`, "utf8")).toBe(golden("config-8.json"));
  });

  test.each([
    ["UTF-8 with a BOM", (text) => Buffer.from(`\ufeff${text}`)],
    ["UTF-16 BE", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
    ["UTF-16 LE", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ])("in %s is saved as UTF-8, with nothing lost", async (_name, save) => {
    const text = (instruction) => `{"suggestion": {"customInstruction": "${instruction}"}} // été`;
    const at = place({ user: save(text("old")) });
    const { settings } = await at.open();
    await settings.set("user", keyNamed("suggestion.customInstruction"), "短");
    expect(at.read("user")).toBe(text("短"));
    expect(settings.current().suggestion.customInstruction).toBe("短");
  });

  test.each([
    ['{\n"a": 1\n"b": 2}', /cannot be parsed at line 3/],
    ['{"schemaVersion": 9}', /newer release/],
  ])("%j is not overwritten", async (project, message) => {
    const at = place({ project });
    await expect((await at.open()).settings.set("project", LEVEL, "warn")).rejects.toThrow(message);
    expect(at.read("project")).toBe(project);
  });

  test("is not taken past its limit", async () => {
    const project = `{} //${"x".repeat(256 * 1024 - 10)}`;
    const at = place({ project });
    await expect((await at.open()).settings.set("project", LEVEL, "warn")).rejects.toThrow(/would pass the limit/);
    expect(at.read("project")).toBe(project);
  });

  test("of the user's that is a link stays a link", async () => {
    const at = place({ "dotfiles/config.json": "{}" });
    mkdirSync(dirname(at.paths.user), { recursive: true });
    symlink(join(at.base, "dotfiles/config.json"), at.paths.user);
    await (await at.open()).settings.set("user", LEVEL, "warn");
    expect(lstatSync(at.paths.user).isSymbolicLink()).toBe(true);
    expect(at.read("user")).toContain("warn");
  });

  test("locked by a killed process is taken over", async () => {
    const at = place({ project: "{}" });
    mkdirSync(`${at.paths.project}.lock`);
    utimesSync(`${at.paths.project}.lock`, 1, 1);
    await (await at.open()).settings.set("project", LEVEL, "warn");
    expect(at.read("project")).toContain("warn");
  });

  test("loses no key to two processes", { timeout: 120_000 }, async () => {
    const at = place();
    const jiti = fileURLToPath(new URL("../../node_modules/jiti/lib/jiti-cli.mjs", import.meta.url));
    const program = [jiti, fileURLToPath(new URL("./writer.ts", import.meta.url)), at.root, at.home];
    await Promise.all(["0", "1"].map((half) => promisify(execFile)(process.execPath, [...program, half])));
    expect((await at.open()).settings.layer("user").size).toBe(KEYS.length);
  });
});

describe("variants", () => {
  test("are created, copied, renamed, changed and deleted, and the active name follows", async () => {
    const at = place({ variants: golden("variants-1.json").replace('"compact",', '"compact", /* mine */') });
    const { settings } = await at.open();
    await settings.editVariants((text) => edits.duplicateVariant(text, "brief", "copy"));
    await settings.editVariants((text) => edits.renameVariant(text, "Brief", "short"));
    await settings.editVariants((text) => edits.createVariant(text, "toString"));
    await settings.set("variant", keyNamed("suggestion.maxSuggestionChars"), 11);
    expect(settings.variantNames().sort()).toEqual(["copy", "default", "full", "short", "toString"]);
    expect(settings.current().suggestion.maxSuggestionChars).toBe(11);
    expect(settings.withVariant("copy").suggestion.maxSuggestionChars).toBe(40);
    expect(at.read("variants").match(/mine/g)).toHaveLength(1);
    await expect(settings.set("variant", LEVEL, "warn")).rejects.toThrow(/cannot set logging.level/);
    await settings.editVariants((text) => edits.deleteVariant(text, "short"));
    expect([settings.variantName(), settings.problems()]).toEqual(["default", []]);
  });

  test.each([
    [(text) => edits.useVariant(text, "nope"), /no variant nope. There are: default, brief, full/],
    [(text) => edits.createVariant(text, "FULL"), /already/],
    [(text) => edits.createVariant(text, "a b"), /letters and digits/],
    [(text) => edits.renameVariant(text, "brief", "full"), /already/],
    [(text) => edits.renameVariant(text, "default", "x"), /cannot be renamed/],
    [(text) => edits.deleteVariant(text, "default"), /cannot be renamed or deleted/],
  ])("refusal %#", (edit, message) => {
    expect(() => edit(golden("variants-1.json"))).toThrow(message);
  });
});
