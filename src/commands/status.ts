import { isBlockReason, keepsMissingCache } from "../../machines/suggestion-rules.ts";
import { savingsLine, summed } from "../insight/savings/report.ts";
import { labelled } from "../insight/view.ts";
import type { Ledger } from "../journal/ledger.ts";
import { modelName } from "../model/call.ts";
import { explainReason, FALLBACKS } from "../model/reasons.ts";
import type { Session } from "../session/session.ts";
import type { SuggestionSnapshot } from "../suggestion/turn.ts";
import type { Command, CommandCall } from "./command.ts";
import { describeModel, spendRows } from "./status-spend.ts";

const OWN_NETWORK =
  /^https?:\/\/(?:localhost|127\.|\[::1\]|0\.0\.0\.0|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|[^/:]+\.local\b)/;
const ONE_SLOT_ADVICE =
  "twice in a row, the turn after a compact request reused under half of the conversation's cache, or the server does not say. A local server with one slot loses it to any other request: give it a second slot or --cache-ram, or /suggester config set suggestion.strategy transcript-cache";

const STATES = {
  idle: "waiting for a turn to end",
  eligible: "waiting for pi to finish",
  compacting: "waiting for pi to compact",
  off: "off",
};

type Row = [label: string, value: string | undefined | false | null];

export const statusCommand: Command = {
  name: "status",
  usage: "",
  summary: "State, model, spend, and why there is no suggestion",
  async run(call) {
    const { savings, completion } = call.session;
    const rows = statusRows(call, savingsLine(summed(await savings.total(), completion.typist.profile)));
    await call.show("Suggester status", (width, paint) => labelled(rows, width, paint));
  },
};

function statusRows({ session, ctx }: CommandCall, savings: string): [string, string][] {
  const { settings } = session;
  const { evictions, asks } = session.suggestion.counts();
  const { suggestion, completion } = settings.current();
  const snapshot = session.suggestion.snapshot();
  const { pacing, attempt } = snapshot.context;
  const { shown, accepted } = asks;
  const access = session.gateway.access("suggester");
  const isLocal = !access.blockedBy && OWN_NETWORK.test(access.model.baseUrl);
  const fallback =
    !access.blockedBy && keepsMissingCache(pacing, modelName(access.model)) ? "cache_misses" : attempt.fallback;
  const rows: Row[] = [
    ["State", `${describeState(snapshot)}; strategy ${suggestion.strategy}; variant ${settings.variantName()}`],
    ["This session", savings],
    ["Model", describeModel(access)],
    ["No suggestion", whyNone(session)],
    ["Fell back", suggestion.strategy !== "compact" && fallback && FALLBACKS[fallback]],
    ["Advice", isLocal && evictions >= 2 && ONE_SLOT_ADVICE],
    ...spendRows(session, ctx),
    ["Accepted", describeOutcomes(session.journal.ledger().outcomes)],
    ["Asks accepted", shown > 0 && `${accepted} of ${shown} seen`],
    ["Completion", !completion.enabled && "off. /suggester config set completion.enabled true"],
    ["Seed", session.seed.status()],
    ["Guidance", session.guidance.status()],
    ["Storage", session.storageProblem()],
    ...settings.problems().map((problem): Row => ["Config", problem]),
  ];
  return rows.filter((row): row is [string, string] => Boolean(row[1]));
}

/** Why there is no suggestion, or else the state. */
export function describeNow(session: Session): string {
  return whyNone(session) ?? describeState(session.suggestion.snapshot());
}

function describeState({ value, context }: SuggestionSnapshot): string {
  if (typeof value === "string") return STATES[value];
  if ("generating" in value) return "asking the model";
  return context.dismissed ? STATES.idle : "a suggestion is ready";
}

/** What stops a request now comes first. What the chart recorded for the last turn may since have been put right. */
function whyNone({ suggestion, gateway, settings, host }: Session): string | undefined {
  const snapshot = suggestion.snapshot();
  const { skipReason, dismissed, pacing } = snapshot.context;
  const { blockedBy } = gateway.access("suggester");
  const launchSwitch = settings.forcedOffBy();
  if (launchSwitch) return `switched off for this launch by ${launchSwitch}. /suggester on switches it on`;
  if (blockedBy) return explainReason(blockedBy);
  if (host.editorProblem()) return host.editorProblem();
  if (pacing.lastFailure === "auth") return explainReason("auth");
  if (dismissed) return "you dismissed it with Esc. The next finished turn gets one";
  if (snapshot.matches("compacting")) return "pi began to compact. The next finished turn gets one";
  if (!snapshot.matches("idle") || !skipReason) return undefined;
  return explainReason(isBlockReason(skipReason) || skipReason === "auth" ? "no_turn" : skipReason);
}

function describeOutcomes({
  accepted_exact: exact,
  accepted_edited: edited,
  changed_course: changed,
  unseen,
}: Ledger["outcomes"]): string {
  const seen = exact + edited + changed;
  const detail = seen > 0 ? ` (${exact} exact, ${edited} edited, ${changed} changed course)` : "";
  return `${exact + edited} of ${seen} seen${detail}${unseen > 0 ? `; ${unseen} never seen` : ""}`;
}
