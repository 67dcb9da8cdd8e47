import type { TurnContext } from "../../conversation/digest.ts";
import { learnablePrompt, learnableReply, withoutKeys } from "../../history/learnable.ts";
import { COMMON_WORDS } from "../../safety/common-words.ts";
import { GAP } from "../../safety/text.ts";
import type { IndexedTexts } from "./mixture.ts";
import { COMMON_PHRASES } from "./prior-phrases.ts";
import { TextIndex } from "./text-index.ts";

const MAX_REPLY_LENGTH = 6000;
const MAX_PATH_LENGTH = 200;
const MAX_NAMES = 600;
const COMPOUND = /\b\w+(?:[-./]\w+)+|\b[A-Za-z][a-z]*[A-Z_]\w+/g;

/** Adds the built-in sources to a list, a text at each step, so that a loader can pause between steps. */
export function* addPrior(sources: IndexedTexts[]): Generator<void> {
  const [phrases, words] = [new TextIndex(), new TextIndex()];
  for (const phrase of COMMON_PHRASES.trim().split(/[|\n]/)) yield phrases.add(phrase);
  for (const word of new Set(COMMON_WORDS.trim().split(/\s+/))) yield words.add(word);
  // Zipf's law turns a rank into a frequency.
  words.weightOf = (rank) => 100 / (rank + 10);
  sources.push({ kind: "phrases", index: phrases, isPrompts: true }, { kind: "words", index: words, isPrompts: false });
}

/** The present conversation: its prompts, the last reply, and the names in both. */
export function conversationSources(context: TurnContext): IndexedTexts[] {
  const prompts = context.prompts.map((text) => learnablePrompt(text)).filter(Boolean);
  const reply = learnableReply(context.reply, MAX_REPLY_LENGTH);
  const session = new TextIndex(prompts);
  session.weightOf = (text) => 0.4 + 1 / Math.max(1, session.texts - text);
  const paths = context.files.map((path) => withoutKeys(path.slice(-MAX_PATH_LENGTH)).replaceAll("\\", "/"));
  const names = new TextIndex([namesIn([...prompts.slice(-3), reply, ...paths].join(" ")).join(GAP)]);
  return [
    { kind: "session", index: session, isPrompts: true },
    { kind: "reply", index: new TextIndex([reply]), isPrompts: false },
    { kind: "names", index: names, isPrompts: false },
  ];
}

/** Trusted like the reply, since both are the model's words about this turn. */
export function candidateSource(texts: string[]): IndexedTexts {
  return { kind: "reply", index: new TextIndex(texts.map((text) => learnablePrompt(text))), isPrompts: true };
}

/** The ways in which someone might refer to a path or identifier: its last segments, and the words inside it. */
function namesIn(text: string): string[] {
  const names = [...new Set(text.match(COMPOUND))].flatMap((name) => {
    const segments = name.split("/");
    const endings = segments.map((_, start) => segments.slice(start).join("/")).slice(-5);
    const words = name.split(/[-./_]|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());
    return [...endings, ...words].filter((part) => part.length > 3);
  });
  return [...new Set(names)].slice(-MAX_NAMES);
}
