import { showValue } from "./keys.ts";
import type { Fault } from "./layers.ts";
import type { Held } from "./resolve.ts";
import type { Snapshot } from "./snapshot.ts";

const MAX_NOTICES_AT_ONCE = 5;

const EFFECTS: Record<Held["reason"], string> = {
  off: "would undo your off switch",
  cap: "raises a spending cap",
  switch: "widens what you have restricted",
  provider: "sends data to another provider",
  bare_id: "may name a model of another provider",
};

export function describeHeld({ key, value, reason }: Held): string {
  return `${key.name} = ${showValue(value)} (${EFFECTS[reason]})`;
}

export function faultsOf({ user, project, variants }: Snapshot): Fault[] {
  return [...user.faults, ...project.faults, ...variants.faults];
}

export function heldMessages(held: Held[]): string[] {
  const message = (some: Held[], remedy: string): string[] =>
    some.length > 0 ? [`Held back from this project's files: ${some.map(describeHeld).join("; ")}. ${remedy}`] : [];
  return [
    ...message(
      held.filter((each) => each.reason === "off"),
      "Only /suggester on does that.",
    ),
    ...message(
      held.filter((each) => each.reason !== "off"),
      "To allow, run /suggester trust",
    ),
  ];
}

export function faultMessages(faults: Fault[]): string[] {
  const shown = faults.slice(0, MAX_NOTICES_AT_ONCE).map((fault) => fault.message);
  return faults.length > shown.length ? [...shown, "The config has more faults: see /suggester config show"] : shown;
}
