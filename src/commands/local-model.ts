import type { ModelFolder } from "../completion/local-model/folder.ts";
import { installPlan } from "../completion/local-model/plan.ts";
import { Misuse } from "./arguments.ts";
import type { Command } from "./command.ts";
import type { FrontEnd } from "./front-end.ts";

const ACTIONS = ["install", "status", "remove"];

/** What differs between pi and the program. */
interface ModelUser {
  folder: ModelFolder;
  /** Resolves to what to say. */
  install(): Promise<string>;
  activity?: string;
}

export const localModelCommand: Command = {
  name: "local-model",
  usage: ACTIONS.join(" | "),
  summary: "A small language model on this machine, for better completion",
  complete: (words) => (words.length === 0 ? ACTIONS : []),
  async run(call) {
    const { completion, emit } = call.session;
    const action = call.args.toLowerCase();
    await manageLocalModel(call, action, {
      folder: completion.localModel.folder(),
      activity: completion.localModel.activity(),
      async install() {
        emit({ type: "local_model_requested" });
        return "Installing the local model in the background. You can work meanwhile.";
      },
    });
    if (action === "remove") emit({ type: "local_model_changed" });
  },
};

export async function manageLocalModel(front: FrontEnd, action: string, user: ModelUser): Promise<void> {
  const { folder, activity } = user;
  if (action === "" || action === "status") {
    const lines = await folder.describe(`${front.name} local-model`);
    return front.notify([...lines, ...(activity && (await folder.find()).paths ? [activity] : [])].join("\n"));
  }
  if (!ACTIONS.includes(action)) throw new Misuse(`local-model takes install, status or remove, not "${action}"`);
  if (action === "remove") return front.notify(await folder.remove());
  if (await front.confirm(await installPlan(folder), "Install")) return front.notify(await user.install());
  const hint = front.name === "pi-suggester" ? " To install without being asked, add --yes." : "";
  throw new Error(`Nothing was installed.${hint}`);
}
