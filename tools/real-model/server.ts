import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { until } from "../../test/support/wait.ts";

export const CONTEXT_TOKENS = 8192;

/** One request, with llama.cpp's own counts. */
export interface Served {
  side: boolean;
  withTools: boolean;
  body: string;
  prompt: string;
  reply: string;
  cached: number;
  evaluated: number;
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/** A one-slot llama.cpp server behind a tap that passes every byte on unchanged. */
export async function startServer(program: string, model: string, cacheRamMiB: number) {
  const spare = createServer();
  const port = await listen(spare);
  await new Promise((resolve) => spare.close(resolve));
  const options = {
    "--model": model,
    "--host": "127.0.0.1",
    "--port": port,
    "--parallel": 1,
    "--threads": 1,
    "--ctx-size": CONTEXT_TOKENS,
    "--cache-ram": cacheRamMiB,
    "--seed": 1,
  };
  const child = spawn(program, Object.entries(options).flat().map(String), { stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (data) => {
    log += data;
  });
  await once(child, "spawn");
  const closed = once(child, "close");
  await until(async () => {
    if (child.exitCode !== null) throw new Error(`llama-server did not start:\n${log.slice(-1000)}`);
    return (await fetch(`http://127.0.0.1:${port}/health`).catch(() => undefined))?.ok;
  });

  const served: Served[] = [];
  const tap = createServer((incoming, outgoing) => {
    const [sent, received] = [[], []];
    const { method, url: path, headers } = incoming;
    const upstream = request({ host: "127.0.0.1", port, method, path, headers }, (response) => {
      response.on("data", (chunk) => received.push(chunk));
      // pi may hang up as soon as it has read the last event.
      response.on("close", () => served.push(...record(`${Buffer.concat(sent)}`, `${Buffer.concat(received)}`)));
      response.pipe(outgoing.writeHead(response.statusCode, response.headers));
    });
    upstream.on("error", () => outgoing.destroy());
    outgoing.on("close", () => outgoing.writableEnded || upstream.destroy());
    incoming.on("data", (chunk) => sent.push(chunk)).pipe(upstream);
  });

  return {
    url: `http://127.0.0.1:${await listen(tap)}`,
    served,
    async stop() {
      tap.close();
      tap.closeAllConnections();
      child.kill();
      await closed;
    },
  };
}

function record(sent: string, received: string): Served[] {
  const chunks = received
    .split("\n")
    .slice(0, -1)
    .flatMap((line) => (line.startsWith("data: {") ? JSON.parse(line.slice(6)) : []));
  const timings = chunks.findLast((chunk) => chunk.timings)?.timings;
  if (!timings) return [];
  const { messages, tools } = JSON.parse(sent);
  const { content } = messages.at(-1);
  const prompt = typeof content === "string" ? content : content.map((part) => part.text).join("");
  return [
    {
      side: prompt.includes("[next-prompt request]"),
      withTools: tools?.length > 0,
      body: sent,
      prompt,
      reply: chunks.map((chunk) => chunk.choices[0]?.delta.content ?? "").join(""),
      cached: timings.cache_n,
      evaluated: timings.prompt_n,
    },
  ];
}
