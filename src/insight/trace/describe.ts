import type { Note, Transition } from "../../journal/records.ts";
import { dollars } from "../../journal/usage.ts";
import { FALLBACKS } from "../../model/reasons.ts";
import { count, counted, duration } from "../../safety/format.ts";
import type { Fields } from "../../store/ndjson.ts";
import type { Step } from "./steps.ts";
import { fieldsOf, numberOf, showField } from "./values.ts";

/** A record in plain words. */
export interface Description {
  /** A transition's event, or a note's subject. */
  what: string;
  /** The change of state; empty when there is none. */
  move: string;
  detail: string;
  isError: boolean;
  /** How the replay differs from the record; empty when it does not. */
  disagreement: string;
}

export function describe({ record, replayed }: Step): Description {
  if (record.kind === "note") return { ...describeNote(record), move: "", disagreement: "" };
  const [from, to, reached] = [record.from, record.to, replayed?.after.state].map(showField);
  const context = replayed?.agrees ? replayed.after.context : {};
  const where = reached === to ? `was not in ${from}` : `is in ${reached}, not ${to}`;
  return {
    what: showField(record.event.type),
    move: from === to ? "" : `${from} → ${to}`,
    detail: (DETAILS[record.machine]?.(record, context) ?? []).filter(Boolean).join("; "),
    isError: record.event.type.endsWith("FAILED"),
    disagreement: replayed?.agrees === false ? `replay disagrees: the chart ${where}` : "",
  };
}

export function describeUsage(usages: Fields[]): string {
  const sum = (key: string): number => usages.reduce((total, usage) => total + numberOf(usage[key]), 0);
  const tokens = Object.entries({ input: "in", output: "out", cacheRead: "cache read", cacheWrite: "cache write" })
    .filter(([key]) => sum(key) > 0)
    .map(([key, name]) => `${count(sum(key))} ${name}`);
  const cost = `${dollars(sum("cost"))}${sum("estimated") > 0 ? " (estimated)" : ""}`;
  return [counted(sum("calls"), "call"), ...tokens, cost].join(", ");
}

type Details = (record: Transition, context: Fields) => (string | false)[];

const DETAILS: Record<string, Details> = {
  suggestion({ event, from, to }, context) {
    const { type, detail, failure, turn, candidates, offer: _, leaf: __, run: ___, ...rest } = event;
    const isResult = ["SETTLED", "REPLIED", "FAILED"].includes(type);
    // Without a replay, a failed transcript request still names its own reason.
    const fallback =
      to === "generating.compact" && isResult ? showField(fieldsOf(context.attempt).fallback ?? failure) : "";
    const why = Object.entries(FALLBACKS).find(([name]) => name === fallback)?.[1] ?? "unknown reason";
    return [
      [failure, detail].map(showField).filter(Boolean).join(": "),
      type === "SETTLED" && to !== "idle" && showField(fieldsOf(turn).model),
      type === "STEERED"
        ? `${rest.accepted ? "accepted" : "not accepted"}${rest.seen ? "" : ", never seen"}`
        : showField(rest),
      Array.isArray(candidates) && candidates.slice(0, 5).map(describeCandidate).join(", "),
      fallback !== "" && from !== to && `${fallback === "rollout" ? "control arm" : "fell back"} (${fallback}): ${why}`,
      isResult && to === "idle" && !!context.skipReason && `no suggestion: ${showField(context.skipReason)}`,
    ];
  },
  ask({ event: { type, at: _, replies, minConfidence: __, ...rest }, to }, context) {
    const offered = Array.isArray(context.offered) ? `, ${context.offered.length} offered` : "";
    return [
      showField(rest),
      Array.isArray(replies) && `${counted(replies.length, "candidate")}${offered}`,
      type === "KEY_PRESSED" && to === "failed" && `refused: ${showField(context.skipReason)}`,
    ];
  },
  reseed({ event, from, to }, context) {
    const isFollowUp = from === "busy.pendingCoalesced" && to === "busy.running";
    const waiting = describeTrigger(context.pending);
    if (event.type === "TRIGGERED") {
      const own = describeTrigger(event);
      if (to === "busy.running") return [describeTrigger(context.current) || own];
      const fate = to === "idle" ? `held back (${showField(context.held) || "paused"})` : "merged into one follow-up";
      return [own, waiting && waiting !== own ? `${fate}: ${waiting}` : fate];
    }
    return [
      showField(event.detail ?? event.cause),
      event.auth === true && "paused: the key was refused",
      showField(event.stale) !== "" && `still stale: ${showField(event.stale)}`,
      event.type === "STARTED" && from !== to && "pi ended during the run",
      isFollowUp && `follow-up ${describeTrigger(context.current)}`.trim(),
      event.type === "SUCCEEDED" &&
        from === "busy.pendingCoalesced" &&
        !isFollowUp &&
        "follow-up skipped: already covered",
      to === "idle" && waiting !== "" && `still pending: ${waiting}`,
    ];
  },
  readiness({ event: { type: _, card, ...rest } }) {
    return [showField(rest), rest.onPath === false && "no cgc on PATH", typeof card === "string" && "the routing card"];
  },
};

function describeNote({ topic, data }: Note): Pick<Description, "what" | "detail" | "isError"> {
  const outcome = [data.outcome, data.detail].map(showField).filter(Boolean).join(": ");
  const plain = { what: showField(topic), isError: false };
  switch (topic) {
    case "tool": {
      const subject = [data.pattern !== undefined && `"${showField(data.pattern)}"`, showField(data.path)];
      const isError = data.outcome !== "ok";
      const result = isError || data.tokens === 0 ? outcome : counted(numberOf(data.tokens), "token");
      return { what: showField(data.tool), detail: [...subject, `(${result})`].filter(Boolean).join(" "), isError };
    }
    case "run": {
      const detail = `${outcome} (${counted(numberOf(data.steps), "step")}, ${duration(numberOf(data.ms))})`;
      return { what: "outcome", detail, isError: data.outcome === "failed" };
    }
    case "held":
      return { ...plain, what: data.reason === "running" ? "merged:" : "held back:", detail: showField(data.detail) };
    case "retry":
      return { ...plain, isError: true, detail: `in ${duration(numberOf(data.waitMs))}: ${showField(data.detail)}` };
    case "usage":
      return { ...plain, detail: [showField(data.purpose), describeUsage([data])].filter(Boolean).join(": ") };
    case "offer":
      return { ...plain, detail: describeCandidate(fieldsOf(data.candidates)[0]) };
    case "steering": {
      const texts = data.typed !== undefined && `"${showField(data.typed)}" instead of "${showField(data.suggested)}"`;
      return { ...plain, detail: [outcome, showField({ via: data.via }), texts].filter(Boolean).join(", ") };
    }
    default:
      return { ...plain, detail: showField(data) };
  }
}

function describeCandidate(candidate: unknown): string {
  const { text, p, kind, risk } = fieldsOf(candidate);
  const notes = showField([p, kind !== "prediction" && kind, risk === "destructive" && risk]);
  return `"${showField(text)}"${notes && ` (${notes})`}`;
}

function describeTrigger(trigger: unknown): string {
  const { reasons, files } = fieldsOf(trigger);
  return [showField(reasons), showField(files) && `(${showField(files)})`].filter(Boolean).join(" ");
}
