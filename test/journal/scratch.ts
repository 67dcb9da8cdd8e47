import { mkdirSync, mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openJournal } from "../../src/journal/journal.ts";
import { NO_USAGE } from "../../src/journal/usage.ts";
import { openProject } from "../../src/store/project.ts";

/** A real state folder that is removed when the test ends. */
export function scratch() {
  const root = mkdtempSync(join(tmpdir(), "journal-"));
  const errors = [];
  const journals = [];
  const project = openProject(root, { home: join(root, "home"), onError: (problem) => errors.push(problem) });
  const { folder, texts } = project;
  mkdirSync(project.home);
  onTestFinished(async () => {
    await Promise.all(journals.map((journal) => journal.flush()));
    await rm(root, { recursive: true, force: true, maxRetries: 5 });
  });
  async function open(sessionId, { keep = true, ...options } = {}) {
    const journal = await openJournal({ folder, texts, sessionId, logLevel: () => "info", ...options });
    journals.push(journal);
    if (keep) journal.keep();
    return journal;
  }
  return { root, state: folder.path(), folder, project, errors, open };
}

export function spend(journal, calls) {
  for (let call = 0; call < calls; call++) journal.note("suggestion", "usage", { ...NO_USAGE, calls: 1 });
  return journal.flush();
}
