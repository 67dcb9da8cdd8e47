import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "./wait.ts";
import { type Api, streams, type Usage } from "./wire.ts";

export type Kind = "agent" | "suggestion" | "seeder";

export interface Reply {
  text?: string;
  thinking?: string;
  toolCalls?: { name: string; arguments: unknown }[];
  /** By default, estimated from the sizes, with nothing cached. Only Anthropic reports `cacheWrite`. */
  usage?: Partial<Usage>;
  /** Ends as if the token limit was reached. */
  truncated?: boolean;
  /** An HTTP error, with `text` as its message. */
  status?: number;
  /** With `status`, the whole error body in place of one made from `text`. */
  body?: unknown;
  delayMs?: number;
  /** Ends the connection too, as a few idle seconds would. */
  closes?: boolean;
  /** Streams the text a word at a time. */
  wordDelayMs?: number;
  /** Answers only after `request.release()`. */
  hold?: boolean;
  /** `hang` sends nothing; `stall`, `cut` and `endless` begin the text, then go quiet, disconnect or repeat it. */
  fault?: "hang" | "stall" | "cut" | "endless" | "garbage";
}

export interface Request {
  kind: Kind;
  api: Api;
  headers: IncomingHttpHeaders;
  raw: string;
  body: ReturnType<typeof JSON.parse>;
  /** The text of the last user message. */
  prompt: string;
  toolNames: string[];
  /** `performance.now()` when the body had arrived. */
  at: number;
  /** The whole reply was sent. */
  answered: boolean;
  /** The client hung up before that. */
  aborted: boolean;
  release(): void;
}

export type Script = string | Reply | ((request: Request) => string | Reply | Promise<string | Reply>);

const APIS: Record<string, Api> = {
  "/v1/chat/completions": "openai-completions",
  "/v1/messages": "anthropic-messages",
  "/v1/responses": "openai-responses",
};

const ERRORS = { 401: "invalid api key", 429: "rate limit exceeded", 500: "internal server error", 529: "overloaded" };

/** A model provider on loopback that says what the test tells it to. */
export class Provider {
  readonly log: Request[] = [];
  readonly #queued: Record<Kind, Script[]> = { agent: [], suggestion: [], seeder: [] };
  readonly #standing: Record<Kind, Script> = { agent: "Done.", suggestion: "0.6 run the tests", seeder: "Done." };
  readonly #server = createServer((incoming, response) => {
    this.#serve(incoming, response).catch((error) => {
      if (!incoming.destroyed || incoming.complete) console.error("The scripted provider failed:", error);
      response.destroy();
    });
  });

  static async start() {
    const provider = new Provider();
    await once(provider.#server.listen(0, "127.0.0.1"), "listening");
    return provider;
  }

  get url() {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Replies for the next requests of this kind, one each. */
  next(kind: Kind, ...scripts: Script[]) {
    this.#queued[kind].push(...scripts);
  }

  /** The reply whenever none is queued. */
  always(kind: Kind, script: Script) {
    this.#standing[kind] = script;
  }

  requests(kind: Kind) {
    return this.log.filter((request) => request.kind === kind);
  }

  /** The nth request of this kind, counted from 1, once it has come. */
  waitFor(kind: Kind, nth = 1) {
    const seen = () => this.log.map((request) => request.kind).join(", ") || "none";
    return until(
      () => this.requests(kind)[nth - 1],
      () => `No ${kind} request number ${nth} came. Requests so far: ${seen()}`,
    );
  }

  async stop() {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse) {
    const api = APIS[incoming.url.split("?")[0]];
    if (!api) return void response.writeHead(404).end();
    const request = parse(api, incoming.headers, await readText(incoming));
    const released = new Promise<void>((resolve) => {
      request.release = resolve;
    });
    const serial = this.log.push(request);
    const script = this.#queued[request.kind].shift() ?? this.#standing[request.kind];
    let cut = false;
    response.on("close", () => {
      request.answered = response.writableEnded;
      request.aborted = !response.writableEnded && !cut;
    });

    const scripted = typeof script === "function" ? await script(request) : script;
    const reply = typeof scripted === "string" ? { text: scripted } : scripted;
    if (reply.hold) await released;
    if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
    cut = reply.fault === "cut";
    if (reply.fault !== "hang" && !request.aborted) await answer(request, serial, reply, response);
  }
}

function parse(api: Api, headers: IncomingHttpHeaders, raw: string): Request {
  const at = performance.now();
  const body = JSON.parse(raw);
  const content = (body.messages ?? body.input).findLast((message) => message.role === "user")?.content ?? "";
  const prompt = typeof content === "string" ? content : content.map((part) => part.text ?? "").join("");
  const toolNames = (body.tools ?? []).map((tool) => tool.name ?? tool.function?.name);
  const sideKind = prompt.includes("[next-prompt request]") ? "suggestion" : "agent";
  const kind = toolNames.includes("submit_seed") ? "seeder" : sideKind;
  return { kind, api, headers, raw, body, prompt, toolNames, at, answered: false, aborted: false, release() {} };
}

async function answer(request: Request, serial: number, reply: Reply, response: ServerResponse) {
  if (reply.status) {
    const error = { type: "api_error", message: reply.text ?? ERRORS[reply.status] ?? "request refused" };
    response.writeHead(reply.status, { "content-type": "application/json" });
    return void response.end(JSON.stringify(reply.body ?? { type: "error", error }));
  }
  response.writeHead(200, { "content-type": "text/event-stream", ...(reply.closes && { connection: "close" }) });
  if (reply.fault === "garbage") return void response.end('\u0000<html>\n\nevent: message_start\ndata: {"broken\n\n');

  const { thinking, toolCalls = [], truncated = false } = reply;
  const text = reply.text ?? (reply.fault ? "and so on " : undefined);
  const input = Math.ceil(request.raw.length / 4);
  const usage = { input, output: Math.ceil((text?.length ?? 40) / 4), cacheRead: 0, cacheWrite: 0, ...reply.usage };
  const content = { serial, model: request.body.model, thinking, text, toolCalls, usage, truncated };
  const stream = streams[request.api](content);
  response.write(stream.head);
  for (const piece of text === undefined ? [] : reply.wordDelayMs ? text.split(/(?<= )/) : [text]) {
    response.write(stream.delta(piece));
    if (reply.wordDelayMs) await sleep(reply.wordDelayMs);
  }
  while (reply.fault === "endless" && !request.aborted) {
    response.write(stream.delta(text.repeat(20)));
    await sleep(5);
  }
  if (reply.fault === "cut") response.write("", () => response.destroy());
  else if (!reply.fault) response.end(stream.tail);
}
