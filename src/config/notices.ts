import { showValue } from "./keys.ts";
import type { Problem } from "./layers.ts";
import { canBeTrusted, type UntrustedValue } from "./resolve.ts";

/** One line for the user, outside the conversation. Made plain text on the way; never throws. */
export type Notify = (message: string, level?: "info" | "warning") => void;

const MAX_NOTICES_AT_ONCE = 5;

export function describeUntrusted({ key, value }: UntrustedValue): string {
  return `${key.name} = ${showValue(value)}`;
}

/** One message, or none. It names only the keys, since a value may be a stranger's words. */
export function untrustedMessages(untrusted: UntrustedValue[]): string[] {
  if (untrusted.length === 0) return [];
  const names = [...new Set(untrusted.map(({ key }) => key.name))].join(", ");
  const ofOffSwitch = untrusted.every(canBeTrusted) ? "" : " Your off switch holds until /suggester on.";
  const remedy = untrusted.some(canBeTrusted) ? " To allow, run /suggester trust" : "";
  return [`Held back from this project's files: ${names}.${ofOffSwitch}${remedy}`];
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
