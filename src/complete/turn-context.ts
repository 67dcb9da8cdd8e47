import { isObject } from "./lines.ts";

export interface TurnContext {
  /** The agent's last reply. */
  reply: string;
  /** The replies before it, oldest first. */
  earlierReplies?: string[];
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

const MAX = { messages: 2000, prompts: 30, replies: 20, files: 60 };

/** Reads only the end of the branch, so that its cost does not grow with the conversation. */
export function turnContextOf(messages: readonly Message[]): TurnContext {
  const prompts: string[] = [];
  const replies: string[] = [];
  const files = new Set<string>();
  let reply: string | undefined;
  let turnHasReply = false;
  for (const message of messages.slice(-MAX.messages).reverse()) {
    if (message.role === "user") {
      reply ??= "";
      turnHasReply = false;
      if (prompts.push(textOf(message)) === MAX.prompts) break;
    } else if (message.role === "assistant") {
      for (const path of pathsOf(message).reverse()) if (files.size < MAX.files) files.add(path);
      const text: string = turnHasReply ? "" : textOf(message);
      if (!text) continue;
      turnHasReply = true;
      if (reply === undefined) reply = text;
      else if (replies.length < MAX.replies) replies.push(text);
    }
  }
  return {
    reply: reply ?? "",
    earlierReplies: replies.reverse(),
    files: [...files].reverse(),
    prompts: prompts.reverse(),
  };
}

export function textOf({ content }: { content?: unknown }): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content
    .flatMap((part: unknown) =>
      isObject(part) && part.type === "text" && typeof part.text === "string" ? part.text : [],
    )
    .join("\n");
}

function pathsOf({ content }: Message): string[] {
  if (!Array.isArray(content)) return [];
  return content.flatMap((part: unknown) => {
    const path = isObject(part) && isObject(part.arguments) ? part.arguments.path : undefined;
    return typeof path === "string" ? path : [];
  });
}
