import type { Candidate } from "../../machines/suggestion-types.ts";
import { type BranchMessage, textOf } from "../history/messages.ts";
import { hasPrecedent, riskOf } from "../safety/risk.ts";
import { redact } from "../safety/secrets.ts";
import { oneLine } from "../safety/text.ts";
import { commandName, describeCommands } from "./commands.ts";
import { type Digest, wasCutShort } from "./digest.ts";
import { parseReply } from "./reply.ts";
import type { RequestInput } from "./request-text.ts";

const MAX_RESEND_CHARS = 1000;
/** Shorter prompts, such as "next" or "run the tests", are often sent twice running. */
const ROUTINE_PROMPT_CHARS = 40;
const MAX_UNTRUSTED_CHARS = 1_000_000;

/** A model's reply as candidates with their risk. The chart decides which are shown. */
export function candidatesFrom(
  reply: { text: string; truncated?: boolean },
  { config, commands, digest, habits, seed }: RequestInput,
  messages: readonly BranchMessage[],
  /** Where the model saw it. It quotes files of the repository. */
  systemPrompt = "",
): { candidates: Candidate[]; abstained: boolean } {
  const { lines, abstained } = parseReply(reply.text, {
    maxChars: config.suggestion.maxSuggestionChars,
    noSuggestionToken: config.suggestion.noSuggestionToken,
    commands: commands.map(({ name }) => name),
    truncated: reply.truncated,
  });
  const provenance = {
    prompts: [...digest.prompts, ...habits.repeated, ...habits.afterSimilar.map(({ prompt }) => prompt)],
    untrusted: () => `${seed}\n${systemPrompt}\n${toolOutput(messages)}`,
  };
  // A weak model copies from its request: the prompt just answered, or a command with its description.
  const last = oneLine(digest.prompts[0]?.slice(0, MAX_RESEND_CHARS) ?? "");
  const echoes = [
    ...(last.length > ROUTINE_PROMPT_CHARS && !wasCutShort(digest) ? [last] : []),
    ...describeCommands(commands, digest.prompts).filter((line) => line.includes(" ")),
  ];
  const candidates = lines
    .filter(({ text }) => !echoes.includes(text))
    .map((line): Candidate => {
      const description = commands.find(({ name }) => name === commandName(line.text))?.description ?? "";
      // A command is as dangerous as what it does, unless the user has run that very command.
      const meaning = `${line.text} ${description.slice(0, 200)}`.trim();
      const risk = riskOf(meaning);
      if (risk !== "destructive") return { ...line, risk };
      return { ...line, risk, precedent: provenance.prompts.includes(line.text) || hasPrecedent(meaning, provenance) };
    });
  return { candidates, abstained };
}

/** After an error or an abort: `continue`, then the user's own last prompt where it can be offered whole. */
export function resumeCandidates({ prompts: [last = ""] }: Digest): Candidate[] {
  const text = last.length > MAX_RESEND_CHARS ? "" : oneLine(last);
  const canResend = text !== "" && text !== "continue" && !text.startsWith("!") && redact(text) === text;
  return ["continue", ...(canResend ? [text] : [])].map((each) => ({
    text: each,
    kind: "continue",
    risk: riskOf(each),
  }));
}

function toolOutput(messages: readonly BranchMessage[]): string {
  let output = "";
  for (let index = messages.length - 1; index >= 0 && output.length < MAX_UNTRUSTED_CHARS; index--) {
    const message = messages[index];
    if (message?.role === "toolResult") output += `${textOf(message).slice(0, MAX_UNTRUSTED_CHARS)}\n`;
    if (message?.role === "bashExecution") output += `${message.output ?? ""}\n`;
  }
  return output;
}
