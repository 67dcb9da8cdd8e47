import { type ChildProcess, spawn } from "node:child_process";
import { availableParallelism, constants, setPriority } from "node:os";
import { fileURLToPath } from "node:url";
import { createQueue } from "../../store/async.ts";
import type { Pieces } from "./model-scores.ts";

const WORKER = fileURLToPath(new URL("./worker.mjs", import.meta.url));
/** Long, because the process runs at low priority and a build may hold every core. */
const ANSWER_TIMEOUT_MS = 180_000;

export interface ModelPaths {
  /** The folder whose node_modules has node-llama-cpp. */
  runtime: string;
  weights: string;
}

/** The worker says `isReady` once, then answers each text with its pieces, joined by NUL. It exits after an error. */
type WorkerMessage = { isReady: true } | { error: string } | { pieces: string; probabilities: Float32Array };

/** One run of the model in a child process. Once that has ended, every call rejects with the reason. */
export class ModelProcess {
  private readonly child: ChildProcess;
  private readonly enqueue = createQueue();
  private readonly ready: Promise<WorkerMessage>;
  private waiting: { resolve(reply: WorkerMessage): void; reject(error: Error): void } | undefined;
  private failure: Error | undefined;

  constructor({ runtime, weights }: ModelPaths) {
    // llama.cpp's threads spin while they wait for each other, so a second one pays only with cores to spare.
    const threads = availableParallelism() >= 4 ? 2 : 1;
    // In pi's standalone build, execPath is pi itself.
    this.child = spawn(process.versions.bun ? "node" : process.execPath, [WORKER, runtime, weights, String(threads)], {
      cwd: runtime,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      serialization: "advanced",
      windowsHide: true,
    });
    this.child.on("error", (error) => this.end(error.message));
    this.child.on("close", (code, signal) => this.end(`its process ended (${signal ?? `exit code ${code}`})`));
    this.child.on("message", (reply: WorkerMessage) =>
      "error" in reply ? this.end(reply.error) : this.waiting?.resolve(reply),
    );
    this.ready = this.reply();
    this.ready.catch(() => undefined);
    try {
      if (this.child.pid) setPriority(this.child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
    } catch {
      // It has exited already, or we run at a lower priority still.
    }
  }

  /** The likeliest pieces after a text. Only what differs from the last text is evaluated. */
  score(text: string): Promise<Pieces> {
    return this.enqueue(async () => {
      await this.ready;
      if (this.failure) throw this.failure;
      this.child.send(text);
      const reply = await this.reply();
      if (!("pieces" in reply)) throw new Error("its process gave no scores");
      return { pieces: reply.pieces.split("\0"), probabilities: reply.probabilities };
    });
  }

  stop(): void {
    this.end("it was stopped");
  }

  private reply(): Promise<WorkerMessage> {
    const timer = setTimeout(() => this.end("it stopped answering"), ANSWER_TIMEOUT_MS).unref();
    return new Promise<WorkerMessage>((resolve, reject) => {
      this.waiting = { resolve, reject };
    }).finally(() => clearTimeout(timer));
  }

  private end(reason: string): void {
    this.failure ??= new Error(reason);
    this.waiting?.reject(this.failure);
    if (this.child.pid) this.child.kill("SIGKILL");
  }
}
