import type { ReadinessContext } from "../../machines/readiness.ts";

/** The gate's state and the reason for it. `state` is the chart's dotted path. */
export function describeGate(state: string, context: ReadinessContext, hasRoute: boolean): string {
  if (context.cgc === "missing") return "waiting: cgc is not on PATH";
  switch (state) {
    case "probing":
      return "probing: asking cgc whether this workspace is indexed";
    case "waiting":
      return `waiting: ${evidence(context)}`;
    case "open.delivering":
      return hasRoute
        ? `open: ${evidence(context)}; the card goes with the next prompt`
        : "open: the card is held back, as the agent has neither a shell nor cgc's MCP tools";
    case "open.retrying":
      return "retrying: another extension replaced the system prompt; one more try with the next prompt";
    case "open.abandoned":
      return "abandoned: another extension replaced the system prompt twice; no card in this session";
    default:
      return `delivered: ${evidence(context)}; every request holds the card`;
  }
}

function evidence({ cgc, index, version, problem }: ReadinessContext): string {
  if (cgc !== "available") return problem;
  return {
    exists: `cgc ${version} has indexed this workspace`,
    creating: `cgc ${version} was started on this workspace`,
    absent: `cgc ${version} has no index of this workspace`,
    unknown: `index unknown (${problem || "indexing failed"})`,
  }[index];
}
