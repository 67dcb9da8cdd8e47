import type { Api, Model } from "@mariozechner/pi-ai";
import { installPlan, installPrice } from "../completion/local-model/plan.ts";
import { keyNamed, type Value } from "../config/keys.ts";
import { cheaperModelAt, isOfProvider, referencesIn } from "../config/models.ts";
import { SESSION_DEFAULT } from "../config/schema.ts";
import { agentsWithHistory } from "../history/sources.ts";
import { costOf } from "../journal/usage.ts";
import { modelName } from "../model/call.ts";
import { messageOf } from "../safety/text.ts";
import type { CommandCall } from "./command.ts";
import { saveValue } from "./config-change.ts";
import { priceOf } from "./config-picker.ts";

/** Set once the screen has been applied. Until then it proposes what we recommend. */
export const SETUP_DONE = "setupDone";
const PROMPTS_A_DAY = 100;
/** What finishing one draft takes, on average, with nothing read from a cache. */
const DRAFT_TOKENS = { input: 1800, output: 120 };
const [ON, OFF] = ["on", "off"];
const EAGERNESS = { quieter: "quiet", normal: "normal", "more eager": "eager" };

/** A row of the setup screen. */
export interface Choice {
  label: string;
  options: string[];
  chosen: string;
  /** What it gives and costs, which may depend on what is chosen in another row. */
  price(): string;
  /** Resolves to what the user must be told, if anything. */
  apply(chosen: string): Promise<string | undefined>;
}

export async function setupChoices(call: CommandCall): Promise<Choice[]> {
  const model = modelChoice(call);
  const access = call.session.gateway.access("suggester");
  const suggester = (): Model<Api> | undefined => model?.model() ?? (access.blockedBy ? undefined : access.model);
  return [
    await localModelChoice(call),
    draftsChoice(call, suggester),
    ...(await importChoices(call)),
    ...(model ? [model] : []),
    eagernessChoice(call),
  ];
}

async function localModelChoice({ session }: CommandCall): Promise<Choice> {
  const folder = session.completion.localModel.folder();
  const problem = await installPlan(folder).then(() => undefined, messageOf);
  const [found, progress] = await Promise.all([folder.find(), folder.progress.read()]);
  const needsInstall = !found.paths && progress?.hasFailed !== false;
  // A broken or unfinished install counts, so that on repairs it and off removes it.
  const wasOn = !problem && Boolean(found.paths || found.problem || progress);
  return {
    label: "Local model",
    options: problem ? [OFF] : [ON, OFF],
    chosen: !problem && (wasOn || isFirstTime(session)) ? ON : OFF,
    price: () => problem ?? `Better completion, on this machine. ${installPrice(folder)}`,
    async apply(chosen) {
      if (chosen === ON && needsInstall) session.emit({ type: "local_model_requested" });
      if (chosen === ON || !wasOn) return undefined;
      return folder.remove().finally(() => session.emit({ type: "local_model_changed" }));
    },
  };
}

function draftsChoice(call: CommandCall, suggester: () => Model<Api> | undefined): Choice {
  const name = "suggestion.askWhileTyping";
  return {
    label: "Finish my drafts",
    options: [ON, OFF],
    chosen: usersValue(call, name) ? ON : OFF,
    price() {
      const model = suggester();
      const usd = model ? costOf(model, DRAFT_TOKENS) * PROMPTS_A_DAY : 0;
      const cost =
        usd > 0
          ? `About $${Math.max(usd, 0.01).toFixed(2)} a day, at ${PROMPTS_A_DAY} prompts.`
          : "No price is listed.";
      return `Sends what you are typing, and a summary of the conversation, to ${model ? modelName(model) : "your model"}. ${cost}`;
    },
    apply: (chosen) => save(call, name, chosen === ON),
  };
}

async function importChoices(call: CommandCall): Promise<Choice[]> {
  const { project, host } = call.session;
  const key = "completion.importFrom";
  const imported = (): string[] | undefined => usersValue(call, key) as string[] | undefined;
  return (await agentsWithHistory(project.home, host.launch.env)).map(({ name, title }) => ({
    label: `Learn from ${title}`,
    options: [ON, OFF],
    chosen: (imported()?.includes(name) ?? isFirstTime(call.session)) ? ON : OFF,
    price: () => "Completes from your prompts there. They are never sent.",
    apply(chosen) {
      const others = imported()?.filter((each) => each !== name) ?? [];
      return save(call, key, chosen === ON ? [name, ...others].sort() : others);
    },
  }));
}

/** Absent where the provider has nothing cheaper, or the user has named a model for every session. */
function modelChoice(call: CommandCall): (Choice & { model(): Model<Api> }) | undefined {
  const { current, available } = call.session.host.models();
  const { inference } = call.session.settings.current();
  if (!current || inference.suggesterModel !== SESSION_DEFAULT) return undefined;
  const saved = cheaperModelAt(current.provider, inference.cheaperModels, available());
  const usd = (model: Model<Api>): number => costOf(model, DRAFT_TOKENS);
  const cheaper = available()
    .filter((model) => model.provider === current.provider && (usd(model) < usd(current) || model.id === saved?.id))
    .sort((a, b) => usd(b) - usd(a));
  if (cheaper.length === 0) return undefined;
  const same = "the session's";
  return {
    label: "Model for suggestions",
    options: [same, ...cheaper.map(({ id }) => id)],
    chosen: saved?.id ?? same,
    model() {
      return cheaper.find(({ id }) => id === this.chosen) ?? current;
    },
    price() {
      return `${priceOf(this.model())}. ${this.chosen === same ? "→ shows cheaper ones" : `For sessions at ${current.provider}`}.`;
    },
    apply() {
      const others = referencesIn(inference.cheaperModels).filter((each) => !isOfProvider(each, current.provider));
      const own = this.chosen === same ? [] : [modelName(this.model())];
      return save(call, "inference.cheaperModels", [...others, ...own].join(", "));
    },
  };
}

function eagernessChoice(call: CommandCall): Choice {
  const name = "completion.eagerness";
  const options = Object.keys(EAGERNESS) as (keyof typeof EAGERNESS)[];
  return {
    label: "Ghosts",
    options,
    chosen: options.find((option) => EAGERNESS[option] === usersValue(call, name)) ?? "normal",
    price: () => "Quieter shows fewer. More eager shows more, and more wrong ones.",
    apply: (chosen) => save(call, name, EAGERNESS[chosen as keyof typeof EAGERNESS]),
  };
}

function isFirstTime({ settings }: CommandCall["session"]): boolean {
  return settings.remembered.count(SETUP_DONE) === 0;
}

function usersValue({ session }: CommandCall, name: string): Value | undefined {
  return session.settings.layer("user").get(keyNamed(name));
}

/** Writes only a change, and says something only if the project overrides it. */
async function save(call: CommandCall, name: string, value: Value): Promise<string | undefined> {
  const [{ settings }, key] = [call.session, keyNamed(name)];
  const present = [usersValue(call, name) ?? key.initial, settings.entry(key).value];
  if (present.every((each) => String(each) === String(value))) return undefined;
  const said = await saveValue(settings, call.ctx, "user", key, value);
  return String(settings.entry(key).value) === String(value) ? undefined : said;
}
