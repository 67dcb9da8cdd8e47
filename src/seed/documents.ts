import type { Dirent } from "node:fs";
import { opendir } from "node:fs/promises";
import { join, posix } from "node:path";
import { MAX_DOCUMENTS } from "./schema.ts";

const DOC_FOLDER = /^(?:docs?|documentation|design|architecture|specs?|\.github)$/i;
export const PROSE = /\.(?:md|mdx|markdown|txt|rst|adoc|org)$/i;
const TOPIC = /(?:^|[/._ -])(?:vision|architecture|design|roadmap|goals|principles|prd)(?:[._ -][^/]*)$/i;
const TOPIC_FOLDER = /(?:^|\/)(?:vision|architecture)\/[^/]+$/i;
const ROOT_README = /^readme(?:\.[a-z]+)?$/i;
export const GUIDE =
  /(?:^|\/)(?:(?:agents?|claude|gemini|contributing|copilot-instructions)\.(?:md|rst|txt)|\.cursorrules)$/i;
const WORKFLOW =
  /^(?:package\.json|makefile|justfile|taskfile\.ya?ml|pyproject\.toml|cargo\.toml|releas(?:e|ing)\.md|\.gitlab-ci\.yml|\.(?:github\/workflows|cursor\/rules)\/[^/]+)$/i;
const MAX_WORKFLOW_FILES = 15;
const MAX_DEPTH = 3;
const MAX_ENTRIES = 2000;
const MAX_FOLDERS = 40;

/** Documents on vision, architecture or how to contribute. Looks in the root and its documentation folders only. */
export async function findDocuments(root: string): Promise<string[]> {
  const found: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const entry of await entriesOf(join(root, folder))) {
      const path = posix.join(folder, entry.name);
      if (!entry.isDirectory()) {
        if (isDocument(path)) found.push(path);
      } else if (
        folders.length < MAX_FOLDERS &&
        (folder ? path.split("/").length <= MAX_DEPTH : DOC_FOLDER.test(path))
      ) {
        folders.push(path);
      }
    }
  }
  return found.slice(0, MAX_DOCUMENTS);
}

/** The guides among the documents, then the scripts and CI that show how the project is tested and shipped. */
export function workflowFiles(documents: string[], files: Set<string>): string[] {
  const found = documents.filter((path) => GUIDE.test(path));
  for (const path of files) if (WORKFLOW.test(path)) found.push(path);
  // Root files first: a repository may have dozens of workflows.
  return found.sort((a, b) => a.split("/").length - b.split("/").length).slice(0, MAX_WORKFLOW_FILES);
}

/** True for a folder in which work has not begun. */
export async function isBlank(root: string): Promise<boolean> {
  return (await entriesOf(root)).every((entry) => entry.name.startsWith("."));
}

function isDocument(path: string): boolean {
  return (
    ROOT_README.test(path) || GUIDE.test(path) || (PROSE.test(path) && (TOPIC.test(path) || TOPIC_FOLDER.test(path)))
  );
}

async function entriesOf(folder: string): Promise<Dirent[]> {
  const entries: Dirent[] = [];
  try {
    for await (const entry of await opendir(folder, { bufferSize: 256 })) if (entries.push(entry) >= MAX_ENTRIES) break;
  } catch {
    // A folder that cannot be read holds no documents.
  }
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}
