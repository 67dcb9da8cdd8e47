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

export const SAMPLE_EVENTS = [
  { type: "BRANCH_OPENED", restarted: true },
  { type: "BRANCH_OPENED", offer: { run: "old", leaf: "leaf", candidates: [candidate("commit")], seen: true } },
  { type: "AGENT_STARTED" },
  { type: "PROMPTED" },
  { type: "STEERED", accepted: false, seen: true },
  { type: "TURN_ENDED", run: "run" },
  settled(),
  settled({ obstacle: "off" }),
  settled({ obstacle: "budget", contextTokens: [120_000, 100_000] }),
  settled({ contextTokens: [120_000, 100_000] }),
  settled({ resume: [candidate("continue", { kind: "continue" })] }),
  settled({ transcript: transcript() }),
  { type: "COMPACTING" },
  { type: "COMPACTED" },
  replied(candidate("run the tests", { p: 0.6 })),
  replied(candidate("push it", { risk: "destructive" })),
  failed("provider"),
  failed("auth"),
  { type: "SHOWN", leaf: "leaf" },
  { type: "HIDDEN" },
  { type: "ACCEPTED", via: "key" },
  { type: "DISMISSED" },
  { type: "SETTINGS_CHANGED" },
  { type: "SWITCHED_OFF" },
  { type: "SWITCHED_ON" },
];
