/** pi-prompt-suggester's keys for a panel that we do not have. A config may hold them, to no effect. */
export const RETIRED_KEYS = ["displayMode", "prefillOnlyWhenEditorEmpty", "showUsageInPanel", "showPanelStatus"].map(
  (short) => `suggestion.${short}`,
);

/** Other spellings of a strategy, each with today's. */
export const FORMER_STRATEGIES = new Map([["transcript-steering", "transcript-cache"]]);
