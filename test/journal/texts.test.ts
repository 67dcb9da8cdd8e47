import { appendFileSync, cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import { expect, test, vi } from "vitest";
import { eraseForgotten, forget } from "../../src/history/erase.ts";
import { readRatings, storeRating } from "../../src/insight/ratings.ts";
import { traceJson } from "../../src/insight/trace/export.ts";
import { loadTrace } from "../../src/insight/trace/load.ts";
import { openJournal } from "../../src/journal/journal.ts";
import { JOURNAL_FIELDS, LOG_FIELDS, RATING_FIELDS } from "../../src/journal/record-fields.ts";
import { readSegment } from "../../src/journal/segments.ts";
import { NO_USAGE } from "../../src/journal/usage.ts";
import { noteSessionFile } from "../../src/store/deleted-sessions.ts";
import { openProject } from "../../src/store/project.ts";
import { StateFolder } from "../../src/store/state-folder.ts";
import { textsIn } from "../../src/store/text-fields.ts";
import { golden, sandbox, textBelow } from "../history/sandbox.ts";
import { relocate, symlink } from "../support/platform.ts";

const open = ({ project }, sessionId) => openJournal({ ...project, sessionId, logLevel: () => "debug" });
const elsewhere = (box) => openProject(join(box.home, "another"), { home: box.home });
const firstUse = (project) => eraseForgotten(project, () => undefined);

/** A session of pi's, with a journal, log lines and a rating that hold `word`. */
async function journaled(box, id, word, folder = "p") {
  const file = box.session(`${folder}/2026-01-01T00-00-00-000Z_${id}.jsonl`, [`feed the ${word}`]);
  const journal = await open(box, id);
  journal.keep();
  const candidates = [`pet the "${word}" 猫`, "commit it"].map((text) => ({
    text,
    kind: "prediction",
    risk: "ordinary",
  }));
  journal.note("suggestion", "offer", { run: "r", leaf: `leaf-${id}`, seen: true, candidates });
  journal.note("suggestion", "steering", {
    anchor: "a",
    outcome: "changed_course",
    seen: true,
    suggested: "go on",
    typed: `feed the ${word}`,
  });
  journal.note("suggestion", "usage", { ...NO_USAGE, calls: 3 });
  await journal.close();
  const rating = { session: id, turnId: "t", variantA: "a", variantB: "b", winner: "tie" };
  await storeRating(box.project, { ...rating, suggestionA: word, suggestionB: "" });
  await noteSessionFile(box.project.userFolder, id, file);
  return file;
}

test("the project's folder holds no text, and a journal opens whole, even after the project has moved", async () => {
  const box = sandbox();
  await journaled(box, "session-1", "walrus");
  expect(textBelow(box.root)).not.toMatch(/walrus|commit it|go on/);
  renameSync(box.root, join(box.home, "moved"));
  const project = openProject(join(box.home, "moved"), { home: box.home });
  const { offers, steering } = (await open({ project }, "session-1")).ledger();
  expect([offers[0].candidates[0].text, steering[0].typed]).toEqual(['pet the "walrus" 猫', "feed the walrus"]);

  await forget(elsewhere(box), "text", "Walrus", []);
  expect(textBelow(box.home, /\.jsonl$/)).not.toContain("walrus");
  const after = (await open({ project }, "session-1")).ledger();
  expect([after.offers[0].candidates.map(({ text }) => text), after.spend.suggester.calls]).toEqual([
    ["", "commit it"],
    3,
  ]);
  expect((await readRatings(project.folder)).pairings[0].ties).toBe(1);
});

test("a deleted or archived session's text goes at the next start in any project, and its usage and ratings stay", async () => {
  const box = sandbox();
  const archived = await journaled(box, "session-1", "walrus");
  await journaled(box, "session-2", "quokka");
  await box.loaded();
  renameSync(archived, join(box.home, "archived.jsonl"));
  await box.completer({ project: elsewhere(box) }).cleanUp();
  expect([box.stored().includes("walrus"), box.stored().includes("quokka")]).toEqual([false, true]);
  expect((await open(box, "session-1")).ledger().spend.suggester.calls).toBe(3);
  expect([(await readRatings(box.project.folder)).pairings[0].ties, box.errors]).toEqual([2, []]);
});

test("a session on a drive that is not mounted keeps its text, and one in a deleted folder does not", async () => {
  const box = sandbox();
  const drive = join(box.home, "usb");
  const file = await journaled(box, "session-1", "walrus", "../../../usb/p");
  await noteSessionFile(box.project.userFolder, "session-1", file, drive);
  // Unmounting leaves an empty folder, or none.
  for (const unmount of [() => rmSync(drive, { recursive: true }), () => mkdirSync(drive)]) {
    unmount();
    await box.completer().cleanUp();
    expect(box.stored()).toContain("walrus");
  }
  await noteSessionFile(box.project.userFolder, "session-1", file);
  await box.completer().cleanUp();
  expect(box.stored()).not.toContain("walrus");
});

test.each([
  ["with pi's whole folder", "moved/p", (moved) => ({ sessionsDir: dirname(dirname(moved)) })],
  ["and resumed there", "archive", (moved) => ({ sessionFile: moved })],
])("a session that was moved %s keeps its text until it is deleted", async (_how, folder, deps) => {
  const box = sandbox();
  const file = await journaled(box, "session-1", "walrus");
  const moved = box.write(join(box.home, folder, basename(file)), "");
  renameSync(file, moved);
  for (const start of [deps(moved), {}]) {
    await box.completer(start).cleanUp();
    expect(box.stored()).toContain("walrus");
  }
  rmSync(moved);
  await box.completer().cleanUp();
  expect(box.stored()).not.toMatch(/walrus|session-1\.jsonl/);
});

const SESSION = "01a2c548-e7ff-7470-bbf6-5ae8676f4d85";
const SAID = /neap tides|harbourmaster|Ærøskøbing|lighthouse|the datum|commit the tide/;

/** The folders as commit 7e826bf wrote them in real pi. `trace.json` is what it printed of them. */
function released(box = sandbox()) {
  const sample = new URL("../../fixtures/formats/7e826bf/", import.meta.url);
  cpSync(new URL("project", sample), box.project.folder.path(), { recursive: true });
  const stored = relocate(golden("7e826bf/home/journaled-sessions.ndjson"), "/", parse(box.home).root);
  const list = relocate(relocate(stored, "/projects/tides", box.root), "/home/user", box.home);
  box.write(box.project.userFolder.path("journaled-sessions.ndjson"), list);
  expect(textBelow(box.root)).toMatch(SAID);
  return { ...box, sessionFile: box.write(JSON.parse(list.split("\n")[0]).file, "") };
}

async function expectMoved(box) {
  expect(textBelow(box.root)).not.toMatch(SAID);
  const trace = traceJson(SESSION, await loadTrace(box.project, { session: SESSION }));
  expect(JSON.parse(JSON.stringify(trace))).toEqual(JSON.parse(golden("7e826bf/trace.json")));
  expect((await open(box, SESSION)).ledger().spend.suggester.calls).toBe(6);
  expect((await readRatings(box.project.folder)).pairings[0].ties).toBe(1);
}

test("the text of commit 7e826bf moves out at the first start in any project, also with two at once", async () => {
  const box = released();
  await Promise.all([firstUse(elsewhere(box)), firstUse(elsewhere(box))]);
  await expectMoved(box);
  expect(box.stored()).toContain("sketch the lighthouse");
  rmSync(box.sessionFile);
  await box.completer().cleanUp();
  expect(box.stored()).not.toMatch(SAID);
});

test("a move that is killed at any write loses nothing, and the next start finishes it", async () => {
  let wasKilled = true;
  let allowed = 0;
  for (; wasKilled; allowed++) {
    const box = released();
    let left = allowed;
    const spies = ["append", "overwrite", "write", "remove"].map((method) => {
      const real = StateFolder.prototype[method];
      return vi.spyOn(StateFolder.prototype, method).mockImplementation(async function (name, data) {
        if (left-- > 0) return real.call(this, name, data);
        // The write that the kill interrupts gets half way.
        if (left === -1 && method.match(/append|overwrite/))
          await real.call(this, name, data.slice(0, data.length / 2));
        throw new Error("killed");
      });
    });
    await firstUse(box.project).catch(() => undefined);
    for (const spy of spies) spy.mockRestore();
    wasKilled = left < 0;
    await firstUse(box.project);
    await expectMoved(box);
  }
  expect(allowed).toBeGreaterThan(8);
});

test("what a pi of the earlier release adds meanwhile is kept, and moved at the next start", async () => {
  const box = released();
  const segment = box.project.folder.path(`sessions/${SESSION}/000002.ndjson`);
  const { size } = statSync(segment);
  await firstUse(box.project);
  expect(statSync(segment).size).toBe(size);
  const data = { anchor: "a", outcome: "changed_course", seen: true, suggested: "go on", typed: "feed the walrus" };
  appendFileSync(
    segment,
    `${JSON.stringify({ v: 1, kind: "note", seq: 99, at: 1, machine: "suggestion", topic: "steering", data })}\n`,
  );
  await firstUse(box.project);
  expect(textBelow(box.root)).not.toContain("walrus");
  expect((await open(box, SESSION)).ledger().steering.at(-1)).toEqual(data);
});

test("version 1 of the texts is read", async () => {
  const box = sandbox();
  const sample = new URL("../../fixtures/formats/texts-1/", import.meta.url);
  cpSync(new URL("project", sample), box.project.folder.path(), { recursive: true });
  cpSync(new URL("home", sample), box.project.userFolder.path(), { recursive: true });
  const { offers, steering } = (await open(box, "session-1")).ledger();
  expect([offers[0].candidates[0].text, steering[0].typed]).toEqual(['pet the "walrus" 猫', "feed the walrus"]);
});

test("forgetting reaches the seed, and the start of a prompt that ends inside the text", async () => {
  const box = released();
  const prompt = `${"now look at this ".repeat(4)}then mail Bartholomew Featherstonehaugh`;
  const journal = await open(box, "session-1");
  journal.keep();
  journal.note("suggestion", "steering", {
    anchor: "a",
    outcome: "changed_course",
    seen: true,
    typed: `${prompt.slice(0, 79)}…`,
  });
  await journal.close();
  await forget(box.project, "text", "Bartholomew", [prompt]);
  await forget(box.project, "text", "small harbours", []);
  expect(box.stored()).not.toMatch(/small harbours|then mail/);
  expect(await box.project.folder.size("seed.json")).toBeUndefined();
});

test("a start finishes a forgetting that was killed", async () => {
  const box = sandbox();
  await journaled(box, "session-1", "walrus");
  await box.project.forgotten.add([{ kind: "text", text: "walrus" }]);
  await firstUse(box.project);
  expect(box.stored()).not.toContain("walrus");
});

test("forgetting a word that the format itself uses changes only prompts and suggestions", async () => {
  const { project } = sandbox();
  const line = { kind: "text", guesses: ["a text", "b", "text"], text: "text", note: 'say "text":"text"' };
  const place = { session: "s", name: "000001.ndjson" };
  const fields = { guesses: "text", text: "text" };
  const stored = await project.texts.takeOut(place, JSON.stringify(line), fields);
  await forget(project, "text", "text", []);
  expect(JSON.parse(await project.texts.putBack(place, stored, fields))).toEqual({
    ...line,
    guesses: ["", "b", ""],
    text: "",
  });
});

test("nothing is written through a link that a clone has put in its state folder", async () => {
  const box = sandbox();
  const outside = box.write(join(box.home, "outside/events.ndjson"), '{"text":"walrus"}\n');
  await box.project.folder.prepare();
  symlink(join(box.home, "outside"), box.project.folder.path("logs"));
  await forget(box.project, "text", "walrus", []);
  expect(readFileSync(outside, "utf8")).toBe('{"text":"walrus"}\n');
});

test("a seeder's error, cause and pattern stay out of the project's journal and log, and are read back", async () => {
  const box = sandbox();
  const journal = await open(box, "session-1");
  journal.keep();
  const data = { tool: "grep", pattern: "walrus one", args: "walrus two" };
  const events = [
    { type: "TRIGGERED", facts: { lastRun: { at: 1, failures: 1, error: "walrus three" } } },
    { type: "CANCELLED", cause: "walrus four" },
  ];
  journal.note("reseed", "tool", data);
  for (const event of events) journal.transition("reseed", event, "idle", journal.saved("reseed"));
  await journal.close();
  expect(textBelow(box.root)).not.toContain("walrus");
  const { records } = await readSegment(box.project, "session-1", "000001.ndjson");
  expect(records.map((record) => record.data ?? record.event)).toEqual([data, ...events]);
});

test("a secret that reaches a record is not stored", async () => {
  const box = sandbox();
  const journal = await open(box, "session-1");
  journal.keep();
  const typed = "the password is hunter2x";
  journal.note("suggestion", "steering", { anchor: "a", outcome: "changed_course", seen: true, typed });
  await journal.close();
  expect(box.stored()).toContain("the password is [redacted]");
  expect(textBelow(box.home)).not.toContain("hunter2x");
});

test("in every stored sample, the schemas find the texts that release 0.3.0 found by their names", () => {
  const names = /^(?:text|typed|suggested|guesses|suggestion[AB]|detail|result|args|before|after)$/;
  const byName = (value, name = "") => {
    if (typeof value === "string") return names.test(name) ? [value] : [];
    return Object.entries(value ?? {}).flatMap(([key, field]) => byName(field, Array.isArray(value) ? name : key));
  };
  const samples = readdirSync(new URL("../../fixtures/formats/", import.meta.url), { recursive: true });
  const lines = samples
    .filter((name) => /^(?:journal[-.]|events|ab-results|\w+.project.).*\.ndjson$/.test(name) && !/runs/.test(name))
    .flatMap((name) => golden(name).split("\n").filter(Boolean));
  const fields = { ...JOURNAL_FIELDS, ...LOG_FIELDS, ...RATING_FIELDS };
  const found = lines.flatMap((line) => textsIn(line, fields).map(({ text }) => text));
  expect(found.length).toBeGreaterThan(50);
  expect(found).toEqual(lines.flatMap((line) => byName(JSON.parse(line))));
});
