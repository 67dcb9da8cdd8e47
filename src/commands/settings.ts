import type { Scope } from "../config/files.ts";
import { KEYS, keyNamed } from "../config/keys.ts";
import type { Command } from "./command.ts";
import { placeOf } from "./config-change.ts";
import { keyRow, type Row, showPage } from "./settings-page.ts";
import { setupRows } from "./setup.ts";

/** The labels and keys of the first page. The advanced page has every key, by its name. */
const COMMON = {
  Suggester: "enabled",
  "Model for suggestions": "inference.suggesterModel",
  "Dollars per session": "budget.sessionUsd",
  "Your instruction": "suggestion.customInstruction",
  "Write the seed": "reseed.enabled",
  Completion: "completion.enabled",
  "Accept keys": "suggestion.ghostAcceptKeys",
  "Ghost labels": "suggestion.ghostLabels",
};
const SCOPES: Record<string, Scope> = { "all projects": "user", "this project": "project", "the variant": "variant" };

export const settingsCommand: Command = {
  name: "settings",
  summary: "Change settings on a screen",
  async run(call) {
    const { settings } = call.session;
    let saveFor = "all projects";
    const scope = (): Scope => SCOPES[saveFor] ?? "user";
    const scopeRow: Row = {
      label: "Save changes for",
      value: () => saveFor,
      help: () => `Changes go to ${placeOf(settings, scope())}.`,
      choices: () => Object.keys(SCOPES).map((value) => ({ value, label: value })),
      async save(value) {
        saveFor = value;
        return "";
      },
    };
    const link = (label: string, help: string, page: Row[]): Row => ({
      label,
      value: () => "…",
      help: () => help,
      page,
    });
    const allKeys = KEYS.map((key) => keyRow(call, key.name.replace(/^suggestion\./, ""), key, scope));
    await showPage(call, "Suggester settings", [
      ...Object.entries(COMMON).map(([label, name]) => keyRow(call, label, keyNamed(name), scope)),
      link(
        "Setup",
        "The local model and other extras, with their prices. They apply to all projects.",
        await setupRows(call),
      ),
      scopeRow,
      link("Advanced", "Every setting, by its name in the config.", [scopeRow, ...allKeys]),
    ]);
  },
};
