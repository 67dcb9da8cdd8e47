export interface TurnContext {
  /** The agent's last reply. */
  reply: string;
  /** Paths that its tools touched. */
  files: string[];
  /** This branch's latest user prompts, oldest first. */
  prompts: string[];
}

export function turnContextOf(messages: readonly { role: string; content?: unknown }[]): TurnContext {
  const textOf = ({ content }: { content?: unknown }): string =>
    Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : String(content ?? "");
  return {
    reply: textOf(messages.findLast((message) => message.role === "assistant") ?? {}),
    files: [],
    prompts: messages.filter((message) => message.role === "user").map(textOf),
  };
}
