import { install, installPlan } from "../completion/local-model/install.ts";
import { plainText } from "../safety/text.ts";
import type { Command, CommandCall } from "./command.ts";
import { confirm } from "./screen.ts";
import { unlessCancelled } from "./waiting.ts";

const COMMAND = "/suggester local-model";

const ACTIONS: Record<string, (call: CommandCall) => Promise<void>> = {
  async install({ session, ctx, notify }) {
    const { localModel } = session.completion;
    const folder = localModel.folder();
    if (!(await confirm(ctx, "Install the local model?", plainText(await installPlan(folder))))) {
      return notify("Nothing was installed.");
    }
    localModel.stop();
    const isDone = await unlessCancelled(ctx, "Installing the local model", (signal, say) =>
      install(folder, signal, say).then(() => true),
    );
    localModel.restart();
    notify(isDone ? "The local model is installed." : `The install was stopped. Run ${COMMAND} install to carry on.`);
  },

  async status({ session, notify }) {
    const { localModel } = session.completion;
    const folder = localModel.folder();
    const activity = (await folder.find()).paths ? [localModel.activity()] : [];
    notify(plainText([...(await folder.describe(COMMAND)), ...activity].join("\n")));
  },

  async remove({ session, notify }) {
    const { localModel } = session.completion;
    localModel.stop();
    const outcome = await localModel.folder().remove();
    localModel.restart();
    notify(outcome);
  },
};

export const localModelCommand: Command = {
  name: "local-model",
  usage: "install | status | remove",
  summary: "A small language model on this machine, for better completion",
  complete: (words) => (words.length === 0 ? Object.keys(ACTIONS) : []),
  async run(call) {
    const name = call.args || "status";
    if (!Object.hasOwn(ACTIONS, name)) throw new Error(`Usage: ${COMMAND} ${this.usage}`);
    await ACTIONS[name]?.(call);
  },
};
