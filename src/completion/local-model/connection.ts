import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { lstat, mkdir } from "node:fs/promises";
import { connect, type Socket } from "node:net";
import { availableParallelism, homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../safety/text.ts";
import { createQueue } from "../../store/async.ts";
import { startInBackground } from "../../store/child.ts";
import { packageFile, releaseVersion } from "../../store/package.ts";
import type { Pieces } from "./model-scores.ts";

export const SERVER = packageFile("src/completion/local-model/server.mjs");
/** Long, because the process runs at low priority and a build may hold every core. */
const ANSWER_TIMEOUT_MS = 180_000;
/** Long enough for `/new` or a restart of pi to find the model loaded. */
const LINGER_MS = 15_000;
const CONNECT_POLL_MS = 50;
/** A socket's path has at most 103 bytes on macOS, and ours adds up to 46 to the temporary folder's. */
const MAX_TMPDIR_BYTES = 57;

export interface ModelPaths {
  /** The folder whose node_modules has node-llama-cpp. */
  runtime: string;
  weights: string;
}

/** A request is a line with a JSON string. The reply has the pieces, joined by NUL, and 32-bit floats in base64. */
type Reply = { error: string } | { pieces: string; probabilities: string };

/** The server has gone without giving a reason. */
export class LostConnection extends Error {}

/** One window's use of the model's server, which it starts if none runs. Once that has ended, every call rejects. */
export class ModelConnection {
  private readonly enqueue = createQueue();
  private readonly lifetime = new AbortController();
  private readonly opening: Promise<{ socket: Socket; lines: AsyncIterator<string> }>;

  /** Unless it `isShared`, it gets a server of its own, which ends with it. */
  constructor(paths: ModelPaths, { isShared = false } = {}) {
    this.opening = this.open(paths, isShared);
    this.opening.catch(() => undefined);
  }

  /** The likeliest pieces after a text. Only what differs from the last text is evaluated. */
  score(text: string): Promise<Pieces> {
    return this.enqueue(async () => {
      const { signal } = this.lifetime;
      const timer = setTimeout(() => this.lifetime.abort(new Error("it stopped answering")), ANSWER_TIMEOUT_MS);
      try {
        const { socket, lines } = await this.opening;
        socket.write(`${JSON.stringify(text)}\n`);
        const { done, value } = await lines.next().catch(() => ({ done: true, value: "" }));
        if (done) throw new LostConnection("its process ended");
        const reply: Reply = JSON.parse(value);
        if ("error" in reply) throw new Error(reply.error);
        const { buffer } = new Uint8Array(Buffer.from(reply.probabilities, "base64"));
        return { pieces: reply.pieces.split("\0"), probabilities: new Float32Array(buffer) };
      } catch (error) {
        this.lifetime.abort(error);
        throw signal.reason;
      } finally {
        clearTimeout(timer);
      }
    });
  }

  stop(): void {
    this.lifetime.abort(new Error("it was stopped"));
  }

  private async open(paths: ModelPaths, isShared: boolean): ModelConnection["opening"] {
    const { signal } = this.lifetime;
    const address = await addressFor(paths, isShared);
    for (let isStarted = false; ; isStarted = true) {
      signal.throwIfAborted();
      const socket = connect(address);
      if (await once(socket, "connect").catch(() => false)) {
        const reader = createInterface({ input: socket });
        socket.on("error", () => undefined).on("close", () => reader.close());
        if (signal.aborted) socket.destroy();
        signal.addEventListener("abort", () => socket.destroy());
        return { socket, lines: reader[Symbol.asyncIterator]() };
      }
      if (!isStarted) await this.startServer({ ...paths, address, lingerMs: isShared ? LINGER_MS : 0 });
      await sleep(CONNECT_POLL_MS);
    }
  }

  /** Of two that start at once, one finds the other listening and leaves. */
  private async startServer(options: ModelPaths & { address: string; lingerMs: number }): Promise<void> {
    // llama.cpp's threads spin while they wait for each other, so a second one pays only with cores to spare.
    const threads = availableParallelism() >= 4 ? 2 : 1;
    // A small young generation saves 40 MB.
    const args = ["--max-semi-space-size=1", SERVER, JSON.stringify({ ...options, threads })];
    // pi's options for Node could open a debugger's port.
    const env = { ...process.env, NODE_OPTIONS: undefined };
    const child = await startInBackground(args, homedir(), env).catch((error: unknown) => {
      throw new Error(`cannot start Node: ${messageOf(error)}`);
    });
    const lost = (code: number): Error => new LostConnection(`its process ended (exit code ${code})`);
    child.on("exit", (code) => code && this.lifetime.abort(lost(code)));
  }
}

/** Not in the user's folder, whose path may be too long for a socket, or be shared between machines. */
async function addressFor({ runtime, weights }: ModelPaths, isShared: boolean): Promise<string> {
  // Any user could claim a pipe whose name is known beforehand, so on Windows each window has its own.
  if (process.platform === "win32") return `\\\\.\\pipe\\pi-suggester-${randomUUID()}`;
  const temporary = resolve(tmpdir());
  const folder = join(
    Buffer.byteLength(temporary) > MAX_TMPDIR_BYTES ? "/tmp" : temporary,
    `pi-suggester-${process.getuid?.()}`,
  );
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const stats = await lstat(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077)
    throw new Error(`${folder} is not a folder that only you can open`);
  const name = isShared ? JSON.stringify([releaseVersion(), runtime, weights]) : randomUUID();
  return join(folder, `${createHash("sha256").update(name).digest("hex").slice(0, 16)}.sock`);
}
