import { rm, writeFile } from "node:fs/promises";
import { EnvHttpProxyAgent, interceptors, Pool, request } from "undici";
import { messageOf } from "../../safety/text.ts";
import { codeOf } from "../../store/state-folder.ts";
import type { Hub } from "./hub.ts";
import { isIntact, type PinnedFile, sizeOf } from "./pins.ts";

const STALL_MS = 25_000;

interface Download {
  hub: Hub;
  /** The file's path below the hub's address. */
  name: string;
  path: string;
  pinned: PinnedFile;
  signal: AbortSignal;
  onProgress(bytes: number): void;
  stallMs?: number;
}

/** Fetches a file, carrying on from what an earlier try left at `path`. A file that fails its hash is deleted. */
export async function download(job: Download): Promise<void> {
  const { hub, name, path, pinned, signal, stallMs = STALL_MS } = job;
  const had = await sizeOf(path);
  if (had < pinned.bytes) {
    try {
      await fetchRest({ ...job, stallMs }, had);
    } catch (error) {
      signal.throwIfAborted();
      const isStall = /^UND_ERR_(?:HEADERS|BODY)_TIMEOUT$/.test(codeOf(error) ?? "");
      // The connection broke, but is getting somewhere.
      if (!isStall && (await sizeOf(path)) > had) return download(job);
      const reason = isStall ? `the server sent nothing for ${stallMs / 1000} s` : messageOf(error);
      throw new Error(`Cannot download ${hub.url}/${name}: ${reason}`);
    }
  }
  if (await isIntact(path, pinned, signal)) return;
  await rm(path, { force: true });
  if (had > 0) return download(job);
  throw new Error(`${hub.url}/${name} does not have the expected SHA-256, so the download was deleted`);
}

async function fetchRest({ hub, name, path, pinned, signal, onProgress, stallMs }: Download, from: number) {
  const agent = new EnvHttpProxyAgent({
    httpProxy: proxyIn("http_proxy"),
    httpsProxy: proxyIn("https_proxy"),
    // Many proxies open a tunnel to port 443 only.
    proxyTunnel: false,
    clientFactory: (url, options) => new Pool(url, { ...options, headersTimeout: stallMs }),
  });
  try {
    const { statusCode, headers, body } = await request(`${hub.url}/${name}`, {
      // A redirect to another host loses the login.
      dispatcher: agent.compose(
        interceptors.retry({ maxRetries: 4, errorCodes: [], throwOnError: false }),
        interceptors.redirect({ maxRedirections: 10 }),
      ),
      headers: { authorization: hub.authorization, range: from > 0 ? `bytes=${from}-` : undefined },
      headersTimeout: stallMs,
      bodyTimeout: stallMs,
      signal,
    });
    body.on("error", () => undefined);
    if (statusCode === 511 || (statusCode < 300 && /html/i.test(String(headers["content-type"]))))
      throw new Error("the answer was a web page, not the file. This network may want you to sign in, in a browser");
    if (statusCode >= 300)
      throw new Error(`the server answered ${statusCode}${statusCode === 401 ? ". Check HF_TOKEN" : ""}`);
    // A server may ignore the range and send the whole file.
    let done = statusCode === 206 ? from : 0;
    const counted = async function* (): AsyncGenerator<Buffer> {
      for await (const chunk of body) {
        yield chunk;
        done += chunk.length;
        if (done > pinned.bytes) break;
        onProgress(done);
      }
    };
    await writeFile(path, counted(), { flag: done > 0 ? "a" : "w" });
  } finally {
    await agent.destroy();
  }
}

/** As curl reads it: a bare host and port will do. */
function proxyIn(variable: string): string | undefined {
  const proxy = process.env[variable] || process.env[variable.toUpperCase()];
  return proxy && !proxy.includes("://") ? `http://${proxy}` : proxy;
}
