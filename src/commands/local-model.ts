import type { ModelFolder } from "../completion/local-model/folder.ts";
import { install, installPlan } from "../completion/local-model/install.ts";
import type { LocalModel } from "../completion/local-model/local-model.ts";
import type { Command } from "./command.ts";
import type { FrontEnd } from "./front-end.ts";
import { Misuse } from "./front-end.ts";

const ACTIONS = ["install", "status", "remove"];

export const localModelCommand: Command = {
  name: "local-model",
  usage: ACTIONS.join(" | "),
  summary: "A small language model on this machine, for better completion",
  complete: (words) => (words.length === 0 ? ACTIONS : []),
  run(call) {
    const { localModel } = call.session.completion;
    return manageLocalModel(call, call.args, localModel.folder(), localModel);
  },
};

/** `running` is the model of the pi that the command was typed in. */
export async function manageLocalModel(
  front: FrontEnd,
  action: string,
  folder: ModelFolder,
  running?: LocalModel,
): Promise<void> {
  const command = `${front.name} local-model`;
  if (action === "" || action === "status") {
    const activity = running && (await folder.find()).paths ? [running.activity()] : [];
    return front.say([...(await folder.describe(command)), ...activity].join("\n"));
  }
  if (!ACTIONS.includes(action)) throw new Misuse(`local-model takes install, status or remove, not "${action}"`);
  if (action === "install" && !(await front.confirm(await installPlan(folder), "Install")))
    throw new Error(`Nothing was installed.${running ? "" : " To install without being asked, add --yes."}`);
  running?.stop();
  try {
    if (action === "remove") return front.say(await folder.remove());
    const isDone = await front.wait("Installing the local model", (signal, say) =>
      install(folder, signal, say).then(() => true),
    );
    if (!isDone) throw new Error(`The install was stopped. Run ${command} install to carry on.`);
    front.say(`The local model is installed.${running ? "" : " A running pi uses it after the next reply."}`);
  } finally {
    running?.restart();
  }
}
