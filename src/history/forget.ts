import { blankText, stateFolderAt } from "../journal/erase.ts";
import { journaledRoots } from "../journal/tracked-sessions.ts";
import { counted } from "../safety/format.ts";
import { oneLine } from "../safety/text.ts";
import { createPace, type Pace } from "../store/async.ts";
import type { Project } from "../store/project.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { type Forgetting, isForgotten, searchable } from "./forgotten.ts";
import { applyForgotten, editIndexes, type Index, removeStaleIndexes } from "./index-file.ts";

export const STILL_IN_SESSION_FILES = "pi's own session files, and any history that was imported, still have the text.";

/** Without the quotes that people put around it out of habit. What holds it with them holds it without. */
export function textToForget(given: string): string {
  return oneLine(given)
    .replace(/^(["'`])(.*)\1$/, "$2")
    .trim();
}

export function describeHolding(prompts: readonly string[]): string {
  if (prompts.length === 0) return "No learned prompt holds that text.";
  return `${counted(prompts.length, "learned prompt")} ${prompts.length === 1 ? "holds" : "hold"} that text.`;
}

export function describeForgotten(prompts: readonly string[]): string {
  const what = prompts.length > 0 ? `Forgot ${counted(prompts.length, "prompt")}, and cleared` : "Cleared";
  return `${what} the text from the suggester's journals and logs. ${STILL_IN_SESSION_FILES}`;
}

/** In this profile's index as given, and in the other profiles' as stored. A fork's copy is not counted again. */
export async function promptsHolding(text: string, own: Index, store: StateFolder, pace: Pace): Promise<string[]> {
  const wanted = searchable(text);
  const found = new Map<string, string>();
  const search = async ({ files }: Index): Promise<false> => {
    for (const prompt of files.flatMap(({ prompts }) => prompts)) {
      if (searchable(prompt.text).includes(wanted)) found.set(`${prompt.time} ${prompt.text}`, prompt.text);
      await pace();
    }
    return false;
  };
  await search(own);
  await editIndexes(store, pace, (index) => index.sessions !== own.sessions && search(index));
  return [...found.values()];
}

/** Picks the stored texts that hold something forgotten, or that are the clipped start of one of `prompts`. */
export function textTest(forgotten: readonly Forgetting[], prompts: readonly string[]): (text: string) => boolean {
  const whole = [...new Set(prompts)].map(searchable);
  return (text) => {
    const start = /^(.{20,})…$/.exec(searchable(text))?.[1];
    return isForgotten(forgotten, text) || (start !== undefined && whole.some((prompt) => prompt.startsWith(start)));
  };
}

/** Applies the forgettings to every profile's index, and blanks what `holds` picks in every known project. */
export async function eraseForgotten(
  project: Project,
  forgotten: readonly Forgetting[],
  holds: (text: string) => boolean,
): Promise<void> {
  const pace = createPace();
  const roots = new Set([project.root, ...(await journaledRoots(project))]);
  await removeStaleIndexes(project.userFolder);
  await editIndexes(project.userFolder, pace, (index) => {
    for (const { source, project: root } of index.files) if (source === "pi" && root) roots.add(root);
    return applyForgotten(index, forgotten, pace);
  });
  const errors: unknown[] = [];
  for (const root of roots)
    await blankText(stateFolderAt(root, project), holds, pace).catch((error) => errors.push(error));
  if (errors.length > 0) throw errors[0];
}
