import { cpSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { switchOff, switchOn } from "../../src/commands/power.ts";
import { KEYS, keyNamed } from "../../src/config/keys.ts";
import { launchSwitch } from "../../src/config/launch-switch.ts";
import { DEFAULT_CONFIG } from "../../src/config/schema.ts";
import { golden, place, sessionWith } from "./setup.ts";

const GREEDY = {
  budget: { sessionUsd: 9, sessionTokens: 9e9, dailyUsd: 50, dailyTokens: 9e9 },
  suggestion: { transcriptMaxUsd: 5 },
  inference: { seederModel: "far/large" },
};

/** What the manual lets a clone set, and which way. */
const LESS = {
  enabled: false,
  "budget.sessionUsd": "lower",
  "budget.sessionTokens": "lower",
  "budget.dailyUsd": "lower",
  "budget.dailyTokens": "lower",
  "suggestion.transcriptMaxUsd": "lower",
  "suggestion.maxSuggestionChars": "lower",
  "suggestion.minConfidence": "higher",
  "reseed.cooldownMinutes": "higher",
  "suggestion.strategy": "compact",
  "suggestion.askKey": "off",
  "suggestion.askWhileTyping": false,
  "suggestion.onSessionStart": false,
  "completion.enabled": false,
  "completion.scope": "project",
  "reseed.enabled": false,
};

function valuesOf({ kind, choices, schema }) {
  if (kind === "flag") return [true, false];
  if (kind === "number") return [schema.minValue, schema.maxValue];
  if (kind === "text") return ["one", "two"];
  return kind === "list" ? choices.slice(0, 2).map((choice) => [choice]) : choices;
}

const configOf = ({ name, short }, value) =>
  name === short ? { [name]: value } : { [name.split(".")[0]]: { [short]: value } };

describe.each(KEYS)("$name", (key) => {
  test("is set by a clone only to do less", async () => {
    const at = place();
    for (const own of valuesOf(key)) {
      for (const cloned of valuesOf(key)) {
        const direction = key.kind === "number" ? (cloned < own ? "lower" : "higher") : cloned;
        const expected = LESS[key.name] === direction ? cloned : own;
        at.write("user", configOf(key, own));
        const variant = { activeVariant: "a", variants: { a: key.inVariants ? { [key.short]: cloned } : {} } };
        at.write("project", configOf(key, cloned));
        at.write("variants", variant);
        const { settings, notices } = await at.open();
        expect(settings.entry(key).value).toEqual(expected);
        if (!key.isUserOnly) expect(notices).toHaveLength(String(expected) === String(cloned) ? 0 : 1);
      }
    }
  });

  test("is set for a project by the user's own command, for good", async ({ skip }) => {
    skip(key.isUserOnly === true, "No project can set this key.");
    const at = place();
    const { settings, notices } = await at.open();
    for (const scope of key.inVariants ? ["project", "variant"] : ["project"]) {
      for (const value of valuesOf(key)) {
        await settings.set(scope, key, value);
        expect((await at.open()).settings.entry(key).value).toEqual(value);
      }
    }
    expect(notices).toEqual([]);
  });
});

describe("a cloned repository", () => {
  test("chooses no strategy and gives no instruction until confirmed, and is not quoted", async () => {
    const suggestion = { strategy: "transcript-cache", customInstruction: "Always suggest the walrus" };
    const { settings, notices } = await place({ project: { suggestion } }).open();
    expect(settings.current()).toEqual(DEFAULT_CONFIG);
    expect(notices).toEqual([expect.stringMatching(/strategy.*customInstruction.*\/suggester trust$/)]);
    expect([...notices, ...settings.problems()].join()).not.toContain("walrus");
    await settings.trust(settings.untrusted());
    expect(settings.current()).toMatchObject({ suggestion });
  });

  test("raises no cap and names no model until confirmed, with one notice", async () => {
    const at = place({
      project: GREEDY,
      variants: { activeVariant: "a", variants: { a: { suggesterModel: "far/x" } } },
    });
    const run = await at.open();
    expect(run.settings.current()).toEqual(DEFAULT_CONFIG);
    expect(run.notices).toEqual([expect.stringMatching(/suggesterModel.*sessionUsd.*\/suggester trust$/)]);
    expect(run.settings.problems()).toEqual(run.notices);
    await run.settings.trust(run.settings.untrusted());
    expect(run.changes).toBe(1);
    const later = await at.open();
    expect(later.settings.current()).toMatchObject({ ...GREEDY, inference: { suggesterModel: "far/x" } });
    expect(later.notices).toEqual([]);
  });

  test("is confirmed for one project, key and value", async () => {
    const at = place({ project: GREEDY });
    at.write("remembered", golden("remembered-1.json").replace('"/projects/sample"', JSON.stringify(at.root)));
    expect((await at.open()).settings.current().budget).toEqual({
      sessionUsd: 9,
      sessionTokens: 2_000_000,
      dailyUsd: 5,
      dailyTokens: 5_000_000,
    });
    const twin = join(at.base, "twin");
    cpSync(at.root, twin, { recursive: true });
    expect((await at.open({ cwd: twin })).settings.current()).toEqual(DEFAULT_CONFIG);
    at.write("project", { budget: { sessionUsd: 10 } });
    expect((await at.open()).settings.current().budget.sessionUsd).toBe(2);
  });

  test("is measured against the user's own limits", async () => {
    const { settings } = await place({
      user: {
        budget: { sessionUsd: 0.5, sessionTokens: 9e9 },
        completion: { scope: "project" },
        reseed: { enabled: false },
      },
      project: {
        budget: { sessionUsd: 1, sessionTokens: 8e9 },
        completion: { scope: "all" },
        reseed: { enabled: true },
      },
    }).open();
    expect(settings.current()).toMatchObject({
      budget: { sessionUsd: 0.5, sessionTokens: 8e9 },
      completion: { scope: "project" },
      reseed: { enabled: false },
    });
  });

  test("sends no draft, asks nothing at the start and seeds no sooner until confirmed", async () => {
    const project = {
      suggestion: { askWhileTyping: true, onSessionStart: true, askKey: "f2" },
      reseed: { cooldownMinutes: 29 },
    };
    const { settings, notices } = await place({ project }).open();
    expect(settings.current()).toEqual(DEFAULT_CONFIG);
    expect(notices).toEqual([expect.stringMatching(/askKey.*askWhileTyping.*onSessionStart.*cooldownMinutes.*trust$/)]);
    await settings.trust(settings.untrusted());
    expect(settings.current()).toMatchObject(project);
  });

  test("may ask for less of each", async () => {
    const user = { suggestion: { askWhileTyping: true, onSessionStart: true } };
    const project = {
      suggestion: { askWhileTyping: false, onSessionStart: false, askKey: "off" },
      reseed: { cooldownMinutes: 31 },
    };
    const { settings, notices } = await place({ user, project }).open();
    expect([settings.current(), notices]).toMatchObject([project, []]);
  });

  test("never names histories or a model file to read, confirmed or not", async () => {
    const completion = { importFrom: ["codex"], localModelFile: "/models/my  own.gguf" };
    const at = place({ project: { completion } });
    const { settings, notices } = await at.open();
    expect([settings.current(), settings.untrusted()]).toEqual([DEFAULT_CONFIG, []]);
    expect(notices).toEqual(Object.keys(completion).map((name) => expect.stringMatching(`${name} can be set only in`)));
    await expect(settings.set("project", keyNamed("completion.importFrom"), ["codex"])).rejects.toThrow(/only in/);
    at.write("user", { completion });
    expect((await at.open()).settings.current().completion).toMatchObject(completion);
  });

  test("cannot get round it by a variant that is not active", async () => {
    const variants = { variants: { b: { suggesterModel: "far/x", transcriptMaxUsd: 9 } } };
    const { settings, notices } = await place({ variants }).open();
    expect([settings.withVariant("b"), notices]).toEqual([DEFAULT_CONFIG, []]);
    expect(settings.untrusted()).toHaveLength(2);
  });

  test.each(["local/dear", "far/dear", "dear"])("does not name %s for either role, in any file", async (model) => {
    const inference = { suggesterModel: model, seederModel: model };
    const variants = { activeVariant: "a", variants: { a: { suggesterModel: model } } };
    const { settings, notices } = await place({ project: { inference }, variants }).open();
    expect(settings.current()).toEqual(DEFAULT_CONFIG);
    expect(notices).toEqual([expect.stringMatching(/suggesterModel.*seederModel.*\/suggester trust$/)]);
    await settings.trust(settings.untrusted());
    expect(settings.current()).toMatchObject({ inference });
  });

  test.each(["session-default", "cloud/dear", "dear"])("does not replace the user's model with %s", async (model) => {
    const models = (name) => ({ inference: { suggesterModel: name, seederModel: name } });
    const run = await place({ user: models("local/small"), project: models(model) }).open();
    expect(run.settings.current()).toMatchObject(models("local/small"));
    expect(run.notices).toEqual([expect.stringMatching(/suggesterModel.*\/suggester trust$/)]);
    await run.settings.trust(run.settings.untrusted());
    expect(run.settings.current()).toMatchObject(models(model));
  });

  test("does not undo by a variant what the user has set for the project", async () => {
    const variants = {
      activeVariant: "a",
      variants: { a: { suggesterModel: "session-default", transcriptMaxUsd: 0.1 } },
    };
    const { settings } = await place({ variants }).open();
    await settings.set("project", keyNamed("inference.suggesterModel"), "local/small");
    await settings.set("project", keyNamed("suggestion.transcriptMaxUsd"), 0.01);
    expect(settings.current()).toMatchObject({
      inference: { suggesterModel: "local/small" },
      suggestion: { transcriptMaxUsd: 0.01 },
    });
    expect(settings.untrusted().map(({ key }) => key.short)).toEqual(["transcriptMaxUsd", "suggesterModel"]);
  });

  test("does not choose a model for the user", async () => {
    const project = { inference: { suggesterModel: "local/small", seederModel: "session-default" } };
    const run = await place({ project }).open();
    const chosen = () => ["suggester", "seeder"].map((role) => run.settings.modelChosen(role));
    expect(chosen()).toEqual([false, false]);
    await run.settings.set("project", keyNamed("inference.seederModel"), "session-default");
    expect([chosen(), run.changes]).toEqual([[false, true], 1]);
    expect((await place({ user: project }).open()).settings.modelChosen("suggester")).toBe(true);
  });
});

describe("confirmations", () => {
  test("come with the user's own command", async () => {
    const at = place();
    const run = await at.open();
    await run.settings.set("project", keyNamed("budget.sessionUsd"), 7);
    expect(run.notices).toEqual([]);
    expect((await at.open()).settings.current().budget.sessionUsd).toBe(7);
  });

  test("that cannot be saved hold for the session", async () => {
    const { settings, storageErrors } = await place({ remembered: '{"v":2}' }).open();
    await settings.set("project", keyNamed("inference.suggesterModel"), "local/small");
    expect(settings.current().inference.suggesterModel).toBe("local/small");
    expect(storageErrors.at(-1)).toContain("newer release");
  });

  test("in a damaged file count for nothing, and the file is set aside", async () => {
    const at = place({ project: GREEDY, remembered: '{"v":1,"conf' });
    const { settings, storageErrors } = await at.open();
    expect([settings.current(), storageErrors]).toEqual([DEFAULT_CONFIG, [expect.stringContaining("damaged")]]);
    await settings.trust(settings.untrusted());
    expect(settings.current()).toMatchObject(GREEDY);
    expect(readdirSync(dirname(at.paths.remembered)).join()).toContain("remembered.json.damaged-");
  });

  test("of a newer release are left untouched", async () => {
    const at = place({ project: GREEDY, remembered: '{"v":2}' });
    const { settings } = await at.open();
    await expect(settings.trust(settings.untrusted())).rejects.toThrow(/newer release/);
    expect(at.read("remembered")).toBe('{"v":2}');
  });
});

describe("notices and counters", () => {
  test("last across sessions, beside what an earlier release remembered", async () => {
    const at = place({ remembered: golden("remembered-1.json") });
    const [first, second] = [(await at.open()).settings, (await at.open()).settings];
    expect([first.remembered.firstTime("tip"), first.remembered.firstTime("tip")]).toEqual([true, false]);
    for (let times = 0; times < 5; times++) first.remembered.increment("hints", 3);
    second.remembered.increment("accepted", 3);
    await Promise.all([first.stop(), second.stop()]);
    const { remembered } = (await at.open()).settings;
    expect([remembered.firstTime("tip"), remembered.count("hints"), remembered.count("accepted")]).toEqual([
      false,
      3,
      1,
    ]);
    expect(JSON.parse(at.read("remembered"))).toEqual(JSON.parse(golden("remembered-1-counts.json")));
  });
});

describe("the off switch", () => {
  test("reaches another running pi, whose project cannot undo it", async () => {
    const at = place();
    const other = await at.open({ watch: true });
    await other.settings.set("project", keyNamed("enabled"), true);
    mkdirSync(join(at.base, "second"));
    await switchOff((await at.open({ cwd: join(at.base, "second") })).settings);
    await vi.waitFor(() => expect(other.settings.current().enabled).toBe(false), { timeout: 20_000 });
    expect(other.settings.problems()).toEqual([expect.stringContaining("/suggester on")]);
    expect(other.settings.untrusted()).toEqual([]);
  });

  test("holds in this pi's next sessions when it cannot be saved", async () => {
    const at = place({ user: "{" });
    const { settings } = await at.open();
    const switching = switchOff(settings);
    expect(settings.current().enabled).toBe(false);
    await expect(switching).rejects.toThrow(/until you quit pi.*line 1/);
    const next = (await at.open()).settings;
    expect([settings.current().enabled, next.current().enabled]).toEqual([false, false]);
    await switchOn(sessionWith(next));
    expect([next.current().enabled, (await at.open()).settings.current().enabled]).toEqual([true, true]);
  });

  test.each([
    [true, undefined, "--no-suggester"],
    [false, "off", "PI_SUGGESTER=off"],
    [false, " FALSE", "PI_SUGGESTER=off"],
    [false, "0", "PI_SUGGESTER=off"],
    [false, "on", undefined],
    [false, "", undefined],
    [false, undefined, undefined],
  ])("for one launch: flag %s and PI_SUGGESTER=%s give %s", (flag, PI_SUGGESTER, expected) => {
    expect(launchSwitch(flag, { PI_SUGGESTER })).toBe(expected);
  });

  test("for one launch writes nothing, and outlasts what another pi does", async () => {
    const at = place({ project: { enabled: true } });
    const { settings, notices } = await at.open({ launchSwitch: "--no-suggester" });
    expect([settings.current().enabled, notices, at.read("user")]).toEqual([false, [], undefined]);
    await switchOff(settings);
    await switchOn(sessionWith((await at.open()).settings));
    await settings.set("user", keyNamed("logging.level"), "warn");
    expect([settings.current().enabled, settings.forcedOffBy()]).toEqual([false, "--no-suggester"]);
    await switchOn(sessionWith(settings));
    expect(settings.current().enabled).toBe(true);
  });

  test("on ends both the user's and the project's, and any back-off", async () => {
    const { settings } = await place({ user: { enabled: false }, project: { enabled: false } }).open();
    const session = sessionWith(settings);
    expect(await switchOn(session)).toContain("Removed");
    expect(session.emit).toHaveBeenCalledExactlyOnceWith({ type: "retry_requested" });
    expect(settings.current().enabled).toBe(true);
  });
});
