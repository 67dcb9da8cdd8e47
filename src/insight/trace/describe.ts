import type { Note, Transition } from "../../journal/records.ts";
import { dollars } from "../../journal/usage.ts";
import { count, counted, duration } from "../../safety/format.ts";
import { FALLBACKS } from "../../suggest/skip-reasons.ts";
import type { Entry } from "./replayed.ts";
import { type Fields, fieldsOf, numberOf, wordsOf } from "./values.ts";

/** A record in plain words. */
export interface Description {
  /** A transition's event, or a note's subject. */
  what: string;
  /** The change of state; empty when there is none. */
  move: string;
  detail: string;
  isTrouble: boolean;
  /** How the replay differs from the record; empty when it does not. */
  disagreement: string;
}

export function describe({ record, replayed }: Entry): Description {
  if (record.kind === "note") return { ...describeNote(record), move: "", disagreement: "" };
  const [from, to, reached] = [record.from, record.to, replayed?.state].map(wordsOf);
  const context = replayed?.agrees ? replayed.context : {};
  const where = reached === to ? `was not in ${from}` : `is in ${reached}, not ${to}`;
  return {
    what: wordsOf(record.event.type),
    move: from === to ? "" : `${from} → ${to}`,
    detail: DETAILS[record.machine](record, context).filter(Boolean).join("; "),
    isTrouble: record.event.type.endsWith("FAILED"),
    disagreement: replayed?.agrees === false ? `replay disagrees: the chart ${where}` : "",
  };
}

export function describeUsage(usages: Fields[]): string {
  const sum = (key: string): number => usages.reduce((total, usage) => total + numberOf(usage[key]), 0);
  const tokens = Object.entries({ input: "in", output: "out", cacheRead: "cache read", cacheWrite: "cache write" })
    .filter(([key]) => sum(key) > 0)
    .map(([key, name]) => `${count(sum(key))} ${name}`);
  return [counted(sum("calls"), "call"), ...tokens, dollars(sum("cost"))].join(", ");
}

type Details = (record: Transition, context: Fields) => (string | false)[];

const DETAILS: Record<Transition["machine"], Details> = {
  suggestion({ event, from, to }, context) {
    const { type, detail, failure, turn, candidates, offer: _, leaf: __, run: ___, ...rest } = event;
    const isResult = ["SETTLED", "REPLIED", "FAILED"].includes(type);
    // Without a replay, a failed transcript request still names its own reason.
    const fallback = to === "generating.compact" && isResult ? wordsOf(context.fallback ?? failure) : "";
    const why = Object.entries(FALLBACKS).find(([name]) => name === fallback)?.[1] ?? "unknown reason";
    return [
      [failure, detail].map(wordsOf).filter(Boolean).join(": "),
      type === "SETTLED" && to !== "idle" && wordsOf(fieldsOf(turn).model),
      type === "STEERED"
        ? `${rest.accepted ? "accepted" : "not accepted"}${rest.seen ? "" : ", never seen"}`
        : wordsOf(rest),
      Array.isArray(candidates) && candidates.slice(0, 5).map(describeCandidate).join(", "),
      fallback !== "" && from !== to && `${fallback === "rollout" ? "control arm" : "fell back"} (${fallback}): ${why}`,
      isResult && to === "idle" && !!context.silence && `no suggestion: ${wordsOf(context.silence)}`,
    ];
  },
  reseed({ event, from, to }, context) {
    const isFollowUp = from === "busy.pendingCoalesced" && to === "busy.running";
    const waiting = describeTrigger(context.pending);
    if (event.type === "TRIGGERED") {
      const own = describeTrigger(event);
      if (to === "busy.running") return [describeTrigger(context.current) || own];
      const fate = to === "idle" ? "held until the pause ends" : "coalesced into one follow-up";
      return [own, waiting && waiting !== own ? `${fate}: ${waiting}` : fate];
    }
    return [
      wordsOf(event.detail ?? event.cause),
      event.auth === true && "paused: the key was refused",
      wordsOf(event.stale) !== "" && `still stale: ${wordsOf(event.stale)}`,
      event.type === "STARTED" && from !== to && "pi ended during the run",
      isFollowUp && `follow-up ${describeTrigger(context.current)}`.trim(),
      event.type === "SUCCEEDED" &&
        from === "busy.pendingCoalesced" &&
        !isFollowUp &&
        "follow-up skipped: already covered",
      to === "idle" && waiting !== "" && `still owed: ${waiting}`,
    ];
  },
  readiness({ event: { type: _, card, ...rest } }) {
    return [wordsOf(rest), rest.onPath === false && "no cgc on PATH", typeof card === "string" && "the routing card"];
  },
};

function describeNote({ topic, data }: Note): Pick<Description, "what" | "detail" | "isTrouble"> {
  const outcome = [data.outcome, data.detail].map(wordsOf).filter(Boolean).join(": ");
  const plain = { what: wordsOf(topic), isTrouble: false };
  switch (topic) {
    case "tool": {
      const subject = [data.pattern !== undefined && `"${wordsOf(data.pattern)}"`, wordsOf(data.path)];
      const isTrouble = data.outcome !== "ok";
      const result = isTrouble || data.tokens === 0 ? outcome : counted(numberOf(data.tokens), "token");
      return { what: wordsOf(data.tool), detail: [...subject, `(${result})`].filter(Boolean).join(" "), isTrouble };
    }
    case "run": {
      const detail = `${outcome} (${counted(numberOf(data.steps), "step")}, ${duration(numberOf(data.ms))})`;
      return { what: "outcome", detail, isTrouble: data.outcome === "failed" };
    }
    case "usage":
      return { ...plain, detail: describeUsage([data]) };
    case "offer":
      return { ...plain, detail: describeCandidate(fieldsOf(data.candidates)[0]) };
    case "steering": {
      const texts = data.typed !== undefined && `"${wordsOf(data.typed)}" instead of "${wordsOf(data.suggested)}"`;
      return { ...plain, detail: [outcome, wordsOf({ via: data.via }), texts].filter(Boolean).join(", ") };
    }
    default:
      return { ...plain, detail: wordsOf(data) };
  }
}

function describeCandidate(candidate: unknown): string {
  const { text, p, kind, risk } = fieldsOf(candidate);
  const notes = wordsOf([p, kind !== "prediction" && kind, risk === "destructive" && risk]);
  return `"${wordsOf(text)}"${notes && ` (${notes})`}`;
}

function describeTrigger(trigger: unknown): string {
  const { reasons, files } = fieldsOf(trigger);
  return [wordsOf(reasons), wordsOf(files) && `(${wordsOf(files)})`].filter(Boolean).join(" ");
}
