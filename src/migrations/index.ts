// The one entry to all code that reads what an earlier release, or pi-prompt-suggester, stored.
// Any layer may call it, so it takes only types from the layers above it.
export { chartUpgrade } from "./charts.ts";
export { FORMER_STRATEGIES, RETIRED_KEYS } from "./config.ts";
export { forgottenUntil, spellingOfVersion1 } from "./forgotten.ts";
export { upgradeSeed } from "./seed.ts";
export { noteOldSessions } from "./session-notes.ts";
export { predecessorSpend } from "./spend.ts";
export { moveTexts } from "./texts.ts";
