import { randomInt } from "node:crypto";
import type { Fallback } from "../../machines/suggestion-types.ts";
import type { Config } from "../config/schema.ts";
import { type Rating, readRatings, storeRating } from "../insight/ratings.ts";
import { problemLines, ratingLines } from "../insight/report/view.ts";
import { explainReason, FALLBACKS } from "../model/reasons.ts";
import { clip, oneLine } from "../safety/text.ts";
import type { Session } from "../session/session.ts";
import { misuse, takeWord } from "./arguments.ts";
import type { Command, CommandCall } from "./command.ts";
import { select } from "./screen.ts";

const ACTIONS = ["test", "stats"] as const;

interface Contender {
  side: "A" | "B";
  name: string;
  config: Config;
  text?: string;
  fallback?: Fallback;
}

export const abCommand: Command = {
  name: "ab",
  usage: "test <A> <B> | stats",
  summary: "Rate two variants' suggestions for this turn, blind",
  complete([action, ...names], { settings }) {
    if (action === undefined) return [...ACTIONS];
    return action === "test" && names.length < 2 ? settings.variantNames().filter((name) => name !== names[0]) : [];
  },
  async run(call) {
    const [action, rest] = takeWord(call.args, ACTIONS);
    // A name from pi-prompt-suggester may hold spaces.
    const [a, b, extra] = Array.from(rest.matchAll(/"([^"]*)"|\S+/g), (match) => match[1] ?? match[0]);
    if (action === "stats" && !rest) return showStats(call);
    if (action !== "test" || !a || !b || extra) throw misuse(abCommand);
    if (a === b) throw new Error("Name two different variants. /suggester variant lists them.");
    await compare(call, contender("A", a, call.session), contender("B", b, call.session));
  },
};

async function showStats({ session, notify, show }: CommandCall): Promise<void> {
  const { pairings, problems } = await readRatings(session.project.folder);
  if (pairings.length + problems.length === 0) return notify("No ratings yet. /suggester ab test <A> <B> makes one.");
  await show("A/B ratings", (width, paint) => [
    ...ratingLines(pairings, width),
    ...problemLines(problems, width, paint),
  ]);
}

function contender(side: Contender["side"], name: string, session: Session): Contender {
  const config = session.settings.withVariant(name);
  if (!config) throw new Error(`There is no variant ${clip(name, 60)}. /suggester variant lists them.`);
  // Untrusted values would be ignored, and the rating would then be of other settings.
  if (session.settings.untrusted([name]).some(({ origin }) => origin === "variant"))
    throw new Error(`Variant ${name} has values that are held back. To allow, run /suggester trust`);
  const { blockedBy } = session.gateway.access("suggester", config);
  if (blockedBy) throw new Error(`Variant ${name} may make no request: ${explainReason(blockedBy)}.`);
  return { side, name, config };
}

async function compare(call: CommandCall, a: Contender, b: Contender): Promise<void> {
  const { session, ctx, notify, wait } = call;
  const turnId = session.host.branch().leaf;
  if (!ctx.isIdle()) throw new Error("The agent is still working. Try again when the turn has ended.");
  if (!turnId) throw new Error("There is no finished turn to suggest for. Send a prompt first.");

  // The transcript goes first: a compact request can cost a one-slot server its cache.
  const order = b.config.suggestion.strategy === "compact" ? [a, b] : [b, a];
  const isAnswered = await wait("Asking both variants…", async (signal) => {
    for (const each of order) {
      signal.throwIfAborted();
      const { answer, ...shown } = await session.suggestion.preview(each.config, signal);
      if (answer.failure)
        throw new Error(`Variant ${each.name} gave nothing to rate: ${answer.detail ?? "the request failed"}`);
      Object.assign(each, shown);
    }
    return true;
  });
  const winner = isAnswered ? await rate(call, a, b) : undefined;
  if (!winner) return notify("A/B test cancelled. No rating was stored.");

  const stored = ({ text = "" }: Contender): string => (session.host.sessionFile ? text : "");
  const row: Rating = {
    session: session.host.sessionId,
    turnId,
    variantA: a.name,
    variantB: b.name,
    suggestionA: stored(a),
    suggestionB: stored(b),
    winner,
    fallbackA: a.fallback,
    fallbackB: b.fallback,
  };
  await storeRating(session.project, row);
  const verdict = { A: `you preferred ${a.name}`, B: `you preferred ${b.name}`, tie: "a tie", both_bad: "both bad" };
  notify([`Stored: ${verdict[winner]}.`, reveal(a), reveal(b)].join(" "));
}

async function rate({ ctx }: CommandCall, a: Contender, b: Contender): Promise<Rating["winner"] | undefined> {
  const shown = randomInt(2) === 0 ? [a, b] : [b, a];
  const choices = new Map<string, Rating["winner"]>([
    ...shown.map(({ side, text }, index) => [`${index + 1}: ${oneLine(text ?? "(no suggestion)")}`, side] as const),
    ["Tie", "tie"],
    ["Both are bad", "both_bad"],
  ]);
  return choices.get((await select(ctx, "Which is the better next prompt?", [...choices.keys()])) ?? "");
}

function reveal({ name, text, fallback }: Contender): string {
  const said = text === undefined ? `${name} had no suggestion` : `${name} said "${clip(text, 60)}"`;
  if (!fallback) return `${said}.`;
  return `${said}, after it fell back to compact (${FALLBACKS[fallback]}), so this rating is counted apart.`;
}
