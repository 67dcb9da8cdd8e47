import { existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parseDocument } from "../../src/config/files.ts";
import { KEYS, keyNamed } from "../../src/config/keys.ts";
import { readLayers } from "../../src/config/layers.ts";
import { findModel } from "../../src/config/models.ts";
import { DEFAULT_CONFIG } from "../../src/config/schema.ts";
import { symlink } from "../support/platform.ts";
import { golden, place } from "./setup.ts";

const eventually = (check) => vi.waitFor(check, { timeout: 20_000 });

describe("layers", () => {
  test("with no file the defaults apply, and nothing is created or said", async () => {
    const at = place();
    const { settings, notices } = await at.open({ watch: true });
    expect(settings.current()).toEqual(DEFAULT_CONFIG);
    expect([notices, settings.problems(), settings.variantNames()]).toEqual([[], [], ["default"]]);
    expect([at.root, at.home].map((folder) => existsSync(join(folder, ".pi")))).toEqual([false, false]);
  });

  test("the files of pi-prompt-suggester open as they are, each layer over the last", async () => {
    const user = { suggestion: { maxSuggestionChars: 150, maxToolSignals: 3 }, reseed: { turnCheckInterval: 2 } };
    const at = place({ user, project: golden("config-8.json"), variants: golden("variants-1.json") });
    const { settings } = await at.open();
    await settings.trust(settings.untrusted());
    expect(settings.current()).toMatchObject({
      suggestion: {
        maxSuggestionChars: 40,
        maxToolSignals: 3,
        strategy: "compact",
        ghostAcceptKeys: ["right", "space"],
      },
      reseed: { turnCheckInterval: 4 },
      steering: { maxChangedExamples: 2 },
      inference: { suggesterModel: "local/other", seederThinking: "medium" },
    });
    const origins = [
      "suggestion.maxSuggestionChars",
      "reseed.turnCheckInterval",
      "suggestion.maxToolSignals",
      "enabled",
    ];
    expect(origins.map((name) => settings.entry(keyNamed(name)).origin)).toEqual([
      "variant",
      "project",
      "user",
      "default",
    ]);
    expect(settings.withVariant("default").suggestion).toMatchObject({
      strategy: "transcript-cache",
      maxSuggestionChars: 90,
    });
    expect(settings.withVariant("full").inference.suggesterThinking).toBe("minimal");
    expect(settings.withVariant("constructor")).toBeUndefined();
    expect(settings.problems()).toEqual([]);
    expect(at.read("project")).toBe(golden("config-8.json"));
  });

  test("in the home folder the one file is the user's", async () => {
    const at = place({ user: { budget: { sessionUsd: 9 }, typo: 1 } });
    const { settings, notices } = await at.open({ cwd: at.home });
    expect(settings.current().budget.sessionUsd).toBe(9);
    expect(notices).toHaveLength(1);
  });
});

describe("a file as people save it", () => {
  const clean =
    '{\n"suggestion": {"ghostAcceptKeys": ["space"], "customInstruction": "été", "maxToolSignals": 2},\n"enabled": false\n}';
  const utf16 = (text) => Buffer.from(text, "utf16le");
  test.each([
    ["BOM", `\ufeff${clean}`],
    ["UTF-16 LE", utf16(`\ufeff${clean}`)],
    ["UTF-16 BE", utf16(`\ufeff${clean}`).swap16()],
    ["two BOMs", `\ufeff\ufeff${clean}`],
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["comments", `// mine\n${clean.replace("false", "false /* for now */")}`],
    ["trailing commas", clean.replace('"]', '",]').replace("false", "false,")],
    ["letter case", clean.replace("space", "Space").replace("ghostAccept", "GhostAccept")],
    ["quoted number and boolean", clean.replace("2", '"2"').replace("false", '"False"')],
    ["one key for a list", clean.replace('["space"]', '"space"')],
  ])("%s", async (_name, content) => {
    const at = place({ user: content });
    const { settings, notices } = await at.open();
    expect(settings.current()).toMatchObject({
      enabled: false,
      suggestion: { ghostAcceptKeys: ["space"], customInstruction: "été", maxToolSignals: 2 },
    });
    expect(notices).toEqual([]);
    expect(readFileSync(at.paths.user)).toEqual(Buffer.from(content));
  });

  test.each([
    ["Latin-1", Buffer.from(clean, "latin1"), "line 2", 2],
    ["UTF-16 with no BOM", utf16(clean), "line 1", 8],
    ["UTF-16 cut short", utf16(`\ufeff${clean} `).subarray(0, -1), "line 4", 2],
  ])("%s is named, what is readable applies, and no command rewrites it", async (_name, content, line, signals) => {
    const at = place({ user: content });
    const { settings, notices } = await at.open();
    expect(notices).toEqual([expect.stringMatching(`is not UTF-8.*${line}.*Save it as UTF-8`)]);
    expect(settings.current()).toMatchObject({ enabled: false, suggestion: { maxToolSignals: signals } });
    await expect(settings.set("user", keyNamed("logging.level"), "warn")).rejects.toThrow(/not UTF-8/);
    expect(readFileSync(at.paths.user)).toEqual(content);
  });

  test.each(["none", "(none)", "", []])("an empty list, written as %j", async (importFrom) => {
    const { settings, notices } = await place({ user: { completion: { importFrom } } }).open();
    expect([settings.entry(keyNamed("completion.importFrom")), notices]).toMatchObject([
      { value: [], origin: "user" },
      [],
    ]);
  });

  test.each(["", " \n", "\ufeff", "// nothing yet"])("empty: %j", async (content) => {
    const { settings, notices } = await place({ user: content, variants: content }).open();
    expect([settings.current(), notices]).toEqual([DEFAULT_CONFIG, []]);
  });
});

describe("problems", () => {
  test("each names the file, the key and what is allowed, once, and the rest applies", async () => {
    const project = `{\n"suggestion": {\n"ghostAcceptKeys": ["enter"],\n"maxSugestionChars": 5,\n"minConfidence": 1}}`;
    const { settings, notices } = await place({ project }).open();
    expect(notices).toEqual([
      expect.stringMatching(/^\.pi\/suggester\/config\.json, line 3: suggestion.ghostAcceptKeys must be .* right, end/),
      expect.stringMatching(
        /line 4: There is no key suggestion.maxSugestionChars. Did you mean suggestion.maxSuggestionChars/,
      ),
    ]);
    expect(settings.current().suggestion).toMatchObject({
      ghostAcceptKeys: ["right", "end", "tab"],
      minConfidence: 1,
    });
    await settings.set("project", keyNamed("logging.level"), "warn");
    expect(notices).toHaveLength(2);
    await settings.unset("project", (name) => /Sugestion|Accept/.test(name));
    expect(settings.problems()).toEqual([]);
  });

  test("a syntax error names its line, and does not undo the off switch", async () => {
    const { settings, notices } = await place({ user: '{\n"logging": {}\n"enabled": false\n}' }).open();
    expect(notices).toEqual([expect.stringContaining("~/.pi/suggester/config.json cannot be parsed at line 3")]);
    expect(settings.current().enabled).toBe(false);
  });

  test.each([
    ["no opening brace", '"enabled": false\n}'],
    ["a section left open", '{"completion": {"scope": "all",\n"enabled": false\n}'],
    ["a list left open", '{"suggestion": {"ghostAcceptKeys": ["tab"},\n"enabled": false\n}'],
    ["a brace too many", '{"logging": {}},\n"enabled": false\n}'],
    ["a comment left open", '{/* mine\n"enabled": false\n}'],
    ["curly quotes", "{“enabled”: false}"],
    ["a slip in the switch itself", '{"enabled": fals}'],
    ["too much nesting", `{"enabled": false, "a": ${"[".repeat(100_000)}`],
  ])("the off switch holds in a file with %s", async (_name, text) => {
    for (const scope of ["user", "project"]) {
      const { settings, notices } = await place({ [scope]: text }).open();
      expect([settings.current().enabled, notices]).toEqual([false, [expect.stringContaining("stays off")]]);
    }
  });

  test.each([
    '{"logging": {"level": "warn"}',
    '{"enabled": true, "reseed": {"enabled": false}',
    '{"reseed": {"enabled": true}, "suggestion": {"customInstruction": "keep lint enabled here"}',
    '{"schemaVersion": 99, "reseed": {"enabled": false}}',
  ])("nothing is switched off by %s", async (user) => {
    const { settings, notices } = await place({ user }).open();
    expect([settings.current().enabled, notices]).toEqual([true, [expect.not.stringContaining("stays off")]]);
  });

  test("a missing active variant falls back to default", async () => {
    const variants = { activeVariant: "gone", variants: { a: { sessionUsd: 99 }, "\x1b[31mb": {}, c: 4 } };
    const { settings } = await place({ variants }).open();
    expect([settings.variantName(), settings.variantNames()]).toEqual(["default", ["default", "a"]]);
    expect(settings.problems()).toHaveLength(4);
  });

  test("an instruction is bounded and plain, and never part of a problem", async () => {
    const { settings } = await place({
      user: { suggestion: { customInstruction: ["private words"] } },
      project: { suggestion: { customInstruction: `\x1b]52;c;eA==\x07\u{e0041}private ${"x".repeat(9000)}` } },
    }).open();
    await settings.trust(settings.untrusted());
    expect(settings.current().suggestion.customInstruction).toBe(`private ${"x".repeat(3992)}`);
    expect(settings.problems()).toHaveLength(2);
    expect(settings.problems().join()).not.toContain("private");
  });

  test.each([
    ["too large", " ".repeat(300_000), /over the limit/],
    ["too deep", `{"a":${"[".repeat(100_000)}`, /nested too deeply/],
    ["too deep, behind wrong brackets", `{"a":${"[}".repeat(50_000)}`, /cannot be parsed/],
    ["not an object", "[1]", /line 1: \{ expected/],
  ])("%s", async (_name, project, message) => {
    const { settings, notices } = await place({ project }).open();
    expect([settings.current(), notices]).toEqual([DEFAULT_CONFIG, [expect.stringMatching(message)]]);
  });

  test("a flood of problems gives a few notices", async () => {
    const project = Object.fromEntries(Array.from({ length: 900 }, (_, index) => [`k${index}`, 1]));
    expect((await place({ project }).open()).notices).toHaveLength(5);
  });

  test("a project's link is not followed", async () => {
    const at = place({ "elsewhere.json": { budget: { dailyUsd: 1 } } });
    mkdirSync(dirname(at.paths.project), { recursive: true });
    symlink(join(at.base, "elsewhere.json"), at.paths.project);
    const { settings, notices } = await at.open();
    expect([settings.current(), notices]).toEqual([DEFAULT_CONFIG, [expect.stringContaining("symbolic link")]]);
  });

  test("any bytes give only valid values and plain messages", () => {
    const sample = fc.constantFrom(golden("config-8.json"), golden("variants-1.json"));
    const mangled = fc
      .tuple(sample, fc.nat(400), fc.nat(12), fc.oneof(fc.string({ unit: "binary" }), fc.json()))
      .map(([text, at, length, insert]) => text.slice(0, at) + insert + text.slice(at + length));
    const anyValue = fc.tuple(fc.constantFrom(...KEYS), fc.jsonValue()).map(([key, value]) =>
      JSON.stringify({
        [key.name]: value,
        schemaVersion: value,
        activeVariant: value,
        variants: { a: { [key.short]: value } },
      }),
    );
    const check = (content) => {
      // As if it could be rewritten, so that every problem is listed.
      const document = { ...parseDocument(Buffer.from(content).toString(), 8), fault: undefined };
      const [config, variants] = [readLayers(document, "f", "project"), readLayers(document, "f", "variant")];
      for (const [key, value] of [...config.layers.values(), ...variants.layers.values()].flatMap((layer) => [
        ...layer,
      ])) {
        expect(key.schema.safeParse(value).success).toBe(true);
      }
      for (const message of [...config.problems, ...variants.problems])
        expect(message).not.toMatch(/[\x00-\x1f\x7f-\x9f]/);
      expect(variants.layers.has(variants.active)).toBe(true);
    };
    const numRuns = Number(process.env.FUZZ_RUNS ?? 2000);
    fc.assert(fc.property(fc.oneof(mangled, anyValue, fc.uint8Array()), check), { seed: 7, numRuns });
  });
});

describe("changes in the files", () => {
  test("apply at once: a new folder, an editor's rename, a removal", async () => {
    const at = place();
    const run = await at.open({ watch: true });
    const first = run.settings.current();
    expect(run.settings.current()).toBe(first);
    at.write("project", { budget: { dailyUsd: 1 } });
    await eventually(() => expect(run.settings.current().budget.dailyUsd).toBe(1));
    at.write("draft", { budget: { dailyUsd: 0.5 } });
    renameSync(join(at.base, "draft"), at.paths.project);
    await eventually(() => expect(run.settings.current().budget.dailyUsd).toBe(0.5));
    // On Windows, a folder cannot go until a read that is under way has ended.
    await rm(join(at.root, ".pi"), { recursive: true, maxRetries: 5 });
    await eventually(() => expect(run.settings.current()).toEqual(first));
    expect(run.changes).toBe(3);
  });

  test("that change no value keep the same object", async () => {
    const run = await place().open();
    const before = run.settings.current();
    await run.settings.editVariants((text) => `// note\n${text}`);
    expect(run.settings.current()).toBe(before);
    expect(run.changes).toBe(0);
  });
});

describe("findModel", () => {
  const models = ["a/x", "b/x", "b/only", "router/a/x", "router/a/gone", "router/meta/big"].map((name) => {
    const [provider, ...id] = name.split("/");
    return { provider, id: id.join("/") };
  });
  test.each([
    ["a/x", "router", "a/x"],
    ["x", "b", "b/x"],
    ["x", "router", undefined],
    ["Only", "a", "b/only"],
    ["meta/big", "a", "router/meta/big"],
    ["router/a/x", undefined, "router/a/x"],
    ["a/gone", "router", "router/a/gone"],
    ["a/gone", "a", undefined],
  ])("%s with %s preferred", (reference, preferred, expected) => {
    const found = findModel(reference, models, preferred);
    expect(found && `${found.provider}/${found.id}`).toBe(expected);
  });
});

test.each(["home/tools/pi", "elsewhere"])("a notice names the user's config where it is, in %s", async (folder) => {
  const at = place({ [`${folder}/suggester/config.json`]: "{" });
  vi.stubEnv("PI_CODING_AGENT_DIR", join(at.base, folder));
  onTestFinished(() => vi.unstubAllEnvs());
  const path = join(at.base, folder, "suggester/config.json");
  const shown = folder === "elsewhere" ? path : "~/tools/pi/suggester/config.json";
  expect((await at.open()).notices).toEqual([expect.stringContaining(`${shown} cannot be parsed`)]);
});
