import { type Fields, isFields, readPayload } from "./payload.ts";

const UNMARKABLE_BLOCKS: unknown[] = ["thinking", "redacted_thinking"];

/**
 * Anthropic caches up to a `cache_control` marker, and pi puts one on the last message: here, our suffix, which no
 * later request repeats. This moves it to the end of the conversation, so that the next real turn reads what we wrote.
 * The argument is not changed.
 */
export function cacheBeforeSuffix(body: unknown): unknown {
  const payload = readPayload(body);
  if (!payload) return body;
  const items = [...payload.items];
  const suffixIndex = items.findLastIndex((item) => item.role === "user");
  const marker = markerOf(items[suffixIndex]);
  if (!marker) return body;

  // A spliced body has its own request's marker too, and a request may have four at most. The first item's is the
  // system prompt's, on the APIs that list the prompt as a message.
  const previousIndex = items.findLastIndex(
    (item, index) => index < suffixIndex && (index > 0 || item.role === "user") && markerOf(item),
  );
  const endIndex = items.findLastIndex((item, index) => index < suffixIndex && blocksOf(item).some(isMarkable));
  const edit = (index: number, change: (blocks: Fields[]) => Fields[]): void => {
    const item = items[index];
    if (item) items[index] = { ...item, content: change(blocksOf(item)) };
  };
  edit(suffixIndex, unmark);
  edit(previousIndex, unmark);
  edit(endIndex, (blocks) => {
    const last = blocks.findLastIndex(isMarkable);
    return blocks.with(last, { ...blocks[last], cache_control: marker });
  });
  return { ...payload.body, [payload.listKey]: items };
}

function blocksOf(item: Fields | undefined): Fields[] {
  const content = item?.content;
  if (Array.isArray(content)) return content.filter(isFields);
  return typeof content === "string" && content ? [{ type: "text", text: content }] : [];
}

function markerOf(item: Fields | undefined): unknown {
  return blocksOf(item).find((block) => block.cache_control)?.cache_control;
}

function isMarkable(block: Fields): boolean {
  return !UNMARKABLE_BLOCKS.includes(block.type);
}

function unmark(blocks: Fields[]): Fields[] {
  return blocks.map(({ cache_control: _marker, ...block }) => block);
}
