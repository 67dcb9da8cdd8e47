import { CACHE_MISS_STREAK } from "../../../machines/suggestion-rules.ts";
import { type ModelAccess, modelName } from "../../config/model-call.ts";
import { labelled } from "../../insight/view.ts";
import type { Ledger } from "../../journal/ledger.ts";
import { statePath } from "../../journal/saved-state.ts";
import { addUsage, dollars, type Usage } from "../../journal/usage.ts";
import { count, counted } from "../../safety/format.ts";
import type { Session } from "../../session/session.ts";
import { FALLBACKS, SKIP_REASONS } from "../../suggest/skip-reasons.ts";
import type { Command } from "./command.ts";

const OWN_NETWORK =
  /^https?:\/\/(?:localhost|127\.|\[::1\]|0\.0\.0\.0|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|[^/:]+\.local\b)/;
const ONE_SLOT_ADVICE =
  "twice in a row, the turn after a compact request reused under half of the conversation's cache, or the server does not say. A local server with one slot loses it to any other request: give it a second slot or --cache-ram, or /suggester config set suggestion.strategy transcript-cache";

type Row = [label: string, value: string | undefined | false | null];

export const statusCommand: Command = {
  name: "status",
  usage: "",
  summary: "State, model, spend, and why there is no suggestion",
  run: ({ session, show }) => show("Suggester status", (width, paint) => labelled(statusRows(session), width, paint)),
};

function statusRows(session: Session): [string, string][] {
  const { settings, suggestions } = session;
  const { suggestion, budget, completion } = settings.current();
  const { value, context } = suggestions.snapshot();
  const { spend, outcomes } = session.journal.ledger();
  const access = session.gateway.access("suggester");
  const combined = addUsage(spend.suggester, spend.seeder);
  const isLocal = !access.blockedBy && OWN_NETWORK.test(access.model.baseUrl);
  const hasMissed = !access.blockedBy && (context.misses[modelName(access.model)] ?? 0) >= CACHE_MISS_STREAK;
  const fallback = hasMissed ? "cache_misses" : context.fallback;
  const tokens =
    spend.unpricedTokens > 0
      ? `; ${count(spend.unpricedTokens)} of ${count(budget.sessionTokens)} unpriced tokens`
      : "";
  const rows: Row[] = [
    ["State", `${statePath(value)}; strategy ${suggestion.strategy}; variant ${settings.variantName()}`],
    ["Model", describeModel(access)],
    ["No suggestion", silenceOf(session, access)],
    ["Fell back", suggestion.strategy !== "compact" && fallback && FALLBACKS[fallback]],
    ["Advice", isLocal && suggestions.runs.evictions >= 2 && ONE_SLOT_ADVICE],
    ["Suggestions", describeUsage(spend.suggester)],
    ["Seeding", describeUsage(spend.seeder)],
    ["Combined", describeUsage(combined)],
    ["Budget", `${dollars(combined.cost)} of ${dollars(budget.sessionUsd)}${tokens}`],
    ["Accepted", describeOutcomes(outcomes)],
    ["Completion", !completion.enabled && "off. /suggester config set completion.enabled true"],
    ["Seed", session.seeding.status()],
    ["Guidance", session.gate.status()],
    ["Storage", session.core.storageFault()],
    ...settings.problems().map((problem): Row => ["Config", problem]),
  ];
  return rows.filter((row): row is [string, string] => Boolean(row[1]));
}

function silenceOf({ suggestions, host }: Session, access: ModelAccess): string | undefined {
  const { silence, dismissed, offer, authPaused } = suggestions.snapshot().context;
  if (access.blockedBy) return SKIP_REASONS[access.blockedBy];
  if (host.editorProblem()) return host.editorProblem();
  if (authPaused) return SKIP_REASONS.auth;
  if (dismissed) return "you dismissed it with Esc. Ghosts return after the next prompt";
  if (!silence || offer) return undefined;
  const isOver = ["off", "no_model", "model_missing", "copilot", "budget", "auth"].includes(silence);
  return isOver ? SKIP_REASONS.no_turn : SKIP_REASONS[silence];
}

export function describeModel(access: ModelAccess): string {
  return access.blockedBy
    ? `none in use (${access.blockedBy.replace("_", " ")})`
    : `${modelName(access.model)}, thinking ${access.thinking ?? "off"}`;
}

function describeUsage({ calls, input, output, cacheRead, cacheWrite, cost }: Usage): string {
  if (calls === 0) return "0 calls";
  const tokens = `${count(input)} in, ${count(output)} out, ${count(cacheRead)} cache read, ${count(cacheWrite)} cache write`;
  return `${counted(calls, "call")}, ${dollars(cost)}; ${tokens}`;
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
