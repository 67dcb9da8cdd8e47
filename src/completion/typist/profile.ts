import * as z from "zod";
import type { Config } from "../../config/schema.ts";
import type { Costs } from "../choice.ts";

export type Eagerness = Config["completion"]["eagerness"];

/** An assumption: the time that a glance at a wrong ghost takes. */
export const WRONG_GHOST_MS = 50;
/** `price` is what any ghost costs in attention, in keys. `wrongGhosts` is how many a prompt are allowed on average. */
const EAGERNESS: Record<Eagerness, { price: number; wrongGhosts: number; length: number }> = {
  quiet: { price: 1.2, wrongGhosts: 0.7, length: 1.25 },
  normal: { price: 0.4, wrongGhosts: 1.45, length: 1 },
  eager: { price: 0.1, wrongGhosts: 4, length: 0.75 },
};
const RANGES = {
  keyMs: [50, 1000],
  acceptMs: [0, 1500],
  /** With a limit, so that long ghosts always show, and someone who starts to take them can be seen to. */
  minLength: [2, 12],
  excess: [-15, 60],
} as const;
/** An estimate is the mean of about this many of the latest measurements. */
const MEMORY = { keys: 400, accepts: 30 };
/** An accept that is further than this from the estimate was held up by something else. */
const ACCEPT_SPREAD_MS = 400;
const MAX_ACCEPT_KEYS = 8;
/** `minLength` settles where one right ghost in three is taken. */
const LENGTH_STEP = { typedThrough: 0.15, taken: -0.3 };
/** With each so many wrong ghosts in excess, the price of another grows e-fold. */
const EXCESS_SCALE = 15;
/** A longer prompt is allowed more wrong ghosts. */
const PROMPT_LENGTH = 300;
/** Ghosts that are not shown cannot be taken, so each prompt undoes this share of what hides them. */
const RECOVERY = 0.05;
/** An accept that seems to take longer than this may have been measured on a bad day. */
const SLOW_ACCEPT_MS = 400;
/** From any of these on, a person would notice that ghosts are missing. */
const QUIETER = { minLength: 4, excess: 30, acceptMs: 800 };

const within = (name: keyof typeof RANGES): z.ZodNumber => z.number().min(RANGES[name][0]).max(RANGES[name][1]);

export const profileSchema = z.object({
  /** The time of a typed character, and how many measurements that rests on. */
  keyMs: within("keyMs"),
  keys: z.number().min(0).max(MEMORY.keys),
  /** How much longer an accept takes than a character. */
  acceptMs: within("acceptMs"),
  accepts: z.number().min(0).max(MEMORY.accepts),
  /** The shortest ghost that they take. */
  minLength: within("minLength"),
  /** The wrong ghosts that they have seen beyond those allowed. */
  excess: within("excess"),
});

/** How one person types. */
export type TypingProfile = z.infer<typeof profileSchema>;

/** A little careful of wrong ghosts, so that the first prompts are as calm as later ones. */
export const DEFAULT_PROFILE: TypingProfile = {
  keyMs: 200,
  keys: 5,
  acceptMs: 200,
  accepts: 1,
  minLength: 2,
  excess: 8,
};

/** What was seen while one prompt was typed. */
export interface Observations {
  keyTimes: number[];
  acceptTimes: number[];
  /** The ghosts that were right. */
  right: { length: number; outcome: keyof typeof LENGTH_STEP }[];
  wrong: number;
  characters: number;
}

export function updated(profile: TypingProfile, seen: Observations, eagerness: Eagerness): TypingProfile {
  let { keyMs, keys, acceptMs, accepts, minLength } = profile;
  minLength -= RECOVERY * (minLength - DEFAULT_PROFILE.minLength);
  if (seen.acceptTimes.length === 0) acceptMs -= RECOVERY * Math.max(0, acceptMs - SLOW_ACCEPT_MS);
  // The median, because people stop to think.
  const median = seen.keyTimes.toSorted((a, b) => a - b)[seen.keyTimes.length >> 1] ?? keyMs;
  keys = Math.min(keys + seen.keyTimes.length, MEMORY.keys);
  keyMs = clamp(keyMs + (median - keyMs) * Math.min(1, seen.keyTimes.length / (keys || 1)), RANGES.keyMs);
  for (const time of seen.acceptTimes) {
    accepts = Math.min(accepts + 1, MEMORY.accepts);
    const surprise = clamp(time - keyMs - acceptMs, [-ACCEPT_SPREAD_MS, ACCEPT_SPREAD_MS]);
    acceptMs = clamp(acceptMs + surprise / accepts, RANGES.acceptMs);
  }
  for (const { length, outcome } of seen.right) {
    // What becomes of a long ghost says little about short ones.
    const weight = Math.min(1, minLength / length) ** 2;
    minLength = clamp(minLength * Math.exp(LENGTH_STEP[outcome] * weight), RANGES.minLength);
  }
  const allowed = EAGERNESS[eagerness].wrongGhosts * Math.max(1, seen.characters / PROMPT_LENGTH);
  const excess = clamp(profile.excess + seen.wrong - allowed, RANGES.excess);
  return { keyMs, keys, acceptMs, accepts, minLength, excess };
}

/** Why this person gets clearly fewer ghosts than a new user, if they do. */
export function whyQuieter({ minLength, excess, acceptMs }: TypingProfile): string | undefined {
  if (excess >= QUIETER.excess) return "you typed past many of them";
  if (minLength >= QUIETER.minLength) return "you typed out the short ones yourself";
  return acceptMs >= QUIETER.acceptMs ? "taking one took you longer than typing a short word" : undefined;
}

/** Undoes what has made ghosts quieter. The key time stays, since the savings are reckoned by it. */
export function restored(profile: TypingProfile): TypingProfile {
  return whyQuieter(profile) ? { ...DEFAULT_PROFILE, keyMs: profile.keyMs, keys: profile.keys } : profile;
}

/** `wrong` is the number of wrong ghosts in this prompt so far. */
export function costsOf({ keyMs, acceptMs, minLength, excess }: TypingProfile, eagerness: Eagerness, wrong = 0): Costs {
  const { price, length } = EAGERNESS[eagerness];
  return {
    accept: 1 + Math.min(acceptMs / keyMs, MAX_ACCEPT_KEYS) + price,
    wrong: WRONG_GHOST_MS / keyMs + price * Math.exp(clamp(excess + wrong, RANGES.excess) / EXCESS_SCALE),
    minLength: Math.max(RANGES.minLength[0], Math.round(minLength * length)),
  };
}

/** In milliseconds. */
export function timeSaved(
  { keysSaved, accepts, wrongGhosts }: { keysSaved: number; accepts: number; wrongGhosts: number },
  { keyMs, acceptMs }: Pick<TypingProfile, "keyMs" | "acceptMs">,
): number {
  return keysSaved * keyMs - accepts * acceptMs - wrongGhosts * WRONG_GHOST_MS;
}

function clamp(value: number, [least, most]: readonly [number, number]): number {
  return Math.min(Math.max(value, least), most);
}
