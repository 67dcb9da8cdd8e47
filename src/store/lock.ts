import { lstat, readdir } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, type StateFolder } from "./state-folder.ts";

const HEARTBEAT_MS = 2000;
const POLL_MS = { least: 10, most: 400 };

interface LockOptions {
  /** The message for when another process keeps the lock throughout. */
  busy: string;
  /** A process that was killed or suspended loses the lock after this long. */
  staleMs?: number;
  /** Longer than `staleMs`, so that the lock of a killed process is taken over. */
  waitMs?: number;
  signal?: AbortSignal;
  /** For a process that finds its lock gone. Must not throw, since it is called from a timer. */
  onLost?(error: Error): void;
}

/** Never rejects. */
type Release = () => Promise<void>;

/** Waits for `<name>.lock`, which one process has at a time. */
export async function lock(folder: StateFolder, name: string, options: LockOptions): Promise<Release> {
  const { busy, staleMs = 5000, waitMs = 7000, signal, onLost } = options;
  const deadline = Date.now() + waitMs;
  for (let tries = 0; ; tries++) {
    signal?.throwIfAborted();
    await folder.prepare();
    // Two processes that find the same stale lock could each remove the other's new one. The gate admits one at a time.
    const leaveGate = await tryLock(folder.path(`${name}-gate`), staleMs);
    const release = leaveGate && (await tryLock(folder.path(name), staleMs, onLost).finally(leaveGate));
    if (release) return release;
    if (Date.now() > deadline) throw new Error(busy);
    await sleep(Math.min(POLL_MS.least + tries, POLL_MS.most) * (0.5 + Math.random()), undefined, { signal });
  }
}

async function tryLock(path: string, stale: number, onCompromised = (_: Error) => {}): Promise<Release | undefined> {
  // Loaded here, because most sessions never take a lock.
  const lockfile = await import("proper-lockfile");
  await refusePlanted(`${path}.lock`);
  try {
    const release = await lockfile.lock(path, { realpath: false, stale, update: HEARTBEAT_MS, onCompromised });
    return () => release().catch(() => {});
  } catch (error) {
    if (codeOf(error) === "ELOCKED") return undefined;
    throw error;
  }
}

/** A lock is an empty folder. Anything else of that name, which a clone may bring, would never be given up. */
async function refusePlanted(path: string): Promise<void> {
  const stats = await lstat(path).catch(() => undefined);
  if (stats?.isSymbolicLink()) throw new Error(`${path} is a symbolic link, which is not followed`);
  if (stats && (!stats.isDirectory() || (await readdir(path).catch(() => [])).length > 0)) {
    throw new Error(`${path} is not a lock of ours; remove it`);
  }
}
