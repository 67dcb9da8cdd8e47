import type { Key, Value } from "./keys.ts";

type Rule = (value: Value, usersValue: Value) => boolean;

const off: Rule = (value) => value === false;
const lower: Rule = (value, usersValue) => value < usersValue;
const higher: Rule = (value, usersValue) => value > usersValue;

/** All that a project's files may set without being trusted. Each makes us send, spend or show less. */
const HARMLESS: Record<string, Rule> = {
  enabled: off,
  "budget.sessionUsd": lower,
  "budget.sessionTokens": lower,
  "budget.dailyUsd": lower,
  "budget.dailyTokens": lower,
  "suggestion.strategy": (value) => value === "compact",
  "suggestion.transcriptMaxUsd": lower,
  "suggestion.maxSuggestionChars": lower,
  "suggestion.minConfidence": higher,
  "suggestion.askKey": (value) => value === "off",
  "suggestion.askWhileTyping": off,
  "suggestion.onSessionStart": off,
  "completion.enabled": off,
  "completion.scope": (value) => value === "project",
  "reseed.enabled": off,
  "reseed.cooldownMinutes": higher,
};

/** `usersValue` is what the user has set for the key, in their own file or for this project, or else the default. */
export function isHarmless(key: Key, value: Value, usersValue: Value): boolean {
  return HARMLESS[key.name]?.(value, usersValue) ?? false;
}
