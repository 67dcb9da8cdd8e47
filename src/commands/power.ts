import { ENABLED } from "../config/keys.ts";
import type { Settings } from "../config/settings.ts";
import { messageOf } from "../safety/text.ts";
import type { Session } from "../session/session.ts";
import type { Command } from "./command.ts";

export const offCommand: Command = {
  name: "off",
  summary: "Stop all requests and suggestions, in all projects",
  run: async ({ session, notify }) => notify(await switchOff(session.settings)),
};

export const onCommand: Command = {
  name: "on",
  summary: "Switch suggestions back on",
  run: async ({ session, notify }) => notify(await switchOn(session)),
};

export async function switchOff(settings: Settings): Promise<string> {
  await settings.switchOff().catch((error: unknown) => {
    throw new Error(`The suggester is off only until you quit pi. Not saved: ${messageOf(error)}`);
  });
  return "The suggester is off, in every project, until /suggester on";
}

/** Also ends every pause and back-off. */
export async function switchOn(session: Pick<Session, "settings" | "emit">): Promise<string> {
  const { settings } = session;
  await settings.switchOn();
  const isOffForProject = settings.layer("project").get(ENABLED) === false;
  if (isOffForProject) await settings.unset("project", (name) => name === ENABLED.name);
  const cause = settings.forcedOffBy();
  if (cause) throw new Error(`The suggester stays off because of ${cause}. Remove it there.`);
  session.emit({ type: "retry_requested" });
  return `The suggester is on.${isOffForProject ? ` Removed "enabled": false from ${settings.files.project.label}.` : ""}`;
}
