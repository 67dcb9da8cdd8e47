import { type TypingProfile, timeSaved } from "../../completion/typist/profile.ts";
import { readProfile } from "../../completion/typist/profile-file.ts";
import { totalTokens, totalUsage, type Usage } from "../../journal/usage.ts";
import { addFields, count, counted, dollars, localTime, percent } from "../../safety/numbers.ts";
import type { Project } from "../../store/project.ts";
import { addTallies, EMPTY_TALLY, NO_GHOSTS, SAVINGS, savingsRow, type Tally, totalKeysSaved } from "../../tally.ts";
import { readRows } from "../rows.ts";
import { labelled, type Paint, table, wrapWords } from "../view.ts";

const SHOWN_DAYS = 10;

type Summed = Tally & { keysSaved: number; msSaved: number };

export interface SavingsReport {
  total: Summed;
  /** Local days on which anything was counted, oldest first. */
  days: (Summed & { day: string })[];
}

export async function reportSavings(project: Project): Promise<{ savings: SavingsReport; problems: string[] }> {
  const profile = await readProfile(project.userFolder);
  const byDay = new Map<string, Tally>();
  const problems = await readRows(project.folder, SAVINGS, savingsRow, (row) => {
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
  const { keys, typedOver } = Object.values(tally.ghosts).reduce(addFields, NO_GHOSTS);
  const keysSaved = totalKeysSaved(tally);
  const msSaved = Math.round(timeSaved({ keysSaved, accepts: keys, wrongGhosts: typedOver }, profile));
  return { msSaved, keysSaved, ...tally };
}

/** `Saved about 48 s and 412 keys (24% of your prompts, pastes not counted). Spent $0.06` */
export function savingsLine(total: Summed): string {
  return `${total.keysSaved > 0 ? `Saved ${gainOf(total)}` : "Nothing saved yet"}. Spent ${price(spentIn(total))}`;
}

export function savingsLines({ total, days }: SavingsReport, width: number, paint: Paint): string[] {
  if (days.length === 0) return wrapWords("Nothing is counted in this project yet. Send a prompt first.", width);
  const { ghosts, spend } = total;
  const taken = ({ accepted, shown } = NO_GHOSTS): string => `${count(accepted)} taken of ${count(shown)} shown`;
  const purposes = Object.entries({
    suggestions: totalUsage([spend.compact, spend.transcript, spend.fallback]),
    asks: totalUsage([spend.ask]),
    "the seed (the model's notes on this project)": totalUsage([spend.seeder]),
    "ab and eval": totalUsage([spend.ab, spend.eval]),
  }).flatMap(([purpose, usage]) => (usage.calls > 0 ? `${price(usage)} on ${purpose}` : []));
  const rows: [string, string][] = [
    ["Saved", total.keysSaved > 0 ? gainOf(total) : "nothing yet"],
    ["Suggestions", taken(addFields(ghosts.suggestion, ghosts.free))],
    ["Completions", taken(ghosts.local)],
    ["Asks", ghosts.asked ? taken(ghosts.asked) : ""],
    [
      "Spent",
      purposes.length > 1 ? `${price(spentIn(total))} in all\n${purposes.join("\n")}` : (purposes[0] ?? "nothing"),
    ],
    ["Counted", `${counted(total.prompts, "prompt")} on ${counted(days.length, "day")}, in this project`],
  ];
  const byDay = days
    .slice(-SHOWN_DAYS)
    .reverse()
    .map((each) => [each.day, count(each.prompts), timeOf(each.msSaved), count(each.keysSaved), price(spentIn(each))]);
  const headings = [days.length > SHOWN_DAYS ? "Latest days" : "Day", "Prompts", "Time saved", "Keys saved", "Spent"];
  const head = labelled(rows, width, paint);
  return days.length > 1 ? [...head, "", ...table([headings, ...byDay], width, paint)] : head;
}

/** Reading wrong ghosts can take longer than the keys that were saved, and then that is said. */
function gainOf({ msSaved, keysSaved, characters }: Summed): string {
  const keys = `${counted(keysSaved, "key")} (${percent(keysSaved / Math.max(characters, keysSaved))} of your prompts, pastes not counted)`;
  if (msSaved <= -500) return `${keys}, but the ghosts cost about ${timeOf(-msSaved)} more than they saved`;
  return msSaved < 500 ? keys : `about ${timeOf(msSaved)} and ${keys}`;
}

function timeOf(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return Math.abs(seconds) < 120 ? `${seconds} s` : `${count(seconds / 60)} min`;
}

function spentIn({ spend }: Tally): Usage {
  return totalUsage(Object.values(spend));
}

/** A model with no price still uses a quota, or the machine. */
function price(usage: Usage): string {
  return usage.cost === 0 && totalTokens(usage) > 0 ? counted(totalTokens(usage), "token") : dollars(usage.cost);
}
