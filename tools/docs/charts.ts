import type { Chart } from "../../machines/chart.ts";

export const LEGEND = `Each diagram shows the transitions that change the state, as \`EVENT [guard]\`. A box named "any …" stands for every
state of the chart, or of the state that it names. The table under it lists every transition, also those that only
change the chart's data. Guards are tried from the top, and a state's own transition wins over its parent's.`;

/** A chart as Markdown: a Mermaid diagram, and a table of its transitions. */
export function describeChart({ name, version, machine }: Chart): string {
  const edges = statesBelow(machine.root).flatMap(edgesOf);
  const fence = "```";
  return [
    `## ${name}`,
    `Version ${version}.`,
    `${fence}mermaid\n${diagram(machine.root, edges)}\n${fence}`,
    table(edges),
  ].join("\n\n");
}

const statesBelow = (state) => [state, ...Object.values(state.states).flatMap(statesBelow)];
const idOf = (state) => state.path.join("_");
const nameOf = (implementation) => (typeof implementation === "string" ? implementation : implementation.type);

/** Read from the state nodes, since xstate's own graph leaves out `always`. */
function edgesOf(source) {
  return [...source.transitions, ["always", source.always ?? []]].flatMap(([event, branches]) =>
    branches.map(({ guard, target, actions }, index) => ({
      source,
      target: target?.[0],
      event,
      guard: guard ? nameOf(guard) : index > 0 ? "else" : "",
      actions: actions.map((action) => nameOf(action).replace("xstate.", "")),
    })),
  );
}

function diagram(root, edges) {
  const labels = new Map();
  const standIns = new Set();
  for (const { source, target, event, guard } of edges.filter((edge) => edge.target)) {
    // Mermaid cannot draw an arrow from a state to one inside it.
    const isInward = source !== target && statesBelow(source).includes(target);
    if (isInward) standIns.add(source);
    const arrow = `${isInward ? `any_${idOf(source)}` : idOf(source)} --> ${idOf(target)}`;
    labels.set(arrow, [...(labels.get(arrow) ?? []), guard ? `${event} [${guard}]` : event]);
  }
  const arrows = [...labels].map(([arrow, events]) => `${arrow}: ${events.join("<br/>")}`);
  return ["stateDiagram-v2", ...declarations(root, standIns), ...arrows].join("\n  ");
}

function declarations(parent, standIns) {
  const children = Object.values(parent.states).flatMap((state) => {
    const head = `state "${state.key}" as ${idOf(state)}`;
    if (state.type !== "compound") return head;
    return [`state ${idOf(state)} {`, ...declarations(state, standIns).map((line) => `  ${line}`), "}"];
  });
  const standIn = standIns.has(parent) ? [`state "any ${parent.path.at(-1) ?? "state"}" as any_${idOf(parent)}`] : [];
  return [...children, ...standIn, `[*] --> ${idOf(parent.initial.target[0])}`];
}

function table(edges) {
  const rows = edges.map(({ source, target, event, guard, actions }) => [
    source.path.join(".") || "any",
    event,
    guard,
    target?.path.join(".") ?? "(stays)",
    actions.join(", "),
  ]);
  const head = [["In", "Event", "Guard", "Goes to", "Actions"], Array(5).fill("---")];
  return [...head, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
