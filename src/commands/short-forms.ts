import { INSTRUCTION, keyNamed } from "../config/keys.ts";
import { labelled } from "../insight/view.ts";
import { explainReason } from "../model/reasons.ts";
import { misuse, takeWord } from "./arguments.ts";
import type { Command } from "./command.ts";
import { keyView } from "./config.ts";
import { clearValue, describeValue, editInstruction, saveValue } from "./config-change.ts";
import { choicesFor, picker, priceOf } from "./config-picker.ts";
import { openScreen } from "./screen.ts";
import { describeModel } from "./status-spend.ts";

/* These commands are short forms of `config show`, `config set` and `config reset`. */

const ACTIONS = ["show", "set", "clear"] as const;
const ROLES = ["suggester", "seeder"] as const;
const SCOPES = ["project", "user"] as const;

export const modelCommand = roleCommand(
  "model",
  "provider/id",
  "Show or choose the model that suggests, or that writes the seed",
);
export const thinkingCommand = roleCommand("thinking", "level", "Show or choose how much each of those models thinks");

export const instructionCommand: Command = {
  name: "instruction",
  usage: "[show] | set [project|user] [text] | clear [project|user]",
  summary: "Give the model that suggests an instruction of your own",
  complete: ([action, scope]) => (action ? (scope || action === "show" ? [] : [...SCOPES]) : [...ACTIONS]),
  async run(call) {
    const { settings } = call.session;
    const [action, rest] = takeWord(call.args || "show", ACTIONS);
    // An instruction may well begin with "User" or "Project".
    const isText = action === "set" && /^\p{Lu}\S*\s/u.test(rest);
    const [scope = "project", text] = takeWord(rest, isText ? [] : SCOPES);
    if (!action || (action !== "set" && text)) throw misuse(instructionCommand);
    if (action === "show") return call.show("Suggester instruction", keyView(settings, INSTRUCTION));
    if (action === "clear") return call.notify(await clearValue(settings, scope, INSTRUCTION));
    call.notify(await (text ? saveValue(call, scope, INSTRUCTION, text) : editInstruction(call, scope)));
  },
};

function roleCommand(name: string, placeholder: string, summary: string): Command {
  const usage = `[show] | [set] <suggester|seeder> [${placeholder}] | clear <suggester|seeder>`;
  return {
    name,
    usage,
    summary,
    complete(words) {
      const [action, rest] = takeWord(words.join(" "), ACTIONS);
      if (rest === "" && action !== "show") return action ? [...ROLES] : [...ACTIONS, ...ROLES];
      return action !== "clear" && ROLES.some((role) => role === rest)
        ? keyNamed(`inference.${rest}${name}`).choices
        : [];
    },
    async run(call) {
      const { settings, gateway } = call.session;
      const [action, rest] = takeWord(call.args || "show", ACTIONS);
      if (action === "show") {
        // The gateway says what is in use, since it is what sends the requests.
        const rows = ROLES.map((role): [string, string] => {
          const access = gateway.access(role);
          const used = access.blockedBy
            ? explainReason(access.blockedBy, role)
            : `${describeModel(access)}; ${priceOf(access.model)}`;
          return [
            role,
            `${describeValue(settings, keyNamed(`inference.${role}${name}`))}\n${access.blockedBy ? "Not in use:" : "Uses"} ${used}`,
          ];
        });
        return call.show(`Suggester ${name}`, (width, paint) => labelled(rows, width, paint));
      }
      const [role, given] = takeWord(rest, ROLES);
      if (!role || (action === "clear" && given)) throw misuse({ name, usage });
      const key = keyNamed(`inference.${role}${name}`);
      if (action === "clear") return call.notify(await clearValue(settings, "project", key));
      const chosen =
        given ||
        (await openScreen<string>(call.ctx, `The ${role}'s ${name}`, (_tui, theme, done) =>
          picker(choicesFor(key, call.ctx), String(settings.entry(key).value), theme, done),
        ));
      if (chosen) call.notify(await saveValue(call, "project", key, chosen));
    },
  };
}
