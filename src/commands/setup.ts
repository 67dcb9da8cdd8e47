import type { Api, Model } from "@mariozechner/pi-ai";
import { installPlan, installPrice } from "../completion/local-model/plan.ts";
import { keyNamed } from "../config/keys.ts";
import { cheaperModelAt, isOfProvider, referencesIn } from "../config/models.ts";
import { SESSION_DEFAULT } from "../config/schema.ts";
import { agentsWithHistory } from "../history/sources.ts";
import { costOf } from "../journal/usage.ts";
import { modelName } from "../model/call.ts";
import { messageOf, oneLine } from "../safety/text.ts";
import type { Command, CommandCall } from "./command.ts";
import { saveValue } from "./config-change.ts";
import { modelChoice, priceOf } from "./config-picker.ts";
import { keyRow, ON_OFF, type Row, showPage } from "./settings-page.ts";

const PROMPTS_A_DAY = 100;
/** The tokens that the asks for one draft take, on average, with nothing read from a cache. */
const DRAFT_TOKENS = { input: 1800, output: 120 };
const SAME_MODEL = "the session's";

export const setupCommand: Command = {
  name: "setup",
  summary: "Choose the local model and other extras, with their prices",
  run: async (call) => showPage(call, "Suggester setup, for all your projects", await setupRows(call)),
};

export async function setupRows(call: CommandCall): Promise<Row[]> {
  const userRow = (label: string, name: string): Row => keyRow(call, label, keyNamed(name), () => "user");
  return [
    await localModelRow(call),
    { ...userRow("Ask while I type", "suggestion.askWhileTyping"), help: () => askingPrice(call) },
    ...(await importRows(call)),
    ...cheaperModelRows(call),
    userRow("Eagerness", "completion.eagerness"),
  ];
}

async function localModelRow({ session }: CommandCall): Promise<Row> {
  const folder = session.completion.localModel.folder();
  const problem = await installPlan(folder).then(() => undefined, messageOf);
  const [found, progress] = await Promise.all([folder.find(), folder.progress()]);
  // A broken or unfinished install counts as on, so that on repairs it and off removes it.
  let isOn = Boolean(found.paths || found.problem || progress);
  let isInstalled = Boolean(found.paths);
  return {
    label: "Local model",
    value: () => (isOn ? "on" : "off"),
    help: () =>
      problem ??
      `Better completion, on this machine. ${isInstalled ? "It is installed. Off removes it." : installPrice(folder)}`,
    choices: () => ON_OFF,
    async save(value) {
      if (value === "off") {
        if (!isOn) return "";
        [isOn, isInstalled] = [false, false];
        return folder.remove().finally(() => session.emit({ type: "local_model_changed" }));
      }
      if (problem) throw new Error(problem);
      isOn = true;
      if (isInstalled || (await folder.progress())?.hasFailed === false) return "";
      session.emit({ type: "local_model_requested" });
      return "Installing the local model in the background.";
    },
  };
}

function askingPrice({ session }: CommandCall): string {
  const access = session.gateway.access("suggester");
  const model = access.blockedBy ? undefined : access.model;
  const usd = model ? costOf(model, DRAFT_TOKENS) * PROMPTS_A_DAY : 0;
  const price =
    usd > 0 ? `About $${Math.max(usd, 0.01).toFixed(2)} a day, at ${PROMPTS_A_DAY} prompts.` : "No price is listed.";
  return `The model finishes your sentence. Sends what you are typing, and parts of the conversation, to ${model ? oneLine(modelName(model)) : "your model"}. ${price}`;
}

async function importRows(call: CommandCall): Promise<Row[]> {
  const { project, host, settings } = call.session;
  const imported = (): string[] => settings.current().completion.importFrom;
  return (await agentsWithHistory(project.home, host.launch.env)).map(({ name, title }) => ({
    label: `Learn from ${title}`,
    value: () => (imported().includes(name) ? "on" : "off"),
    help: () => "Completes from your prompts there. They are never sent. Free.",
    choices: () => ON_OFF,
    save(value) {
      const others = imported().filter((each) => each !== name);
      return saveValue(call, "user", keyNamed("completion.importFrom"), value === "on" ? [...others, name] : others);
    },
  }));
}

/** There is no row where the provider has nothing cheaper, or the user has named a model for every session. */
function cheaperModelRows(call: CommandCall): Row[] {
  const { host, settings } = call.session;
  const { current, available } = host.models();
  if (!current || settings.current().inference.suggesterModel !== SESSION_DEFAULT) return [];
  const list = (): string => settings.current().inference.cheaperModels;
  const own = available().filter((model) => model.provider === current.provider);
  const saved = (): Model<Api> | undefined => cheaperModelAt(current.provider, list(), own);
  const usd = (model: Model<Api>): number => costOf(model, DRAFT_TOKENS);
  const cheaper = own.filter((model) => usd(model) < usd(current) || model === saved()).sort((a, b) => usd(b) - usd(a));
  const row: Row = {
    label: "Model for suggestions",
    value: () => saved()?.id ?? SAME_MODEL,
    help: () =>
      `A cheaper model, in your sessions at ${oneLine(current.provider)}. Now ${priceOf(saved() ?? current)}.`,
    choices: () => [modelChoice(SAME_MODEL, current), ...cheaper.map((model) => modelChoice(model.id, model))],
    save(id) {
      const others = referencesIn(list()).filter((each) => !isOfProvider(each, current.provider));
      const chosen = id === SAME_MODEL ? [] : [`${current.provider}/${id}`];
      return saveValue(call, "user", keyNamed("inference.cheaperModels"), [...others, ...chosen].join(", "));
    },
  };
  return cheaper.length > 0 ? [row] : [];
}
