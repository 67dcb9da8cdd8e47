import { isModelKey, type Key, keyNamed, modelKey, showValue } from "../config/keys.ts";
import { findModel } from "../config/models.ts";
import type { Role } from "../config/schema.ts";
import { SESSION_DEFAULT, THINKING_LEVELS } from "../config/schema.ts";
import { modelName } from "../model/call.ts";
import { oneLine } from "../safety/text.ts";
import type { Command, CommandCall } from "./command.ts";
import { checkValue, clearValue, originOf, saveValue } from "./config-change.ts";
import { choicesFor, picker, priceOf } from "./config-picker.ts";
import { misuse, ROLES, takeWord } from "./config-words.ts";
import { openScreen } from "./screen.ts";
import { describeModel } from "./status-spend.ts";

const ACTIONS = ["show", "set", "clear"] as const;

export const modelCommand = roleCommand(
  { name: "model", summary: "Show or choose each role's model" },
  { placeholder: "provider/id", words: [SESSION_DEFAULT], keyOf: modelKey },
);

export const thinkingCommand = roleCommand(
  { name: "thinking", summary: "Show or choose each role's thinking level" },
  { placeholder: "level", words: [...THINKING_LEVELS], keyOf: (role) => keyNamed(`inference.${role}Thinking`) },
);

function roleCommand(
  about: Pick<Command, "name" | "summary">,
  { placeholder, words, keyOf }: { placeholder: string; words: string[]; keyOf(role: Role): Key },
): Command {
  const command: Command = {
    ...about,
    usage: `[show] | [set] <suggester|seeder> [${placeholder}] | clear <suggester|seeder>`,
    complete(typed) {
      if (typed.length === 0) return [...ACTIONS, ...ROLES];
      const [action, rest] = takeWord(typed.join(" "), ACTIONS);
      if (action === "show") return [];
      if (rest === "") return ROLES;
      return action !== "clear" && ROLES.some((role) => role === rest) ? words : [];
    },
    async run(call) {
      const { settings } = call.session;
      const [action, afterAction] = takeWord(call.args || "show", ACTIONS);
      if (action === "show") {
        const lines = ROLES.flatMap((role) => describe(role, keyOf(role), call));
        return call.show(`Suggester ${about.name}`, () => lines);
      }
      const [role, given] = takeWord(afterAction, ROLES);
      if (!role || (action === "clear" && given)) throw misuse(command);
      const key = keyOf(role);
      if (action === "clear") return call.notify(await clearValue(settings, "project", key));
      const chosen = given || (await pick(`The ${role}'s ${about.name}`, key, call));
      if (chosen) call.notify(await saveValue(settings, call.ctx, "project", key, checkValue(key, chosen, call.ctx)));
    },
  };
  return command;
}

function pick(title: string, key: Key, { ctx, session }: CommandCall): Promise<string | undefined> {
  const current = String(session.settings.entry(key).value);
  return openScreen<string>(ctx, title, (_tui, theme, done) => picker(choicesFor(key, ctx), current, theme, done));
}

function describe(role: Role, key: Key, { ctx, session }: CommandCall): string[] {
  const { value } = session.settings.entry(key);
  const line = `${role.padEnd(10)}${showValue(value)} (${originOf(session.settings, key)})`;
  if (!isModelKey(key)) return [line, `  ${oneLine(describeModel(session.gateway.access(role)))}`];
  const model =
    value === SESSION_DEFAULT ? ctx.model : findModel(String(value), ctx.modelRegistry.getAll(), ctx.model?.provider);
  if (!model) return [line, `  pi has no such model: /suggester model set ${role}`];
  const note = ctx.modelRegistry.hasConfiguredAuth(model) ? priceOf(model) : "no credentials: run /login";
  return [line, `  ${oneLine(modelName(model))}, ${note}`];
}
