import { showValue } from "./keys.ts";
import type { Problem } from "./layers.ts";
import type { UntrustedValue } from "./resolve.ts";

/** One line for the user, outside the conversation. Made plain text on the way; never throws. */
export type Notify = (message: string, level?: "info" | "warning") => void;

const MAX_NOTICES_AT_ONCE = 5;

const EFFECTS: Record<UntrustedValue["reason"], string> = {
  off: "would undo your off switch",
  cap: "raises a spending cap",
  switch: "widens what you have restricted",
  draft: "changes when your unsent draft goes to the model",
  unasked: "makes a request before your first prompt",
  cooldown: "runs the seeder more often",
  model: "chooses the model that gets your text",
};

export function describeUntrusted({ key, value, reason }: UntrustedValue): string {
  return `${key.name} = ${showValue(value)} (${EFFECTS[reason]})`;
}

export function untrustedMessages(untrusted: UntrustedValue[]): string[] {
  const message = (values: UntrustedValue[], remedy: string): string[] =>
    values.length > 0
      ? [`Held back from this project's files: ${values.map(describeUntrusted).join("; ")}. ${remedy}`]
      : [];
  const offSwitch = untrusted.filter(({ reason }) => reason === "off");
  const trustable = untrusted.filter(({ reason }) => reason !== "off");
  return [
    ...message(offSwitch, "Only /suggester on does that."),
    ...message(trustable, "To allow, run /suggester trust"),
  ];
}

/** Warns of a problem once for as long as it lasts, and of an untrusted value once a session. */
export class Warnings {
  private readonly notify: Notify;
  private knownProblems = new Set<string>();
  private readonly knownUntrusted = new Set<string>();

  constructor(notify: Notify) {
    this.notify = notify;
  }

  showNew(problems: Problem[], untrusted: UntrustedValue[]): void {
    const added = problems.filter(({ id }) => !this.knownProblems.has(id)).map(({ message }) => message);
    const messages = [
      ...added.slice(0, MAX_NOTICES_AT_ONCE),
      ...(added.length > MAX_NOTICES_AT_ONCE ? ["The config has more problems: see /suggester config show"] : []),
      ...untrustedMessages(untrusted.filter((each) => !this.knownUntrusted.has(describeUntrusted(each)))),
    ];
    this.knownProblems = new Set(problems.map(({ id }) => id));
    for (const each of untrusted) this.knownUntrusted.add(describeUntrusted(each));
    for (const message of messages) this.notify(message, "warning");
  }
}
