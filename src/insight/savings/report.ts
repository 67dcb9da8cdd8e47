import type { TypingProfile } from "../../completion/typist/profile.ts";
import { timeSaved } from "../../completion/typist/profile.ts";
import { readProfile } from "../../completion/typist/profile-file.ts";
import { dollars, totalTokens, type Usage } from "../../journal/usage.ts";
import type { GhostSourceName } from "../../proposal.ts";
import { count, counted } from "../../safety/format.ts";
import type { Project } from "../../store/project.ts";
import { bar, type Column, percent, sideBySide } from "../report/table.ts";
import { localTime, type Paint, wrapWords } from "../view.ts";
import type { GhostCounts } from "./tally.ts";
import {
  addTallies,
  EMPTY_TALLY,
  keysSaved,
  NO_GHOSTS,
  readSavings,
  type Tally,
  totalKeysSaved,
  totalUsage,
} from "./tally.ts";

const SHOWN_DAYS = 10;
const SOURCES: Record<GhostSourceName, string[]> = {
  suggestion: ["model", "suggestion"],
  asked: ["asked-for", "completion"],
  free: ["no-request", "suggestion"],
  local: ["local", "completion"],
};

type Summed = Tally & { keysSaved: number; msSaved: number };

export interface SavingsReport {
  total: Summed;
  /** Local days on which anything was counted, oldest first. */
  days: (Summed & { day: string })[];
}

export async function reportSavings({
  folder,
  userFolder,
}: Project): Promise<{ savings: SavingsReport; problems: string[] }> {
  const profile = await readProfile(userFolder);
  const byDay = new Map<string, Tally>();
  const problems = await readSavings(folder, (row) => {
    const { day } = localTime(row.at);
    byDay.set(day, addTallies(byDay.get(day) ?? EMPTY_TALLY, row));
  });
  const days = [...byDay]
    .map(([day, tally]) => ({ day, ...summed(tally, profile) }))
    .sort((a, b) => (a.day < b.day ? -1 : 1));
  return { savings: { total: summed(days.reduce(addTallies, EMPTY_TALLY), profile), days }, problems };
}

/** The time is by how the user types now, so rows from before that was measured count too. */
export function summed(tally: Tally, profile: TypingProfile): Summed {
  const sum = (field: keyof GhostCounts): number =>
    Object.values(tally.ghosts).reduce((total, counts) => total + counts[field], 0);
  const keysSaved = totalKeysSaved(tally);
  const msSaved = Math.round(timeSaved({ keysSaved, accepts: sum("keys"), wrongGhosts: sum("typedOver") }, profile));
  return { msSaved, keysSaved, ...tally };
}

/** `Saved an estimated 48 s and 412 keys (24%) for $0.06` */
export function savingsLine({ msSaved, keysSaved, characters, spend }: Summed): string {
  const seconds = Math.round(Math.abs(msSaved) / 1000);
  const time = seconds < 120 ? `${seconds} s` : `${count(Math.round(seconds / 60))} min`;
  const lead = msSaved < 0 && seconds > 0 ? `Lost an estimated ${time} and saved` : `Saved an estimated ${time} and`;
  const share = characters > 0 ? ` (${percent(keysSaved / characters)})` : "";
  return `${lead} ${counted(keysSaved, "key")}${share} for ${price(totalUsage(...Object.values(spend)))}`;
}

export function savingsLines({ total, days }: SavingsReport, width: number, paint: Paint): string[] {
  if (days.length === 0) return wrapWords("No keys are counted in this project yet. Send a prompt first.", width);
  const period = `${counted(total.prompts, "prompt")} on ${counted(days.length, "day")}`;
  return [
    ...wrapWords(`${savingsLine(total)}, in ${period}.`, width).map(paint.bold),
    ...wrapWords(modelShare(total), width),
    "",
    ...dayLines(days, width, paint),
    "",
    ...sourceLines(total, width, paint),
  ];
}

/** The seed serves only the model's suggestions, so it is part of their price. */
function modelShare({ ghosts, spend }: Tally): string {
  const saved = keysSaved(ghosts.suggestion, ghosts.asked);
  const used = totalUsage(spend.compact, spend.transcript, spend.fallback, spend.ask, spend.seeder);
  const rate = saved > 0 && used.cost > 0 ? ` (${dollars((100 * used.cost) / saved)} per 100 keys)` : "";
  const seeding = spend.seeder ? `, of which ${price(spend.seeder)} went on the project's summary` : "";
  const measuring = totalUsage(spend.ab, spend.eval);
  return [
    `The model's part: ${counted(saved, "key")} for ${price(used)}${rate}${seeding}.`,
    `Local completion: ${counted(keysSaved(ghosts.local, ghosts.free), "key")}, free.`,
    ...(measuring.calls > 0 ? [`A/B tests and eval: ${price(measuring)}.`] : []),
  ].join("\n");
}

function dayLines(days: SavingsReport["days"], width: number, paint: Paint): string[] {
  const shown = days.slice(-SHOWN_DAYS).reverse();
  const isNarrow = width < 60;
  const barColumn = (head: string, values: number[], format: (value: number) => string): Column => {
    const most = Math.max(...values, Number.MIN_VALUE);
    return { heads: [head], cells: values.map((value) => `${bar(value / most, isNarrow ? 4 : 10)} ${format(value)}`) };
  };
  const saved = shown.map((day) => day.keysSaved);
  const shares = shown.map((day) => (day.characters > 0 ? percent(day.keysSaved / day.characters) : "–"));
  const byModel = shown.map(({ ghosts }) => count(keysSaved(ghosts.suggestion, ghosts.asked)));
  const usages = shown.map(({ spend }) => totalUsage(...Object.values(spend)));
  const costs = usages.map(({ cost }) => cost);
  const details = [
    { heads: ["share"], cells: shares },
    { heads: ["by the model"], cells: byModel },
  ];
  const columns = [
    barColumn("keys saved", saved, count),
    ...(isNarrow ? [] : details),
    costs.some((cost) => cost > 0)
      ? barColumn("spent", costs, dollars)
      : barColumn("tokens", usages.map(totalTokens), count),
  ];
  const labels = shown.map(({ day }) => (isNarrow ? day.slice(5) : day));
  const older = days.length - shown.length;
  const more = older > 0 ? [paint.dim(`and ${counted(older, "earlier day")}`)] : [];
  return [...sideBySide(labels, columns, width, paint), ...more];
}

function sourceLines({ ghosts, spend }: Tally, width: number, paint: Paint): string[] {
  const spent: Partial<Record<GhostSourceName, Usage>> = {
    suggestion: totalUsage(spend.compact, spend.transcript, spend.fallback),
    asked: totalUsage(spend.ask),
  };
  const used = (Object.keys(SOURCES) as GhostSourceName[]).filter((source) => ghosts[source] || spent[source]?.calls);
  const columns = used.map((source) => {
    const counts = ghosts[source] ?? NO_GHOSTS;
    const usage = spent[source];
    const figures = [keysSaved(counts), counts.shown, counts.accepted, counts.typedOver].map(count);
    return {
      heads: SOURCES[source],
      cells: [...figures, ...(usage ? [count(usage.calls), price(usage)] : ["–", "–"])],
    };
  });
  return sideBySide(
    ["Keys saved", "Ghosts shown", "Accepted", "Typed over", "Requests", "Spent"],
    columns,
    width,
    paint,
  );
}

/** A model with no price still uses a quota, or the machine. */
function price(usage: Usage): string {
  return usage.cost === 0 && totalTokens(usage) > 0 ? counted(totalTokens(usage), "token") : dollars(usage.cost);
}
