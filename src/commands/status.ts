import { isBlockReason, keepsMissingCache } from "../../machines/suggestion-rules.ts";
import { whyQuieter } from "../completion/typist/profile.ts";
import { findCgc } from "../guidance/find-cgc.ts";
import { savingsLine, summed } from "../insight/savings/report.ts";
import { labelled } from "../insight/view.ts";
import { WHY_FREE } from "../insight/why.ts";
import type { Ledger } from "../journal/ledger.ts";
import { modelName } from "../model/call.ts";
import { explainReason, FALLBACKS } from "../model/reasons.ts";
import { counted } from "../safety/numbers.ts";
import type { Session } from "../session/session.ts";
import type { SuggestionSnapshot } from "../suggestion/turn.ts";
import type { Command, CommandCall } from "./command.ts";
import { describeModel, type StatusRow, spendRows, todayRow } from "./status-spend.ts";

const OWN_NETWORK =
  /^https?:\/\/(?:localhost|127\.|\[::1\]|0\.0\.0\.0|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|[^/:]+\.local\b)/;
const ONE_SLOT_ADVICE =
  "suggestions seem to push the conversation out of your server's cache, which slows the next turn. If it has one slot, give it a second slot or --cache-ram, or run /suggester config set suggestion.strategy transcript-cache";

const STATES = {
  idle: "waiting for a turn to end",
  eligible: "waiting for pi to finish",
  compacting: "waiting for pi to compact",
  off: "off",
};

export const statusCommand: Command = {
  name: "status",
  usage: "[all]",
  summary: "Whether it is on, what it saved and cost, and why nothing is suggested",
  complete: (words) => (words.length === 0 ? ["all"] : []),
  async run(call) {
    const { savings, completion } = call.session;
    const saved = savingsLine(summed(await savings.total(), completion.typist.profile));
    const details: StatusRow[] =
      call.args.toLowerCase() === "all" ? detailRows(call) : [["More", "/suggester status all"]];
    const rows = [...mainRows(call.session, saved), ...details];
    const shown = rows.filter((row): row is [string, string] => Boolean(row[1]));
    await call.show("Suggester status", (width, paint) => labelled(shown, width, paint));
  },
};

/** After the first three, a row shows only if something needs attention. */
function mainRows(session: Session, saved: string): StatusRow[] {
  const { settings, gateway } = session;
  const { enabled, completion } = settings.current();
  const access = gateway.access("suggester");
  const isLocal = !access.blockedBy && OWN_NETWORK.test(access.model.baseUrl);
  const model = access.blockedBy ? "" : ` (${modelName(access.model)})`;
  const free = describeFree(session);
  const quieter = completion.enabled && whyQuieter(session.completion.typist.profile);
  return [
    ["State", enabled ? `on, ${describeState(session.suggestion.snapshot())}${model}` : "off"],
    ["This session", saved],
    todayRow(session),
    ["Ghost", free],
    [free ? "No request" : "No suggestion", whyNone(session)],
    ["Completion", !completion.enabled && "off. /suggester config set completion.enabled true"],
    [
      "Completion",
      quieter && `fewer ghosts while you type, because ${quieter}. This wears off, and /suggester on undoes it now`,
    ],
    ["Local model", session.completion.localModel.trouble()],
    ["Advice", isLocal && session.suggestion.counts().evictions >= 2 && ONE_SLOT_ADVICE],
    ["Advice", !access.blockedBy && gateway.adviceAbout(access.model)],
    ["Storage", session.storageProblem()],
    ...settings.problems().map((problem): StatusRow => ["Config", problem]),
  ];
}

function detailRows({ session, ctx }: CommandCall): StatusRow[] {
  const { settings } = session;
  const { strategy } = settings.current().suggestion;
  const { pacing, attempt } = session.suggestion.snapshot().context;
  const { shown, accepted } = session.suggestion.counts().asks;
  const access = session.gateway.access("suggester");
  const fallback =
    !access.blockedBy && keepsMissingCache(pacing, modelName(access.model)) ? "cache_misses" : attempt.fallback;
  return [
    ["Model", describeModel(access)],
    ["Requests", `strategy ${strategy}; variant ${settings.variantName()}`],
    ["Fell back", strategy !== "compact" && fallback && FALLBACKS[fallback]],
    ...spendRows(session, ctx),
    ["Guessed right", describeOutcomes(session.journal.ledger().outcomes)],
    ["Asks taken", shown > 0 && `${accepted} of ${shown} shown`],
    ["Seed", session.seed.status()],
    ["Guidance", findCgc(session.host.launch.env) && session.guidance.status()],
  ];
}

/** Why there is no suggestion, or else the state. */
export function describeNow(session: Session): string {
  return describeFree(session) ?? describeWait(session);
}

/** The same with no ghost quoted, so that it is fit for a bug report. */
export function describeWait(session: Session): string {
  return whyNone(session) ?? describeState(session.suggestion.snapshot());
}

/** The ghost, if no request made it. */
export function describeFree({ ghosts }: Session): string | undefined {
  const [lead] = ghosts.offered("");
  return lead?.source === "free" ? `"${lead.text}" is offered ${WHY_FREE[lead.author]}` : undefined;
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
  if (blockedBy === "editor") return host.editorProblem();
  if (blockedBy) return explainReason(blockedBy);
  if (pacing.lastFailure === "auth") return explainReason("auth");
  if (dismissed) return "you hid it with Esc. The next finished turn gets one";
  if (snapshot.matches("compacting")) return "pi began to compact. The next finished turn gets one";
  if (!snapshot.matches("idle") || !skipReason) return undefined;
  return explainReason(isBlockReason(skipReason) || skipReason === "auth" ? "no_turn" : skipReason);
}

function describeOutcomes(outcomes: Ledger["outcomes"]): string {
  const { accepted_exact: exact, accepted_edited: edited, changed_course: changed, unseen } = outcomes;
  const seen = exact + edited + changed;
  const detail = exact + edited > 0 ? ` (${exact} word for word, ${edited} nearly)` : "";
  return `your next prompt in ${exact + edited} of ${counted(seen, "turn")} with a suggestion${detail}${unseen > 0 ? `; ${unseen} more never shown` : ""}`;
}
