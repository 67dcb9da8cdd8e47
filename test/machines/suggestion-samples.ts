export const candidate = (text, more = {}) => ({ text, kind: "prediction", risk: "ordinary", ...more });
export const settled = (more = {}) => ({
  type: "SETTLED",
  turn: { leaf: "leaf", model: "local/m", minConfidence: 0.2, ...more },
});
export const replied = (...candidates) => ({ type: "REPLIED", candidates, abstained: candidates.length === 0 });
export const failed = (failure) => ({ type: "FAILED", failure });

export const transcript = (more = {}) => ({
  rollout: [0, 100],
  sameModel: true,
  contextPercent: [48, 70],
  messages: [400, 2000],
  chars: [390_000, 800_000],
  usd: [0.03, 0.15],
  cacheAgeMs: 20_000,
  promptTokens: 97_000,
  ...more,
});

export const OVER_THRESHOLD = { contextTokens: [120_000, 100_000] };
export const RESUME = { resume: [candidate("continue", { kind: "continue" }), candidate("fix the parser")] };
const STORED = { offer: { run: "old", leaf: "leaf", candidates: [candidate("commit")], seen: true } };

/** Every type of event, in enough variants to take every transition. */
export const SAMPLE_EVENTS = [
  { type: "BRANCH_OPENED", restarted: true },
  { type: "BRANCH_OPENED", ...STORED },
  { type: "BRANCH_OPENED", ...STORED, dismissed: true },
  { type: "AGENT_STARTED" },
  { type: "SHELL_STARTED" },
  { type: "PROMPTED" },
  { type: "COMMAND_SENT" },
  { type: "STEERED", accepted: true, seen: true },
  { type: "STEERED", accepted: false, seen: false },
  { type: "TURN_ENDED", run: "run" },
  settled(),
  settled({ obstacle: "busy" }),
  settled({ obstacle: "budget" }),
  settled({ obstacle: "budget", ...OVER_THRESHOLD }),
  settled(OVER_THRESHOLD),
  settled(RESUME),
  settled({ transcript: transcript() }),
  { type: "COMPACTING" },
  { type: "COMPACTED" },
  { type: "COMPACTED", ...STORED },
  replied(candidate("run the tests", { p: 0.6 })),
  replied(candidate("add a test", { p: 0.1 })),
  failed("provider"),
  failed("auth"),
  { type: "SHOWN", leaf: "leaf" },
  { type: "SHOWN", leaf: "another" },
  { type: "HIDDEN" },
  { type: "REVEALED" },
  { type: "ACCEPTED", via: "key" },
  { type: "DISMISSED" },
  { type: "FORGOTTEN" },
  { type: "SETTINGS_CHANGED" },
  { type: "RETRY_REQUESTED" },
  { type: "SWITCHED_OFF" },
  { type: "SWITCHED_ON" },
  { type: "SWITCHED_ON", ...STORED },
];
