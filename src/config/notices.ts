import { showValue } from "./keys.ts";
import type { Fault } from "./layers.ts";
import type { Held } from "./resolve.ts";
import type { Snapshot } from "./snapshot.ts";

/** One line for the user, outside the conversation. Made plain text on the way; never throws. */
export type Notify = (message: string, level?: "info" | "warning") => void;

const MAX_NOTICES_AT_ONCE = 5;

const EFFECTS: Record<Held["reason"], string> = {
  off: "would undo your off switch",
  cap: "raises a spending cap",
  switch: "widens what you have restricted",
  choice: "replaces the model that you chose",
  provider: "sends data to another provider",
  bare_id: "may name a model of another provider",
};

export function describeHeld({ key, value, reason }: Held): string {
  return `${key.name} = ${showValue(value)} (${EFFECTS[reason]})`;
}

export function problemsOf(snapshot: Snapshot, held: Held[]): string[] {
  return [...faultsOf(snapshot).map((fault) => fault.message), ...heldMessages(held)];
}

/** Tells the user of each thing once. */
export class Announcer {
  private readonly notify: Notify;
  private faults = new Set<string>();
  private readonly said = new Set<string>();

  constructor(notify: Notify) {
    this.notify = notify;
  }

  /** A fault is told once for as long as it lasts, and a held-back value once a session. */
  problems(snapshot: Snapshot, held: Held[]): void {
    const faults = faultsOf(snapshot);
    const fresh = faults.filter((fault) => !this.faults.has(fault.id)).map((fault) => fault.message);
    const messages = [
      ...fresh.slice(0, MAX_NOTICES_AT_ONCE),
      ...(fresh.length > MAX_NOTICES_AT_ONCE ? ["The config has more faults: see /suggester config show"] : []),
      ...heldMessages(held.filter((each) => !this.said.has(describeHeld(each)))),
    ];
    this.faults = new Set(faults.map((fault) => fault.id));
    for (const each of held) this.said.add(describeHeld(each));
    for (const message of messages) this.notify(message, "warning");
  }

  /** Returns the ids of those that it told, to be remembered for good. */
  remarks({ remarks, memory }: Snapshot): string[] {
    const news = remarks.filter(({ id }) => !memory.told.includes(id) && !this.said.has(id));
    for (const { id, message } of news) {
      this.said.add(id);
      this.notify(message, "warning");
    }
    return news.map(({ id }) => id);
  }
}

function faultsOf({ user, project, variants }: Snapshot): Fault[] {
  return [...user.faults, ...project.faults, ...variants.faults];
}

/** A bare id is left out, since it applies wherever the session's provider has it. */
function heldMessages(held: Held[]): string[] {
  const message = (reasons: Held["reason"][], remedy: string): string[] => {
    const some = held.filter(({ reason }) => reasons.includes(reason)).map(describeHeld);
    return some.length > 0 ? [`Held back from this project's files: ${some.join("; ")}. ${remedy}`] : [];
  };
  return [
    ...message(["off"], "Only /suggester on does that."),
    ...message(["cap", "switch", "choice", "provider"], "To allow, run /suggester trust"),
  ];
}
