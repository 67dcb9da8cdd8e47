export type Fields = Record<string, unknown>;

/** A request body, and the list in it that holds the conversation. */
export interface Payload {
  body: Fields;
  listKey: string;
  items: Fields[];
}

/** Anthropic Messages and chat completions use the first, Responses the second. */
const LIST_KEYS = ["messages", "input"];

/** Undefined for a body of any other shape. */
export function readPayload(body: unknown): Payload | undefined {
  if (!isFields(body)) return undefined;
  const listKey = LIST_KEYS.find((key) => Array.isArray(body[key]));
  return listKey ? { body, listKey, items: body[listKey] as Fields[] } : undefined;
}

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null;
}
