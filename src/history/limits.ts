import { sliceChecked } from "../safety/checked.ts";
import type { Pause } from "../store/async.ts";
import type { IndexedFile, IndexedPrompt } from "./index-file.ts";
import { endOf, REPLY_LENGTH } from "./learnable.ts";
import { keysIn } from "./rare-words.ts";
import { tokenize } from "./tokens.ts";

/** The newest prompts are kept until one of these is reached. Together they bound the heap, the index and a start. */
export const LIMITS = { files: 25_000, prompts: 15_000, characters: 4_000_000, tokens: 600_000, vocabulary: 60_000 };
/** Completion learns from the newest replies whole. Habits need only the ends of replies, but from further back. */
export const REPLIES = { whole: 400, ends: 5000, endLength: 300, wholeVocabulary: 20_000 };

/** The times before which less is kept. */
export interface Cutoffs {
  prompts: number;
  replies: number;
  wholeReplies: number;
}

export function replyLengthAt(time: number, { replies, wholeReplies }: Cutoffs): number {
  if (time >= wholeReplies) return REPLY_LENGTH;
  return time >= replies ? REPLIES.endLength : 0;
}

/** Drops from the files what is past the limits, and says where that begins. */
export async function trim(files: readonly IndexedFile[], pause: Pause): Promise<Cutoffs & { isHalfEmpty: boolean }> {
  const prompts = await newestFirst(
    files.map((file) => file.prompts),
    pause,
  );
  const cutoffs = { prompts: 0, replies: 0, wholeReplies: 0 };
  const [meter, replyMeter] = [new Meter(), new Meter()];
  let [kept, replies] = [0, 0];
  for (const prompt of prompts) {
    await pause();
    if (meter.add(prompt.text) > 1) break;
    kept++;
    if (!prompt.reply) continue;
    const isWhole = ++replies <= REPLIES.whole && replyMeter.vocabulary() < REPLIES.wholeVocabulary;
    if (isWhole) replyMeter.add(prompt.reply);
    else cutoffs.wholeReplies ||= prompt.time;
    if (replies === REPLIES.ends) cutoffs.replies = prompt.time;
    const length = isWhole ? REPLY_LENGTH : replies <= REPLIES.ends ? REPLIES.endLength : 0;
    const { reply } = prompt;
    if (reply && reply.length > length) prompt.reply = sliceChecked(reply, reply.length - endOf(reply, length).length);
  }
  const dropped = new Set<IndexedPrompt>(prompts.slice(kept));
  if (dropped.size > 0) {
    cutoffs.prompts = prompts[kept - 1]?.time ?? 0;
    for (const file of files) {
      file.prompts = file.prompts.filter((prompt) => !dropped.has(prompt));
      await pause();
    }
  }
  return { ...cutoffs, isHalfEmpty: meter.share() < 0.5 };
}

/** Each list is in time order already, and putting the lists in order first leaves the sort little to do. */
export async function newestFirst<Prompt extends { time: number }>(lists: Prompt[][], pause: Pause): Promise<Prompt[]> {
  const inOrder = lists.filter((list) => list.length > 0).sort((a, b) => (a[0]?.time ?? 0) - (b[0]?.time ?? 0));
  await pause();
  return inOrder
    .flat()
    .sort((a, b) => a.time - b.time)
    .reverse();
}

/** Counts what texts will cost the predictor. */
class Meter {
  private prompts = 0;
  private characters = 0;
  private tokens = 0;
  private readonly tokensByWord = new Map<string, number>();
  private readonly keys = new Set<string>();

  add(text: string): number {
    this.prompts++;
    this.characters += text.length;
    for (const word of text.split(/\s+/)) this.tokens += this.tokensByWord.get(word) ?? this.addWord(word);
    return this.share();
  }

  /** How much is used of the nearest limit. */
  share(): number {
    return Math.max(
      this.prompts / LIMITS.prompts,
      this.characters / LIMITS.characters,
      this.tokens / LIMITS.tokens,
      this.vocabulary() / LIMITS.vocabulary,
    );
  }

  vocabulary(): number {
    return Math.max(this.tokensByWord.size, this.keys.size);
  }

  private addWord(word: string): number {
    const tokens = tokenize(word).length;
    this.tokensByWord.set(word, tokens);
    for (const key of keysIn(word)) this.keys.add(key);
    return tokens;
  }
}
