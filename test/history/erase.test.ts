import { mkdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { blankText } from "../../src/journal/erase.ts";
import { openJournal } from "../../src/journal/journal.ts";
import { trackSessions } from "../../src/journal/tracked-sessions.ts";
import { NO_USAGE } from "../../src/journal/usage.ts";
import { openProject } from "../../src/store/project.ts";
import { golden, sandbox } from "./sandbox.ts";

const open = (box, sessionId) => openJournal({ folder: box.project.folder, sessionId, logLevel: () => "debug" });

/** A session of pi's, with a journal, log lines and two ratings that hold `word`. */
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
  const ratings = [{ session: id, turnId: "t" }, { turnId: `leaf-${id}` }].map((row) =>
    JSON.stringify({ v: 1, ...row, suggestionA: word }),
  );
  await box.project.folder.append("ab-results.ndjson", `${ratings.join("\n")}\n`);
  return file;
}

test("a deleted session's text goes at the next start in any project, and its usage stays", async () => {
  const box = sandbox();
  const deleted = await journaled(box, "session-1", "walrus");
  const kept = await journaled(box, "session-2", "quokka");
  await journaled(box, "session-3", "wombat", "../../work/sessions/p");
  // The first was never tracked by itself, like a journal of an earlier release.
  expect(await trackSessions(box.project, "session-2", kept)).toBe(true);
  await box.loaded();
  const count = (word) => box.stored().split(word).length - 1;
  const before = { walrus: count("walrus"), quokka: count("quokka"), wombat: count("wombat") };
  expect(before.walrus).toBeGreaterThan(6);

  rmSync(deleted);
  const project = openProject(join(box.home, "another"), { home: box.home });
  await box.completer({ project }).history.cleanUp();
  expect({ walrus: count("walrus"), quokka: count("quokka"), wombat: count("wombat") }).toEqual({
    ...before,
    walrus: 0,
  });
  expect((await open(box, "session-1")).ledger().spend.suggester.calls).toBe(3);
  expect(box.errors).toEqual([]);
});

test("a session on a drive that is not mounted keeps its journal, and a deleted folder's does not", async () => {
  const box = sandbox();
  const drive = join(box.home, "usb");
  await trackSessions(box.project, "session-1", await journaled(box, "session-1", "walrus", "../../../usb/p"));
  const list = box.project.userFolder.path("journaled-sessions.ndjson");
  const row = JSON.parse(readFileSync(list, "utf8"));
  expect(row.mounts.map((mount) => statSync(mount).dev)).toEqual([statSync(drive).dev, statSync(box.root).dev]);

  box.write(list, `${JSON.stringify({ ...row, mounts: [drive, row.mounts[1]] })}\n`);
  // Unmounting leaves an empty folder, or none.
  for (const unmount of [() => rmSync(drive, { recursive: true }), () => mkdirSync(drive)]) {
    unmount();
    await box.completer().history.cleanUp();
    expect(box.stored()).toContain("walrus");
  }
  box.write(list, `${JSON.stringify(row)}\n`);
  await box.completer().history.cleanUp();
  expect(box.stored()).not.toContain("walrus");
});

test.each([
  ["with pi's whole folder", "moved/p", (moved) => ({ sessionsDir: dirname(dirname(moved)) })],
  ["and resumed there", "archive", (moved) => ({ sessionFile: moved })],
])("a session that was moved %s keeps its journal until it is deleted", async (_how, folder, deps) => {
  const box = sandbox();
  const file = await journaled(box, "session-1", "walrus");
  await trackSessions(box.project, "session-1", file);
  const moved = box.write(join(box.home, folder, basename(file)), "");
  renameSync(file, moved);
  for (const start of [deps(moved), {}]) {
    await box.completer(start).history.cleanUp();
    expect(box.stored()).toContain("walrus");
  }
  rmSync(moved);
  await box.completer().history.cleanUp();
  expect(box.stored()).not.toMatch(/walrus|session-1\.jsonl/);
});

test("version 1 of the list of sessions is read, and a session that pi has yet to write is not in it", async () => {
  const box = sandbox();
  rmSync(await journaled(box, "019b76da-a800-7000-8000-3c5e1f0a9d42", "walrus"));
  const unwritten = await journaled(box, "session-2", "quokka", "q");
  rmSync(unwritten);
  expect(await trackSessions(box.project, "session-2", unwritten)).toBe(false);
  box.write(
    box.project.userFolder.path("journaled-sessions.ndjson"),
    golden("journaled-sessions.v1.ndjson").replaceAll("/projects/demo", box.root),
  );
  await box.completer().history.cleanUp();
  expect([box.stored().includes("walrus"), box.stored().includes("quokka")]).toEqual([false, true]);
});

test("forgetting blanks the text in another project's journal, log and ratings, which still open", async () => {
  const box = sandbox();
  await trackSessions(box.project, "session-1", await journaled(box, "session-1", "walrus"));
  const segment = box.project.folder.path("sessions/session-1/000001.ndjson");
  const { size } = statSync(segment);
  const { history } = box.completer({ project: openProject(join(box.home, "another"), { home: box.home }) });
  await history.forget("text", "Walrus", []);
  expect([box.stored().includes("walrus"), statSync(segment).size]).toEqual([false, size]);
  const { offers, spend } = (await open(box, "session-1")).ledger();
  expect([offers[0].candidates.map(({ text }) => text), spend.suggester.calls, box.errors]).toEqual([
    ["", "commit it"],
    3,
    [],
  ]);
});

test("a pi whose completion is off follows what another forgets, and not what was forgotten before it started", async () => {
  const box = sandbox();
  const { history } = box.completer();
  await history.forget("text", "quokka", []);
  const onForgotten = vi.fn();
  const off = box.completer({ onForgotten });
  await sleep(5);
  await history.forget("text", "walrus", []);
  off.setTurn([]);
  await vi.waitFor(() => expect(onForgotten).toHaveBeenCalled(), 10_000);
  expect(["feed the walrus", "brush the quokka"].map(onForgotten.mock.calls[0][0])).toEqual([true, false]);
});

test("forgetting a word that the journal's own format uses changes only prompts and suggestions", async () => {
  const box = sandbox();
  const line = { kind: "text", guesses: ["a text", "b", "text"], text: "text", note: 'say "text":"text"' };
  const file = box.write(box.project.folder.path("sessions/s/000001.ndjson"), `${JSON.stringify(line)}\n`);
  await blankText(
    box.project.folder,
    (text) => text.includes("text"),
    () => undefined,
  );
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual({ ...line, guesses: ["", "b", ""], text: "" });
});

test("forgetting writes through no link that a clone has put in its state folder", async () => {
  const box = sandbox();
  const outside = box.write(join(box.home, "outside/events.ndjson"), '{"text":"walrus"}\n');
  await box.project.folder.prepare();
  symlinkSync(join(box.home, "outside"), box.project.folder.path("logs"));
  await box.completer().history.forget("text", "walrus", []);
  expect(readFileSync(outside, "utf8")).toBe('{"text":"walrus"}\n');
});
