import { cpSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { readRatings } from "../../src/insight/ratings.ts";
import { buildReport } from "../../src/insight/report/report.ts";
import { traceJson } from "../../src/insight/trace/export.ts";
import { loadTrace } from "../../src/insight/trace/load.ts";
import { openJournal } from "../../src/journal/journal.ts";
import { golden, learned, sandbox } from "../history/sandbox.ts";
import { relocate } from "../support/platform.ts";

/** Puts a sample's file where pi keeps the sandbox's sessions. */
function placeSession(box, sample, name) {
  box.write(`${box.sessionsDir}/--projects-tides--/${name}`, relocate(golden(sample), "/projects/tides", box.root));
}

/** The folders as a release wrote them in real pi, after today's first start. */
async function upgraded(release) {
  const box = sandbox();
  const sample = new URL(`../../fixtures/formats/${release}/`, import.meta.url);
  cpSync(new URL("project", sample), box.project.folder.path(), { recursive: true });
  cpSync(new URL("home", sample), box.project.userFolder.path(), { recursive: true });
  const { id, timestamp } = JSON.parse(golden(`${release}/pi-session.jsonl`).split("\n")[0]);
  placeSession(box, `${release}/pi-session.jsonl`, `${timestamp.replace(/[:.]/g, "-")}_${id}.jsonl`);
  const completer = await box.loaded();
  await completer.cleanUp();
  return { ...box, id, completer };
}

const rowsOf = (name) =>
  golden(name)
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

test.each(["a8bd124", "7e826bf", "d15e17c"])("the folders of release %s open whole", async (release) => {
  const { project, id, completer, errors } = await upgraded(release);
  const { spend, offers } = (await openJournal({ ...project, sessionId: id, logLevel: () => "info" })).ledger();
  expect([spend.suggester.calls, spend.seeder.calls > 0]).toEqual([6, true]);
  expect(offers.map(({ candidates }) => candidates[0].text)).toContain("commit the tide table");

  const journal = `${release}/project/sessions/${id}`;
  const segments = readdirSync(new URL(`../../fixtures/formats/${journal}`, import.meta.url));
  const stored = segments.flatMap((name) => rowsOf(`${journal}/${name}`)).filter(({ kind }) => kind !== "checkpoint");
  const trace = traceJson(id, await loadTrace(project, { session: id }));
  expect([trace.records.length, trace.disagreements, trace.problems]).toEqual([stored.length, 0, []]);

  const report = await buildReport(project);
  const runs = rowsOf(`${release}/project/runs.ndjson`).filter(({ kind }) => kind === "run");
  expect([report.turns, report.problems]).toEqual([runs.length, []]);
  expect((await readRatings(project.folder)).pairings).toHaveLength(1);
  expect(await learned(completer)).toContainEqual(expect.stringContaining("tabulate the spring"));
  expect(errors).toEqual([]);
});

test("the trace of release d15e17c has its texts, and its prompt that was typed while off is not learned", async () => {
  const { project, id, completer } = await upgraded("d15e17c");
  const trace = traceJson(id, await loadTrace(project, { session: id }));
  expect(JSON.parse(JSON.stringify(trace))).toEqual(JSON.parse(golden("d15e17c/trace.json")));
  expect(await learned(completer)).toContain("what is left?");
  expect(await learned(completer)).not.toContain("order the walrus feed");
});

test("version 1 of the session entry withholds its prompt", async () => {
  const box = sandbox();
  placeSession(box, "session-withheld.v1.jsonl", "withheld.jsonl");
  expect(await learned(await box.loaded())).toEqual(["tabulate the spring tides"]);
});
