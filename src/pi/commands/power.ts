import { keyNamed } from "../../config/keys.ts";
import type { Settings } from "../../config/settings.ts";
import { messageOf } from "../../safety/text.ts";
import type { Command } from "./command.ts";

const ENABLED = keyNamed("enabled");
const UNSAVED = "/suggester off, which could not be saved";

export const offCommand: Command = {
  name: "off",
  usage: "",
  summary: "Stop requests, seeding and every ghost, in all projects",
  run: async ({ session, notify }) => notify(await switchOff(session.settings)),
};

export const onCommand: Command = {
  name: "on",
  usage: "",
  summary: "Switch suggestions back on",
  run: async ({ session, notify }) => notify(await switchOn(session.settings)),
};

/** Takes effect before the disk is touched, and holds for this session even when it cannot be saved. */
export async function switchOff(settings: Settings): Promise<string> {
  const earlierCause = settings.forcedOffBy();
  settings.forceOff(earlierCause ?? UNSAVED);
  try {
    await settings.set("user", ENABLED, false);
  } catch (error) {
    throw new Error(`The suggester is off for this session only. Not saved: ${messageOf(error)}`);
  }
  settings.forceOff(earlierCause === UNSAVED ? undefined : earlierCause);
  return "The suggester is off, in every project, until /suggester on";
}

export async function switchOn(settings: Settings): Promise<string> {
  settings.forceOff(undefined);
  if (settings.layer("user").get(ENABLED) === false) await settings.set("user", ENABLED, true);
  if (settings.current().enabled) return "The suggester is on.";
  await settings.unset("project", (name) => name.toLowerCase() === ENABLED.name);
  return `The suggester is on. Removed "enabled": false from ${settings.files.project.label}.`;
}
