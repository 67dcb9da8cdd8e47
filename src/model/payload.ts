// Edits to request bodies, in the shapes of every API that pi ships. No function here changes its arguments.
import { isDeepStrictEqual } from "node:util";
import { type Fields, isObject } from "../store/ndjson.ts";

/** A request body, and the list in it that holds the conversation. */
export interface Payload {
  body: Fields;
  listKey: string;
  items: Fields[];
}

/** Stands for the kept conversation while pi serialises what follows it. It is never sent. */
export const SPLICE_MARKER = "pi-suggester splice marker";

/** Responses and Google's Interactions use the second, Gemini and Vertex the third. */
const LIST_KEYS = ["messages", "input", "contents"];
/** A request that carries one of these adds to a conversation that the server holds. */
const SERVER_STATE_KEYS = ["conversation", "thread"];
const LIMIT_KEYS = ["max_tokens", "max_completion_tokens", "max_output_tokens", "maxTokens", "maxOutputTokens"];
/** Where Bedrock, Interactions and Gemini keep the limit. The others have it at the top. */
const LIMIT_GROUPS = ["inferenceConfig", "generation_config", "config"];
const THINKING_BUDGET_KEY = /^budget_tokens$|^(?:thinking|reasoning).*budget/i;
const MIN_ANSWER_TOKENS = 1024;
/** pi 1.x asks for one token when it warms a cache, and Responses raises that to its minimum. */
const WARM_UP_TOKENS = 16;

/** Undefined for a body that cannot be extended. */
export function readPayload(body: unknown): Payload | undefined {
  if (!isObject(body) || SERVER_STATE_KEYS.some((key) => body[key])) return undefined;
  const listKey = LIST_KEYS.find((key) => Array.isArray(body[key]));
  return listKey ? { body, listKey, items: body[listKey] as Fields[] } : undefined;
}

export function isWarmUp(body: unknown): boolean {
  return isObject(body) && outputLimit(body) <= WARM_UP_TOKENS;
}

/** The kept body, extended by what pi serialised after the marker in `built`. Throws if there is no such thing. */
export function splice(kept: Payload, built: unknown): Fields {
  const { body = {}, items = [] } = readPayload(built) ?? {};
  const marker = items.findIndex((item) => JSON.stringify(item).includes(SPLICE_MARKER));
  const added = items.slice(marker + 1);
  if (marker < 0 || added.length === 0) throw new Error("The provider's request has a shape that cannot be extended.");
  // Some models get an effort marker both at the end of a request and before each reply: these are the same one.
  if (isDeepStrictEqual(added[0], kept.items.at(-1))) added.shift();

  const spliced = { ...kept.body, [kept.listKey]: [...kept.items, ...added] };
  // Gemini's body carries the signal that cancels the request.
  if (isObject(spliced.config) && isObject(body.config)) {
    spliced.config = { ...spliced.config, abortSignal: body.config.abortSignal };
  }
  // The output limit is no part of the cached prefix.
  return withOutputLimit(spliced, Math.min(outputLimit(kept.body), outputLimit(body)));
}

/** Raises an output limit that leaves no room after the body's thinking budget. Several providers refuse that. */
export function withRoomAfterThinking(body: unknown, modelLimit: number): unknown {
  if (!isObject(body)) return body;
  const budget = thinkingBudget(body);
  const needed = Math.min(budget + MIN_ANSWER_TOKENS, modelLimit);
  return budget > 0 && outputLimit(body) < needed ? withOutputLimit(body, needed) : body;
}

/** Infinity for a body that has none. */
function outputLimit(body: Fields): number {
  const groups = [body, ...LIMIT_GROUPS.map((group) => body[group])].filter(isObject);
  return Math.min(...groups.flatMap((group) => LIMIT_KEYS.map((key) => group[key])).filter(isNumber));
}

function withOutputLimit(body: Fields, limit: number): Fields {
  const entries = Object.entries(body).map(([key, value]) => {
    if (LIMIT_KEYS.includes(key) && isNumber(value)) return [key, limit];
    return [key, LIMIT_GROUPS.includes(key) && isObject(value) ? withOutputLimit(value, limit) : value];
  });
  return Object.fromEntries(entries);
}

/** Each API has its own name and place for it. The lists, which hold the conversation and tools, are not searched. */
function thinkingBudget(fields: Fields): number {
  const budgets = Object.entries(fields).map(([key, value]) => {
    if (isObject(value)) return thinkingBudget(value);
    return isNumber(value) && THINKING_BUDGET_KEY.test(key) ? value : 0;
  });
  return Math.max(0, ...budgets);
}

/**
 * Anthropic and Bedrock cache up to a marker, and pi puts one on the last message: here, our suffix, which no later
 * request repeats. This moves it to the end of the conversation, so that the next real turn reads what we wrote.
 */
export function cacheBeforeSuffix(body: unknown): unknown {
  const payload = readPayload(body);
  if (!payload) return body;
  const items = [...payload.items];
  const suffixIndex = items.findLastIndex((item) => item.role === "user");
  const marker = blocksOf(items[suffixIndex]).find(isMarked);
  if (!marker) return body;

  // A spliced body has its own request's marker too, and a request may have four at most. The first item's is the
  // system prompt's, on the APIs that list the prompt as a message.
  const previousIndex = items.findLastIndex(
    (item, index) => index < suffixIndex && (index > 0 || item.role === "user") && blocksOf(item).some(isMarked),
  );
  const endIndex = items.findLastIndex((item, index) => index < suffixIndex && blocksOf(item).some(canBeMarked));
  const edit = (index: number, change: (blocks: Fields[]) => Fields[]): void => {
    const item = items[index];
    if (item) items[index] = { ...item, content: change(blocksOf(item)) };
  };
  edit(suffixIndex, unmark);
  edit(previousIndex, unmark);
  edit(endIndex, (blocks) => markedAt(blocks, blocks.findLastIndex(canBeMarked), marker));
  return { ...payload.body, [payload.listKey]: items };
}

/** The same for one message of two blocks, of which later requests repeat the first. */
export function cacheFirstBlock(body: unknown): unknown {
  const payload = readPayload(body);
  if (!payload) return body;
  const items = payload.items.map((item) => {
    const marker = item.role === "user" && blocksOf(item).find(isMarked);
    return marker ? { ...item, content: markedAt(unmark(blocksOf(item)), 0, marker) } : item;
  });
  return { ...payload.body, [payload.listKey]: items };
}

function markedAt(blocks: Fields[], index: number, marker: Fields): Fields[] {
  // Bedrock's marker is a block of its own.
  if (marker.cachePoint) return blocks.toSpliced(index + 1, 0, marker);
  return blocks.with(index, { ...blocks[index], cache_control: marker.cache_control });
}

function blocksOf(item: Fields | undefined): Fields[] {
  const content = item?.content;
  if (Array.isArray(content)) return content.filter(isObject);
  return typeof content === "string" && content ? [{ type: "text", text: content }] : [];
}

function isMarked(block: Fields): boolean {
  return Boolean(block.cache_control ?? block.cachePoint);
}

function canBeMarked(block: Fields): boolean {
  return block.type !== "thinking" && block.type !== "redacted_thinking" && !block.reasoningContent;
}

function unmark(blocks: Fields[]): Fields[] {
  return blocks.filter((block) => !block.cachePoint).map(({ cache_control: _marker, ...block }) => block);
}

function isNumber(value: unknown): value is number {
  return typeof value === "number";
}
