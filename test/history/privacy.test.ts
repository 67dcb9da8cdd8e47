import { appendFileSync, copyFileSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { forgettingOf, isForgotten, readForgotten, searchable } from "../../src/history/forgotten.ts";
import { ghostsAlong } from "../complete/helpers.ts";
import { golden, knows, learned, sandbox } from "./sandbox.ts";

const QUESTION = "The box is up. What shall I try on the login page?";
const user = (content, timestamp = 1) => ({ role: "user", content, timestamp });
const agent = (text) => ({ role: "assistant", content: [{ type: "text", text }] });

describe("a word that one session typed", () => {
  const WORDS = ["plumbago", "bluefish77", "Open!Window", "8675309", "пароходик"];

  test.each(WORDS)("%s is not completed in another project, until a second session types it", async (word) => {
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
    expect(await ghosts()).not.toEqual([]);
  });

  test("is completed in its own project, and wherever the conversation holds it", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", ["feed the walrus"]);
    box.session("other/b.jsonl", ["brush the quokka"], "/elsewhere");
    const completer = await box.loaded();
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
    const quoted = () => ({ ...completer.habits(QUESTION), steering: completer.quotable(`use ${word} now`) });
    expect(quoted()).toMatchObject({ repeated: [], afterSimilar: [{ prompt: "try …" }], steering: "use … now" });
    expect(JSON.stringify(quoted())).not.toContain(word);
    expect(await completer.lastSession()).toEqual({ prompt: "try …", reply: `I tried … ${QUESTION}` });
    completer.setTurn([user("hello"), agent(`I found ${word}`)]);
    expect(quoted().repeated).toEqual([`try ${word}`]);
  });
});

test("a code that a reply repeats from a shell line is not quoted in a later session", async () => {
  const box = sandbox();
  box.session("p/a.jsonl", [["run this\n$ door bluefish77", "The door took bluefish77 at once."]]);
  expect(await (await box.loaded()).lastSession()).toEqual({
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
  completer.learn("Livecanary#77");
  completer.setTurn([...messages, user("Livecanary#77", 2), agent("I used Livecanary#77 for that.")]);
  expect(ghostsAlong(completer, "I used Livec").join()).not.toContain("anary");
});

test("under --no-session nothing is learned, though the history is used", async () => {
  const box = sandbox();
  box.session("p/a.jsonl", ["feed the walrus"]);
  const completer = await box.loaded({ sessionFile: undefined });
  completer.learn("brush the quokka");
  expect(await learned(completer)).toEqual(["feed the walrus"]);
});

test("a message that was recorded as untyped is not learned, from a file or from the conversation", async () => {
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
      await completer.history.cleanUp();
      seen.push(await learned(completer));
    }
    expect(seen).toEqual([["feed the walrus"], ["brush the quokka"], ["wash the wombat"]]);
    for (const [prompt] of seen) expect(box.stored()).toContain(prompt);

    rmSync(dirname(flat), { recursive: true });
    await box.completer().history.cleanUp();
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
  const forget = async ({ history }, text) => {
    const prompts = await history.holding(text);
    await history.forget("text", text, prompts);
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
    expect(statSync(box.project.userFolder.path("forgotten.ndjson")).mode & 0o777).toBe(0o600);
  });

  test("one prompt leaves the longer ones, and it can be learned again", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", ["ship it", "ship it today", "Ship it"]);
    const completer = await box.loaded();
    await completer.history.forget("prompt", "ship it", ["ship it"]);
    expect(await learned(completer)).toEqual(["ship it today"]);
    box.write(
      join(box.sessionsDir, "p/b.jsonl"),
      readFileSync(join(box.sessionsDir, "p/a.jsonl"), "utf8").replaceAll('"2026-', '"2126-'),
    );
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
    await completer.history.forget("prompt", "try plumbago", ["try plumbago"]);
    await forget(completer, "walrus");
    expect(await completer.lastSession()).toBeUndefined();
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

  test("reaches a pi that is running, at its next turn", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", ["feed the walrus"]);
    const tests = [];
    const running = await box.loaded({ onForgotten: async (holds) => tests.push(holds) });
    await forget(box.completer(), "walrus");
    running.setTurn([]);
    await expect.poll(() => tests.length).toBe(1);
    expect([tests[0]("a Walrus!"), tests[0]("a wombat"), await learned(running)]).toEqual([true, false, []]);
  });

  test("finds by its hash exactly the texts that hold it", () => {
    const text = fc.string({ unit: fc.constantFrom(..."abA é猫🐈"), maxLength: 12 });
    const property = fc.property(text, text, (part, whole) => {
      fc.pre(part.trim() !== "");
      expect(isForgotten([forgettingOf("text", part)], whole)).toBe(searchable(whole).includes(searchable(part)));
    });
    fc.assert(property, { seed: 3, numRuns: 2000 });
  });

  test("version 1 of its record is read", async () => {
    const box = sandbox();
    box.write(box.project.userFolder.path("forgotten.ndjson"), golden("forgotten.v1.ndjson"));
    const forgotten = await readForgotten(box.project.userFolder);
    const texts = ["feed the Walrus", "ship it", "ship it today"];
    expect(texts.map((text) => isForgotten(forgotten, text))).toEqual([true, true, false]);
  });
});
