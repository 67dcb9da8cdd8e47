import { lstat, readdir } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { lock } from "proper-lockfile";
import { codeOf, type StateFolder } from "../store/state-folder.ts";

const STALE_MS = 10_000;
const HEARTBEAT_MS = 2000;
const POLL_MS = 400;

type Release = () => Promise<void>;

/**
 * Waits until this process is the repository's only seeder. A holder that was killed or suspended loses the lock
 * after ten seconds; if it wakes, its `onLost` is called. The release never rejects.
 */
export async function lockSeed(
  folder: StateFolder,
  options: { signal: AbortSignal; deadline: number; onLost(): void },
): Promise<Release> {
  for (;;) {
    options.signal.throwIfAborted();
    await folder.prepare();
    // Two processes that find the same stale lock could each remove the other's new one. The gate admits one at a time.
    const leaveGate = await tryLock(folder.path("seed-gate"), () => {});
    const release = leaveGate && (await tryLock(folder.path("seed"), options.onLost).finally(leaveGate));
    if (release) return release;
    if (Date.now() > options.deadline) throw new Error(`another process keeps ${folder.path("seed.lock")}`);
    await sleep(POLL_MS * (0.5 + Math.random()), undefined, { signal: options.signal, ref: false });
  }
}

async function tryLock(path: string, onCompromised: () => void): Promise<Release | undefined> {
  await refusePlanted(`${path}.lock`);
  try {
    const release = await lock(path, { realpath: false, stale: STALE_MS, update: HEARTBEAT_MS, onCompromised });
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
