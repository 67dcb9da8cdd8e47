import { judge } from "../../src/insight/report/criteria.ts";
import { seeded, simulate } from "./simulate.ts";

/** Worlds in which a criterion does not hold, or sits exactly on its threshold, so that "met" is an error. */
export const FALSE_CLAIMS = [
  ["equal arms", "quality", {}],
  ["equal arms, the long turns that fall back being hard", "quality", { long: 0.4, longAccepts: 0.05 }],
  ["equal arms, the long turns that fall back being easy", "quality", { long: 0.4, longAccepts: 0.7 }],
  ["as many hits from half the offers", "quality", { transcript: { offers: 0.4, accepts: 0.6 } }],
  ["compact abstains more, and ghosts go unseen", "quality", { compact: { offers: 0.4, accepts: 0.6, seen: 0.4 } }],
  ["extra cost on the threshold", "cost", { transcript: { costShare: 0.12 }, long: 0.3 }],
  ["latency on the threshold", "latency", { transcript: { slow: 0.1 }, long: 0.3 }],
  ["cache reuse on the threshold", "cacheReuse", { transcript: { evicts: 0.1 }, long: 0.3 }],
];

/** The share of simulated experiments in which the criterion is judged met. */
export function metRate(criterion, world, experiments) {
  const random = seeded(1);
  let met = 0;
  for (let index = 0; index < experiments; index++) {
    const turns = simulate(random, world);
    const [asked, control] = ["transcript-cache", "compact"].map((arm) => turns.filter(({ run }) => run.asked === arm));
    if (judge(asked, control).criteria[criterion].verdict === "met") met++;
  }
  return met / experiments;
}
