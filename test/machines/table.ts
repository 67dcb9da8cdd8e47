// The words in which the specifications (`*.table.ts`) are written. Neither they nor this file import from machines/.
//
// A row is [given this state, when this event, and these facts, then this state, this job, ...what is remembered].
// The first row that fits applies. An event that fits no row changes nothing, and is not journaled.

/** Given: any state. Otherwise a row names one or several, and `offered` stands for all that are inside it. */
export const ANY = "";
export const always = () => true;
/** Then: the state does not change. */
export const STAY = "stay";

/** Job: none runs, and one that did is cancelled. A job's name means that a new one of that kind starts. */
export const NO_JOB = "no job";
/** Job: whatever was running runs on. */
export const SAME_JOB = "same job";

export const all =
  (...conditions) =>
  (facts, event) =>
    conditions.every((holds) => holds(facts, event));
export const not = (holds) => (facts, event) => !holds(facts, event);
export const set = (change) => () => change;

const isIn = (state, given) =>
  given === ANY || [given].flat().some((name) => state === name || state.startsWith(`${name}.`));

/** What the table says of one event: the row that applies, the facts afterwards, and the job. */
export function lookUp({ rows }, before, event) {
  const row = rows.find(
    ([given, type, holds]) => type === event.type && isIn(before.state, given) && holds(before, event),
  );
  if (!row) return { row, facts: before, job: SAME_JOB };
  const [, , , state, job, ...changes] = row;
  const facts = { ...before, state: state === STAY ? before.state : state };
  for (const change of changes) Object.assign(facts, change(facts, event));
  return { row, facts, job };
}
