import type { Api, Model } from "@mariozechner/pi-ai";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Spent } from "../config/daily-spend.ts";
import { totalSpend } from "../journal/ledger.ts";
import { describeUsage } from "../journal/usage.ts";
import { type ModelAccess, modelName } from "../model/call.ts";
import { supportedThinking } from "../model/thinking.ts";
import { count, dollars } from "../safety/numbers.ts";
import type { Session } from "../session/session.ts";

/** A row with no value is left out. */
export type StatusRow = [label: string, value: string | undefined | false | null];

/** Plans that are used with a key. pi lists API prices for their models all the same. */
const PLAN_PROVIDERS = /^(?:zai|kimi-coding$|opencode-go$)|-plan\b/;
/** These bill by the token even when signed in to a subscription, or sign in only to get a key. */
const METERED_LOGINS = ["anthropic", "github-copilot", "openrouter", "radius"];

/** The model and the thinking level that is really sent. */
export function describeModel(access: ModelAccess): string {
  if (access.blockedBy) return "none in use";
  const { model, thinking, thinksAnyway } = access;
  if (thinksAnyway) return `${modelName(model)}, thinking at the provider's default (pi cannot turn it off)`;
  const isLeast = thinking !== undefined && thinking === supportedThinking(model, "off");
  return `${modelName(model)}, thinking ${thinking ?? "off"}${isLeast ? " (the least that it allows)" : ""}`;
}

export function todayRow({ settings }: Session): StatusRow {
  const { dailyUsd, dailyTokens } = settings.current().budget;
  return ["Today", `${describeCap(settings.dailySpend.today(), dailyUsd, dailyTokens)}, in all windows`];
}

/** The details of this session's spend. */
export function spendRows({ gateway, journal, settings }: Session, ctx: ExtensionContext): StatusRow[] {
  const { spend } = journal.ledger();
  const { budget } = settings.current();
  const total = totalSpend(spend);
  const plan = [gateway.access("suggester"), gateway.access("seeder")]
    .map((access) => (access.blockedBy ? ctx.model : access.model))
    .find((model) => model && isOnSubscription(model, ctx));
  const notional = `notional: a subscription to ${plan?.provider} does not pay these prices, but they count toward the budget`;
  return [
    ["Suggestions", describeUsage(spend.suggester)],
    ["Asks", spend.byPurpose?.ask && describeUsage(spend.byPurpose.ask)],
    ["Seed writing", describeUsage(spend.seeder)],
    ["Session total", describeUsage(total)],
    [
      "Session budget",
      describeCap({ usd: total.cost, tokens: spend.unpricedTokens }, budget.sessionUsd, budget.sessionTokens),
    ],
    ["Prices", plan && notional],
  ];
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
