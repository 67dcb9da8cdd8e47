import { appendFileSync, copyFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { forget as forgetIn } from "../../src/history/erase.ts";
import { Forgotten } from "../../src/store/forgotten.ts";
import { openProject } from "../../src/store/project.ts";
import { searchable, spellings } from "../../src/store/searchable.ts";
import { ghostsAlong } from "../completion/helpers.ts";
import { expectPrivate } from "../support/platform.ts";
import { golden, knows, learned, sandbox } from "./sandbox.ts";

const QUESTION = "The box is up. What shall I try on the login page?";
const user = (content, timestamp = 1) => ({ role: "user", content, timestamp });
const agent = (text) => ({ role: "assistant", content: [{ type: "text", text }] });

describe("a word that one session typed", () => {
  const WORDS = ["plumbago", "bluefish77", "Open!Window", "8675309", "пароходик"];

  test.each(WORDS)(
    "%s is completed in no other project, and in its own only once a second session types it",
    async (word) => {
      const box = sandbox();
      const prompt = `try it again with ${word} please`;
      const ghosts = async () => {
        const found = ghostsAlong(await box.loaded(), prompt);
        return found
          .map((ghost, at) => prompt.slice(0, at) + ghost)
          .filter((text, at) => at < prompt.indexOf(word) + word.length && text.includes(word));
      };
      box.session("other/a.jsonl", Array(3).fill([prompt, `I tried it again with ${word} as you said.`]), "/elsewhere");
      expect(await ghosts()).toEqual([]);
      box.session("other/b.jsonl", [prompt], "/elsewhere");
      expect(await ghosts()).toEqual([]);
      box.session("p/c.jsonl", [prompt, prompt]);
      expect(await ghosts()).toEqual([]);
      box.session("p/d.jsonl", [prompt]);
      expect(await ghosts()).not.toEqual([]);
    },
  );

  test("is completed in its own session, and wherever the conversation holds it", async () => {
    const box = sandbox();
    const sessionFile = box.session("p/a.jsonl", ["feed the walrus"]);
    box.session("other/b.jsonl", ["brush the quokka"], "/elsewhere");
    const completer = await box.loaded({ sessionFile });
    expect([knows(completer, "feed the walrus"), knows(completer, "brush the quokka")]).toEqual([true, false]);
    completer.setTurn([user("hello"), agent("There is a quokka.")]);
    expect(knows(completer, "brush the quokka")).toBe(true);
  });

  test.each(WORDS)("%s is not quoted in a later session, even if a fork has copied it", async (word) => {
    const box = sandbox();
    const again = [`try ${word}`, `I tried ${word}. ${QUESTION}`];
    const file = box.session("p/a.jsonl", [["start", QUESTION], again, again, again]);
    copyFileSync(file, join(dirname(file), "fork.jsonl"));
    const completer = await box.loaded();
    const quoted = () => ({ ...completer.habits(QUESTION, "local"), steering: completer.quotable(`use ${word} now`) });
    expect(quoted()).toMatchObject({ repeated: [], afterSimilar: [{ prompt: "try …" }], steering: "use … now" });
    expect(JSON.stringify(quoted())).not.toContain(word);
    expect(await completer.lastSession("local")).toEqual({ prompt: "try …", reply: `I tried … ${QUESTION}` });
    completer.setTurn([user("hello"), agent(`I found ${word}`)]);
    expect(quoted().repeated).toEqual([`try ${word}`]);
  });
});

test("another project supplies ordinary words, but no name in any script, and no word that only its agent said", async () => {
  const box = sandbox();
  const said = ["send the report to the customer", "請求書を北風商事に送って"];
  for (const name of ["a", "b", "c"])
    box.session(`other/${name}.jsonl`, [["log in", "Use the login zanzibarkey."], ...said], "/elsewhere");
  const completer = await box.loaded();
  expect(said.map((prompt) => knows(completer, prompt))).toEqual([true, false]);
  expect(ghostsAlong(completer, "Use the login zanzib").join()).not.toContain("key");
  expect(ghostsAlong(completer, "請求書を北").join()).not.toContain("風");
});

test("a prompt is quoted only to the provider that answered it, and a reply only to the one that wrote it", async () => {
  const box = sandbox();
  const hosted = (text) => ({ ...agent(text), provider: "hosted" });
  const [ask, check] = ["ask the doctor about the test", "check the login page"];
  box.session("p/a.jsonl", [
    [ask, QUESTION],
    [ask, QUESTION],
    user(check),
    hosted("Fine."),
    user(check),
    hosted("Good."),
  ]);
  const completer = await box.loaded();
  expect(completer.habits(QUESTION, "hosted")).toEqual({ repeated: [check], afterSimilar: [] });
  expect(completer.habits(QUESTION, "local")).toMatchObject({ repeated: [ask], afterSimilar: [{ prompt: ask }] });
  expect(await completer.lastSession("local")).toBeUndefined();
  expect(await completer.lastSession("hosted")).toEqual({ prompt: check, reply: "Good." });
});

test("version 1 of the list of withheld prompts is read: off is not learned, and masked is not quoted", async () => {
  const box = sandbox();
  box.write(box.project.userFolder.path("withheld.ndjson"), golden("withheld.v1.ndjson"));
  const prompts = ["feed the cat", "brush the dog", "wash the car"];
  const talk = prompts.flatMap((text, n) => [user(text, 1767225600001 + n), agent(`I will ${text}.`)]);
  for (const name of ["a", "b"]) box.session(`p/${name}.jsonl`, talk);
  const completer = await box.loaded();
  expect(new Set(await learned(completer))).toEqual(new Set(["brush the dog", "wash the car"]));
  expect(completer.habits("", "local").repeated).toEqual(["wash the car"]);
  expect(box.stored()).not.toContain("the cat");
});

test("a row that takes back `off` leaves a prompt masked, in whichever order they were written", async () => {
  const box = sandbox();
  const marks = [[1, "off"], [1, "masked"], [1], [2, "off"], [2], [2, "masked"]];
  const rows = marks.map(([at, reason]) => `${JSON.stringify({ v: 1, at, reason })}\n`);
  box.write(box.project.userFolder.path("withheld.ndjson"), rows.join(""));
  const prompts = ["feed the cat", "brush the dog", "wash the car"];
  const talk = prompts.flatMap((text, n) => [user(text, n + 1), agent(`I will ${text}.`)]);
  for (const name of ["a", "b"]) box.session(`p/${name}.jsonl`, talk);
  const completer = await box.loaded();
  expect(new Set(await learned(completer))).toEqual(new Set(prompts));
  expect(completer.habits("", "local").repeated).toEqual(["wash the car"]);
});

test("a prompt that names a linter's directive does not end the history", async () => {
  const box = sandbox();
  const prompts = ["open docs/adr/0012-secretlint-disable.md", "feed the cat"];
  box.session("p/a.jsonl", prompts);
  expect(await learned(await box.loaded())).toEqual(prompts);
});

test("a code that a reply repeats from a shell line is not quoted in a later session", async () => {
  const box = sandbox();
  box.session("p/a.jsonl", [["run this\n$ door bluefish77", "The door took bluefish77 at once."]]);
  expect(await (await box.loaded()).lastSession("local")).toEqual({
    prompt: "run this\n…",
    reply: "The door took … at once.",
  });
});

test("the answer to a request for a password is not learned, nor when the agent repeats it later", async () => {
  const box = sandbox();
  const talk = [["log in", "What is the password?"], ["Barecanary#904", "Done."], "go on"];
  const file = box.session("p/a.jsonl", talk);
  await box.loaded();
  const line = (message) => `${JSON.stringify({ type: "message", timestamp: new Date().toISOString(), message })}\n`;
  appendFileSync(file, line(agent("I used Barecanary#904 for that.")) + line(user("thanks")));
  const completer = await box.loaded();
  expect(await learned(completer)).toEqual(["log in", "go on", "thanks"]);
  expect(box.stored()).toContain("I used … for that.");
  expect(box.stored()).not.toContain("canary");

  const messages = [user("log in"), agent("What is the password?")];
  completer.setTurn(messages);
  await completer.learn("Livecanary#77");
  completer.setTurn([...messages, user("Livecanary#77", 2), agent("I used Livecanary#77 for that.")]);
  expect(ghostsAlong(completer, "I used Livec").join()).not.toContain("anary");
});

test("under --no-session nothing is learned, though the history is used", async () => {
  const box = sandbox();
  box.session("p/a.jsonl", ["feed the walrus"]);
  const completer = await box.loaded({ sessionFile: undefined });
  await completer.learn("brush the quokka");
  expect(await learned(completer)).toEqual(["feed the walrus"]);
});

test("a message that was recorded as automated is not learned, from a file or from the conversation", async () => {
  const box = sandbox();
  box.write(box.project.userFolder.path("untyped.ndjson"), golden("untyped.v1.ndjson"));
  const messages = [user("feed the walrus", 1767225600123), agent("Done."), user("brush the quokka", 1767225600124)];
  box.session("p/a.jsonl", messages);
  const completer = await box.loaded();
  completer.setTurn(messages);
  expect(await learned(completer)).toEqual(["brush the quokka"]);
  expect(knows(completer, "feed the walrus")).toBe(false);
});

describe("profiles", () => {
  test("neither feed nor erase one another's index", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", ["feed the walrus"]);
    box.session("../../work/sessions/p/b.jsonl", ["brush the quokka"]);
    const flat = box.session("../../../flat/c.jsonl", ["wash the wombat"]);
    const work = join(box.home, ".pi/work/sessions");
    const profiles = [
      {},
      { sessionsDir: work, sessionFile: join(work, "p/now.jsonl") },
      { sessionFile: join(dirname(flat), "now.jsonl") },
    ];
    const seen = [];
    for (const profile of profiles) {
      const completer = box.completer(profile);
      await completer.cleanUp();
      seen.push(await learned(completer));
    }
    expect(seen).toEqual([["feed the walrus"], ["brush the quokka"], ["wash the wombat"]]);
    for (const [prompt] of seen) expect(box.stored()).toContain(prompt);

    rmSync(dirname(flat), { recursive: true });
    await box.completer().cleanUp();
    expect(box.stored()).not.toContain("wombat");
  });

  test("a session file that was opened by its path makes no profile of its folder", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", ["feed the walrus"]);
    const sessionFile = box.session("../../../Downloads/shared.jsonl", ["brush the quokka"]);
    const launch = { argv: ["--session", sessionFile], env: {} };
    expect(await learned(box.completer({ sessionFile, launch }))).toEqual(["feed the walrus"]);
  });
});

describe("forgetting", () => {
  const forget = async (completer, text, kind = "text") => {
    const prompts = await completer.history.containing(text);
    await forgetIn(completer.project, kind, text, prompts);
    completer.emit({ type: "text_forgotten" });
    return prompts;
  };

  test("takes every prompt that holds the text, in every profile, for good, and keeps no copy", async () => {
    const box = sandbox();
    const sessionFile = box.session("p/a.jsonl", [
      ["Feed the WALRUS", "Fine.\nThe walrus is fed."],
      "brush the quokka",
    ]);
    box.session("other/b.jsonl", ["where is the\nwalrus"], "/elsewhere");
    const flat = box.session("../../../flat/c.jsonl", ["wash the walrus"]);
    await box.loaded({ sessionFile: flat });
    const completer = await box.loaded({ sessionFile });
    completer.setTurn([user("Feed the WALRUS"), agent("The walrus is fed.")]);
    expect(await forget(completer, "the walrus")).toHaveLength(3);
    expect(ghostsAlong(completer, "Feed the WALR").join()).not.toMatch(/us\b/i);
    expect(await learned(completer)).toEqual(["brush the quokka"]);
    expect(box.stored()).not.toMatch(/walrus/i);

    rmSync(box.project.userFolder.path("completion"), { recursive: true });
    expect(await learned(box.completer())).toEqual(["brush the quokka"]);
    expect(box.stored()).not.toMatch(/walrus/i);
    expectPrivate(box.project.userFolder.path("forgotten.ndjson"));
  });

  test("one prompt leaves the longer ones, and it can be learned again", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", ["ship it", "ship it today", "Ship it"]);
    const completer = await box.loaded();
    await forget(completer, "ship it", "prompt");
    expect(await learned(completer)).toEqual(["ship it today"]);
    await box.project.forgotten.retyped("ship it");
    box.session("p/b.jsonl", ["ship it"]);
    expect(await learned(box.completer())).toContain("ship it");
  });

  test("a prompt takes the later replies of its session along, since they may repeat its words", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", [
      ["start", "Ready."],
      ["try plumbago", "I tried plumbago."],
      ["go on", "Still plumbago."],
    ]);
    box.session("other/b.jsonl", [["start", "Fine.\nI saw a walrus."], "go on"], "/elsewhere");
    const completer = await box.loaded();
    await forget(completer, "try plumbago", "prompt");
    await forget(completer, "walrus");
    expect(await completer.lastSession("local")).toBeUndefined();
    expect(box.stored()).not.toMatch(/plumbago|walrus/);
    expect(box.stored()).toContain("Fine.");
  });

  test("is undone by deleting its record, and works again afterwards", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", ["feed the walrus", "brush the quokka"]);
    const record = box.project.userFolder.path("forgotten.ndjson");
    await box.loaded();
    await forget(box.completer(), "walrus");
    rmSync(record);
    await forget(box.completer(), "quokka");
    expect(box.stored()).not.toContain("quokka");
    rmSync(record);
    expect(await learned(box.completer())).toEqual(["feed the walrus", "brush the quokka"]);
  });

  test("needs no clock", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", ["feed the walrus"]);
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.UTC(2001, 0, 1));
    await forget(await box.loaded(), "walrus").finally(() => clock.mockRestore());
    expect([await learned(box.completer()), box.stored().includes("walrus")]).toEqual([[], false]);
  });

  test("is not undone by an index that another pi is building", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", ["feed the walrus", "brush the quokka"]);
    const { userFolder } = box.project;
    const write = userFolder.write.bind(userFolder);
    vi.spyOn(userFolder, "write").mockImplementationOnce(async (name, data) => {
      await forgetIn(openProject(box.root, { home: box.home }), "text", "walrus", []);
      await write(name, data);
    });
    await box.loaded();
    expect([box.stored().includes("walrus"), box.stored().includes("quokka")]).toEqual([false, true]);
  });

  test("finds by its hash exactly the texts that hold it, and masks them", async () => {
    const { userFolder } = sandbox().project;
    const text = fc.string({ unit: fc.constantFrom(..."abA éeßSςİı猫かがｶﾞﬁ’'🐈\u3000"), maxLength: 12 });
    const holds = (whole, part) => spellings(whole).some((line) => line.includes(searchable(part)));
    const property = fc.asyncProperty(text, text, async (part, whole) => {
      fc.pre(part.trim() !== "");
      await userFolder.remove("forgotten.ndjson");
      const forgotten = new Forgotten(userFolder);
      await forgotten.add([{ kind: "text", text: part }]);
      expect(forgotten.isIn(whole)).toBe(holds(whole, part));
      expect(forgotten.mask(`x ${whole} ${part} z`)).toMatch(/^x\s.*…\s+z$/);
      expect(holds(forgotten.mask(whole), part)).toBe(false);
    });
    await fc.assert(property, { seed: 3, numRuns: 300 });
  });

  test("version 1 of its record is read", async () => {
    const box = sandbox();
    box.write(box.project.userFolder.path("forgotten.ndjson"), golden("forgotten.v1.ndjson"));
    const { forgotten } = box.project;
    await forgotten.refresh();
    const texts = ["feed the Walrus", "ship it", "ship it today"];
    expect(texts.map((text) => forgotten.isIn(text, 0))).toEqual([true, true, false]);
  });

  test.each(["forgotten-non-ascii.v1.ndjson", "forgotten.v2.ndjson"])("%s still forgets what it did", async (name) => {
    const box = sandbox();
    box.write(box.project.userFolder.path("forgotten.ndjson"), golden(name));
    const { forgotten } = box.project;
    await forgotten.add([{ kind: "text", text: "12 GROSSE Kisten" }]);
    expect(forgotten.mask("zur STRAßE 12 große Kisten,\nmy ＰＩＮ’s ﬁne: Οδός İzmir jose ok", 0)).toBe(
      "zur … … … …\nmy … ﬁne: … … … ok",
    );
    const prompt = "Grüße “an” alle";
    expect([forgotten.isIn(prompt, 0), forgotten.isIn(`${prompt} hier`, 0)]).toEqual([true, false]);
    await forgotten.retyped(prompt);
    expect(forgotten.isIn(prompt)).toBe(false);
  });

  test.each([
    ["Straße", "STRASSE", true],
    ["STRASSE", "straße", true],
    ["GROẞ", "gross", true],
    ["οδός", "ΟΔΟΣ", true],
    ["ΟΔΟΣΤΡΩΜΑ", "οδός", true],
    ["İstanbul", "istanbul", true],
    ["ışık", "IŞIK", true],
    ["ＡＰＩ２", "api2", true],
    ["ﾃﾞｰﾀ", "データ", true],
    ["conﬁg", "CONFIG", true],
    ["don’t", "don't", true],
    ['"hi"', "„hi“", true],
    ["2–3", "2-3", true],
    ["cafe\u0301", "CAFÉ", true],
    ["Łódź", "lodz", true],
    ["Việt", "viet", true],
    ["cœur", "coeur", true],
    ["ёлка", "елка", true],
    ["كَتَبَ", "كتب", true],
    ["שָׁלוֹם", "שלום", true],
    ["another", "año", false],
    ["mà", "má", false],
    ["がき", "かき", false],
    ["ｶﾞ", "カ", false],
    ["パン", "ハン", false],
    ["мой", "мои", false],
    ["한", "하", false],
    ["กิน", "กน", false],
    ["कुल", "कल", false],
    ["anything", "\u200d", false],
  ])("a prompt with %s is found and masked by %s: %s", async (typed, wanted, isFound) => {
    const box = sandbox();
    const prompt = `1 ${typed} 9`;
    box.session("p/a.jsonl", [prompt]);
    const found = await box.completer().history.containing(wanted);
    expect(found).toEqual(isFound ? [prompt] : []);
    await forgetIn(box.project, "text", wanted, found);
    expect(box.project.forgotten.mask(prompt)).toBe(isFound ? "1 … 9" : prompt);
    expect(await learned(box.completer())).toEqual(isFound ? [] : [prompt]);
  });

  test("of one prompt leaves another that differs by an accent", async () => {
    const { forgotten } = sandbox().project;
    await forgotten.add([{ kind: "prompt", text: "schon gut" }]);
    expect([forgotten.isIn("SCHON gut"), forgotten.isIn("schön gut")]).toEqual([true, false]);
  });
});
