import type { Api, Model } from "@mariozechner/pi-ai";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Spent } from "../config/daily-spend.ts";
import type { Role } from "../config/schema.ts";
import { totalSpend } from "../journal/ledger.ts";
import { dollars, type Usage } from "../journal/usage.ts";
import { type ModelAccess, modelName } from "../model/call.ts";
import { explainReason } from "../model/reasons.ts";
import { supportedThinking } from "../model/thinking.ts";
import { count, counted } from "../safety/format.ts";
import type { Session } from "../session/session.ts";

type Row = [label: string, value: string];
type Parts = Pick<Session, "gateway" | "journal" | "settings">;

/** Plans that are used with a key. pi lists API prices for their models all the same. */
const PLAN_PROVIDERS = /^(?:zai|kimi-coding$|opencode-go$)|-plan\b/;
/** These bill by the token even when signed in to a subscription, or sign in only to get a key. */
const METERED_LOGINS = ["anthropic", "github-copilot", "openrouter", "radius"];

/** The model and the thinking level that is really sent. */
export function describeModel(access: ModelAccess): string {
  if (access.blockedBy) return `none in use (${access.blockedBy.replace("_", " ")})`;
  const { model, thinking, thinksAnyway } = access;
  if (thinksAnyway) return `${modelName(model)}, thinking at the provider's default (pi cannot turn it off)`;
  const isLeast = thinking !== undefined && thinking === supportedThinking(model, "off");
  return `${modelName(model)}, thinking ${thinking ?? "off"}${isLeast ? " (the least that it allows)" : ""}`;
}

export function todayRow({ settings }: Parts): Row {
  const { dailyUsd, dailyTokens } = settings.current().budget;
  return ["Today", `${describeCap(settings.dailySpend.today(), dailyUsd, dailyTokens)}, in all windows`];
}

/** The details of this session's spend. */
export function spendRows({ gateway, journal, settings }: Parts, ctx: ExtensionContext): Row[] {
  const { spend } = journal.ledger();
  const { budget } = settings.current();
  const total = totalSpend(spend);
  const purposes = Object.entries(spend.byPurpose ?? {});
  const suggester = gateway.access("suggester");
  const plan = [suggester, gateway.access("seeder")]
    .map((access) => (access.blockedBy ? ctx.model : access.model))
    .find((model) => model && isOnSubscription(model, ctx));
  const rows: [string, string | undefined | false][] = [
    ["Suggestions", describeUsage(spend.suggester)],
    ["Asked for", spend.byPurpose?.ask && describeUsage(spend.byPurpose.ask)],
    ["Seeding", describeUsage(spend.seeder)],
    ["Combined", describeUsage(total)],
    [
      "By purpose",
      purposes.length > 1 && purposes.map(([name, used]) => `${name} ${used.calls} (${dollars(used.cost)})`).join(", "),
    ],
    ["Budget", describeCap({ usd: total.cost, tokens: spend.unpricedTokens }, budget.sessionUsd, budget.sessionTokens)],
    [
      "Prices",
      plan &&
        `notional: these are API prices, which a subscription to ${plan.provider} does not pay. They count toward the budget`,
    ],
  ];
  return rows.filter((row): row is Row => Boolean(row[1]));
}

/** Doctor's check of a role: what stops it, or else what it uses. */
export function checkRole(role: Role, { gateway }: Parts, ctx: ExtensionContext): { problem?: string; fine?: string } {
  const access = gateway.access(role);
  if (access.blockedBy) return { problem: explainReason(access.blockedBy, role) };
  const { model } = access;
  if (!ctx.modelRegistry.hasConfiguredAuth(model)) {
    return { problem: `no credentials for ${model.provider}. /login adds them` };
  }
  return { fine: `${describeModel(access)}, ${model.api}, credentials set` };
}

function isOnSubscription(model: Model<Api>, { modelRegistry }: ExtensionContext): boolean {
  const isSignedIn = modelRegistry.isUsingOAuth(model) && !METERED_LOGINS.includes(model.provider);
  return (
    model.cost.input > 0 && (isSignedIn || model.provider === "openai-codex" || PLAN_PROVIDERS.test(model.provider))
  );
}

function describeCap({ usd, tokens }: Spent, maxUsd: number, maxTokens: number): string {
  const unpriced = tokens > 0 ? `; ${count(tokens)} of ${count(maxTokens)} unpriced tokens` : "";
  return `${dollars(usd)} of ${dollars(maxUsd)}${unpriced}`;
}

function describeUsage({ calls, input, output, cacheRead, cacheWrite, cost, estimated }: Usage): string {
  if (calls === 0) return "0 calls";
  const tokens = `${count(input)} in, ${count(output)} out, ${count(cacheRead)} cache read, ${count(cacheWrite)} cache write`;
  return `${counted(calls, "call")}, ${dollars(cost)}; ${tokens}${estimated ? `; ${count(estimated)} estimated` : ""}`;
}
