import { forget } from "../history/erase.ts";
import type { History } from "../history/index.ts";
import { counted } from "../safety/numbers.ts";
import { clip, oneLine } from "../safety/text.ts";
import { Misuse } from "./arguments.ts";
import type { Command } from "./command.ts";
import type { FrontEnd } from "./front-end.ts";

const SAMPLES = 3;
const SAMPLE_CHARS = 56;

export const STILL_IN_SESSION_FILES = "pi's own session files, and any history that was imported, still have the text.";

export const forgetCommand: Command = {
  name: "forget",
  usage: "<text>",
  summary: "Forget every past prompt that holds the text",
  run: (call) => forgetText(call, call.session.history, call.args),
};

export async function forgetText(front: FrontEnd, history: Pick<History, "containing">, given: string): Promise<void> {
  // People put quotes around it out of habit. What holds it with them holds it without.
  const text = oneLine(given)
    .replace(/^(["'`])(.*)\1$/, "$2")
    .trim();
  if (!text) throw new Misuse(`forget needs the text to forget: ${front.name} forget <text>`);
  const prompts = await history.containing(text);
  const { length } = prompts;
  // The program's output may be read by a script or an agent, so only pi's dialog quotes them.
  const samples = front.name === "/suggester" ? prompts.slice(-SAMPLES) : [];
  const found = [
    `${counted(length, "past prompt")} ${length === 1 ? "holds" : "hold"} that text.`,
    ...samples.map((prompt) => `  ${clip(oneLine(prompt), SAMPLE_CHARS)}`),
  ].join("\n");
  // Someone who has gone on to quit cannot be asked, and takes the text to be forgotten.
  if (length > 0 && !front.isEnding?.() && !(await front.confirm(found, "Forget")))
    return front.notify("Nothing was forgotten.");
  await forget(front.project, "text", text, prompts);
  const done =
    length > 0 ? `Forgot ${counted(length, "prompt")}, and cleared` : "No past prompt holds that text. Cleared";
  front.notify(`${done} the text from all that the suggester stores. ${STILL_IN_SESSION_FILES}`);
}
