import { fileURLToPath } from "node:url";

export const STEERING_EXTENSION = fileURLToPath(import.meta.url);

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const picture = { type: "image", mimeType: "image/png", data: PIXEL };

/** A pi extension that puts the conversation into each situation that a transcript request must follow. @public */
export default function steer(pi) {
  let editing = false;
  const command = (name, act) =>
    pi.registerCommand(name, {
      handler: async (args, ctx) => {
        await act(args, ctx);
        ctx.ui.notify(`did ${name}`, "info");
      },
    });

  command("think", (level) => pi.setThinkingLevel(level));
  command("tools", (names) => pi.setActiveTools(names.split(",")));
  command("picture", () => pi.sendUserMessage([{ type: "text", text: "what is this?" }, picture]));
  command("back", (_, ctx) => {
    const replies = ctx.sessionManager.getBranch().filter((entry) => entry.message?.stopReason === "stop");
    return ctx.navigateTree(replies.at(-2).id, { summarize: false });
  });
  command("edit-context", () => {
    editing = true;
  });
  pi.on("context", ({ messages }) => {
    const note = { role: "user", content: [{ type: "text", text: "An inserted note." }], timestamp: 0 };
    return editing ? { messages: [note, ...messages] } : undefined;
  });

  const tool = (name, result) =>
    pi.registerTool({
      name,
      label: name,
      description: name,
      parameters: { type: "object", properties: {} },
      execute: async () => ({ details: {}, ...result }),
    });
  tool("screenshot", { content: [{ type: "text", text: "The screen." }, picture] });
  tool("finish", { content: [{ type: "text", text: "Finished by a tool." }], terminate: true });
}
