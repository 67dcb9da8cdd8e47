import { textOf } from "../history/messages.ts";
import { isObject } from "../store/lines.ts";

export interface TurnContext {
  /** The agent's last reply. */
  reply: string;
  /** Paths that its tools touched, oldest first. */
  files: string[];
  /** This branch's latest user prompts, oldest first. */
  prompts: string[];
}

/** As much of pi's AgentMessage as is read here. Session files are not trusted to be well formed. */
interface Message {
  role: string;
  content?: unknown;
}

const MAX = { messages: 2000, prompts: 20, files: 60 };

/** Reads only the end of the branch, so that its cost does not grow with the conversation. */
export function turnContextOf(messages: readonly Message[]): TurnContext {
  const prompts: string[] = [];
  const files = new Set<string>();
  let reply = "";
  for (const message of messages.slice(-MAX.messages).reverse()) {
    if (message.role === "user" && prompts.push(textOf(message)) === MAX.prompts) break;
    if (message.role !== "assistant") continue;
    for (const path of pathsOf(message).reverse()) if (files.size < MAX.files) files.add(path);
    if (prompts.length === 0) reply ||= textOf(message);
  }
  return { reply, files: [...files].reverse(), prompts: prompts.reverse() };
}

function pathsOf({ content }: Message): string[] {
  if (!Array.isArray(content)) return [];
  return content.flatMap((part: unknown) => {
    const path = isObject(part) && isObject(part.arguments) ? part.arguments.path : undefined;
    return typeof path === "string" ? path : [];
  });
}
