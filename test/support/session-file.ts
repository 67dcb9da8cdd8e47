import { randomUUID } from "node:crypto";

/** A prompt and the agent's answer, or any message in pi's own shape. */
export type Exchange = [prompt: string, answer: string] | { role: string; [field: string]: unknown };

/** The text of a pi session file with one branch. */
export function sessionFile(exchanges: Exchange[], { cwd, id = randomUUID(), model, at = Date.now() }) {
  const timestamp = new Date(at).toISOString();
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
  const usage = { input: 1000, output: 10, cacheRead: 0, cacheWrite: 0, totalTokens: 1010, cost };
  const answered = { api: model.api, provider: model.provider, model: model.id, usage, stopReason: "stop" };
  const said = (role, text) => ({ role, content: [{ type: "text", text }] });
  const entryId = (n) => n.toString(16).padStart(8, "0");
  const entries = exchanges
    .flatMap((item) => (Array.isArray(item) ? [said("user", item[0]), said("assistant", item[1])] : [item]))
    .map((message, n) => ({
      type: "message",
      id: entryId(n + 1),
      parentId: n === 0 ? null : entryId(n),
      timestamp,
      message: { ...(message.role === "assistant" && answered), timestamp: at, ...message },
    }));
  return [{ type: "session", version: 3, id, timestamp, cwd }, ...entries]
    .map((entry) => `${JSON.stringify(entry)}\n`)
    .join("");
}
