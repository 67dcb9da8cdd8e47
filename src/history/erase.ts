import * as z from "zod";
import { TYPED_CHARS } from "../journal/ledger.ts";
import { RECORD_FIELDS } from "../journal/record-fields.ts";
import { moveTexts } from "../migrations/index.ts";
import { excerpt } from "../safety/secrets.ts";
import { GAP } from "../safety/text.ts";
import { createPause, type Pause } from "../store/async.ts";
import { jsonFile } from "../store/json-file.ts";
import { type Project, stateFolderAt } from "../store/project.ts";
import { dropForgottenSeed } from "../store/seed-files.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { editIndexes } from "./index-file.ts";

/** The revision of the list that was last erased from everything, so that a start finishes what a kill interrupted. */
const ERASED = "forgotten-erased.json";

/** Forgets one prompt, or all that holds a text. `prompts` are the learned ones that it applies to. */
export async function forget(
  project: Project,
  kind: "text" | "prompt",
  text: string,
  prompts: string[],
): Promise<void> {
  // A journal has the start of a long prompt, which may end in the middle of the text.
  const starts = prompts.map((prompt) => excerpt(prompt, TYPED_CHARS)).filter((start) => start.endsWith(GAP));
  await project.forgotten.add([{ kind, text }, ...starts.map((start) => ({ kind: "prompt" as const, text: start }))]);
  await eraseForgotten(project, createPause());
}

/** Takes what is forgotten out of every index, stored text and known seed. */
export async function eraseForgotten(project: Project, pause: Pause): Promise<void> {
  const { userFolder, forgotten, texts } = project;
  const { revision } = forgotten;
  const roots = new Set([project.root, project.mainRoot]);
  const erased = jsonFile(userFolder, ERASED, z.object({ revision: z.string() }));
  const isDone = revision === ((await erased.read().catch(() => undefined))?.revision ?? "");
  if (!isDone) {
    await editIndexes(project, pause, (index) => {
      for (const { source, project: root } of index.files) if (source === "pi" && root) roots.add(root);
      return index.forgotten !== revision;
    });
    await texts.erase(pause);
  }
  const folderAt = (root: string): StateFolder => stateFolderAt(root, project);
  await moveTexts(project, roots, folderAt, RECORD_FIELDS, pause);
  for (const root of roots) await dropForgottenSeed(folderAt(root), forgotten);
  if (!isDone) await erased.write({ revision });
}
