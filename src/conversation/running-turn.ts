import type { AssistantMessage } from "@mariozechner/pi-ai";
import type { BranchMessage } from "./messages.ts";

const MAX_TEXT = 20_000;

/** The branch, ending in one reply that has all that the agent has said and thought since the last prompt. */
export function withTurnSoFar(branch: BranchMessage[], newest: AssistantMessage): BranchMessage[] {
  const earlier = branch
    .slice(branch.findLastIndex(({ role }) => role === "user") + 1)
    .filter((message): message is AssistantMessage => message.role === "assistant")
    // pi adds the newest to the branch once it is whole.
    .filter(({ timestamp }) => timestamp !== newest.timestamp);
  const texts: string[] = [];
  let length = 0;
  for (const block of [...earlier, newest].flatMap(({ content }) => content).reverse()) {
    const text = block.type === "text" ? block.text : block.type === "thinking" ? block.thinking : "";
    if (text && length < MAX_TEXT) texts.unshift(text);
    length += text.length;
  }
  const calls = newest.content.filter(({ type }) => type === "toolCall");
  return [...branch, { ...newest, content: [{ type: "text", text: texts.join("\n") }, ...calls] }];
}
