import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openProject } from "../../src/store/project.ts";

export function project() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "insight-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  mkdirSync(join(root, ".git"));
  mkdirSync(join(root, "home"));
  return openProject(root, { home: join(root, "home") });
}

export const ndjson = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
