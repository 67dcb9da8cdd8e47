import { counted } from "../safety/format.ts";
import { oneLine } from "../safety/text.ts";
import type { Pause } from "../store/async.ts";
import { searchable } from "../store/forgotten.ts";
import type { Project } from "../store/project.ts";
import { editIndexes, type Index } from "./index-file.ts";

export const STILL_IN_SESSION_FILES = "pi's own session files, and any history that was imported, still have the text.";

/** Without the quotes that people put around it out of habit. What holds it with them holds it without. */
export function textToForget(given: string): string {
  return oneLine(given)
    .replace(/^(["'`])(.*)\1$/, "$2")
    .trim();
}

export function describeFound(prompts: readonly string[]): string {
  if (prompts.length === 0) return "No learned prompt holds that text.";
  return `${counted(prompts.length, "learned prompt")} ${prompts.length === 1 ? "holds" : "hold"} that text.`;
}

export function describeForgotten(prompts: readonly string[]): string {
  const what = prompts.length > 0 ? `Forgot ${counted(prompts.length, "prompt")}, and cleared` : "Cleared";
  return `${what} the text from all that the suggester stores. ${STILL_IN_SESSION_FILES}`;
}

/** In this profile's index as given, and in the other profiles' as stored. A fork's copy is not counted again. */
export async function promptsContaining(text: string, own: Index, project: Project, pause: Pause): Promise<string[]> {
  const wanted = searchable(text);
  const found = new Map<string, string>();
  const search = async ({ files }: Index): Promise<false> => {
    for (const prompt of files.flatMap(({ prompts }) => prompts)) {
      if (searchable(prompt.text).includes(wanted)) found.set(`${prompt.time} ${prompt.text}`, prompt.text);
      await pause();
    }
    return false;
  };
  await search(own);
  await editIndexes(project, pause, (index) => index.sessions !== own.sessions && search(index));
  return [...found.values()];
}
