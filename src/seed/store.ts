import { isUtf8 } from "node:buffer";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { getNodeValue } from "jsonc-parser";
import * as z from "zod";
import { type LastRun, NEVER_RAN } from "../../machines/reseed.ts";
import { parse } from "../config/jsonc.ts";
import { excerpt, redact } from "../safety/secrets.ts";
import { messageOf } from "../safety/text.ts";
import { createQueue } from "../store/async.ts";
import { type Fields, isNewer, parseObject } from "../store/ndjson.ts";
import type { Project } from "../store/project.ts";
import { BASIS_FILE, dropSeed, MAX_BASIS_BYTES, SEED_FILE } from "../store/seed-files.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { withoutForgotten } from "./background.ts";
import type { Snapshot } from "./contents.ts";
import { describeIssues, GENERATOR, MAX_KEY_FILES, SEED_VERSION, type Seed, seedSchema } from "./schema.ts";
import { drewOnUntracked } from "./untracked.ts";

const BASIS_VERSION = 1;
/** Carries the cool-down and the back-off to other sessions and processes. */
const LAST_RUN_FILE = "seed-last-run.json";
const LAST_RUN_VERSION = 1;
const MAX_LAST_RUN_BYTES = 4096;
const MAX_SEED_BYTES = 256 * 1024;

const basisSchema = z.object({
  v: z.literal(BASIS_VERSION),
  files: z.array(z.object({ hash: z.string(), text: z.string().max(200_000) })),
});

const lastRunSchema = z.object({
  at: z.number().min(0),
  failures: z.int().min(0),
  error: z.string().overwrite((error) => excerpt(error, 200)),
});

/** A damaged file is replaced by the next run. A newer or unreadable one is left alone, and stops seeding. */
export interface SeedProblem {
  kind: "damaged" | "newer" | "unreadable";
  message: string;
}

/** The project's seed and the record of its last run, in memory and on disk. */
export class SeedStore {
  problem: SeedProblem | undefined;
  lastRun = NEVER_RAN;
  private readonly project: Project;
  private readonly folder: StateFolder;
  private readonly signal: AbortSignal;
  private loaded: Seed | undefined;
  /** The file as it was last read, so that an unchanged seed stays the same object. */
  private lastText: string | undefined;
  private texts: { seed: Seed; byHash: Map<string, string> } | undefined;
  /** A slow read must not land after a later write. */
  private readonly enqueue = createQueue();

  constructor(project: Project, signal: AbortSignal) {
    this.project = project;
    this.folder = project.folder;
    this.signal = signal;
  }

  /** One that holds forgotten text counts as none from that moment, though its file may not have gone yet. */
  get seed(): Seed | undefined {
    const { loaded } = this;
    const { forgotten } = this.project;
    if (!loaded || !forgotten.revision) return loaded;
    return isDeepStrictEqual(withoutForgotten(loaded, forgotten), loaded) ? loaded : undefined;
  }

  /** Adopts what is on disk. Never rejects. */
  refresh(): Promise<void> {
    return this.enqueue(async () => {
      const before = this.problem?.message;
      await this.load().catch((error: unknown) => {
        this.lastText = undefined;
        if (this.signal.aborted) return;
        this.problem = { kind: "unreadable", message: messageOf(error) };
      });
      if (this.problem && this.problem.message !== before) this.folder.report(this.problem.message);
      this.lastRun = lastRunSchema.safeParse(await this.readJson(LAST_RUN_FILE, MAX_LAST_RUN_BYTES)).data ?? NEVER_RAN;
    });
  }

  /** Only for the lock's holder. */
  saveLastRun(lastRun: LastRun): Promise<void> {
    return this.enqueue(async () => {
      await this.folder.write(LAST_RUN_FILE, `${JSON.stringify({ v: LAST_RUN_VERSION, ...lastRun })}\n`);
      this.lastRun = lastRun;
    });
  }

  /** Only for the lock's holder: another process could otherwise have just put a good seed there. */
  async setAsideIfDamaged(): Promise<void> {
    if (this.problem?.kind !== "damaged") return;
    await this.folder.setAside(SEED_FILE);
    await this.refresh();
  }

  /** Never rejects: a seed that cannot be stored was paid for, and serves this session from memory. */
  async save(given: Seed, snapshots: Snapshot[]): Promise<void> {
    const { forgotten } = this.project;
    await this.refresh();
    await this.enqueue(async () => {
      // The repository may still hold the text. A seed that repeated it would be dropped, and paid for again.
      const seed = withoutForgotten(given, forgotten);
      const basis = snapshots.filter(({ text }) => !forgotten.isIn(text));
      try {
        if (this.problem?.kind === "damaged") await this.folder.setAside(SEED_FILE);
        else if (this.problem) throw new Error(this.problem.message);
        if (this.seed && this.seed.generatorVersion !== GENERATOR) await this.folder.keepOriginal(SEED_FILE);
        const text = `${JSON.stringify(seed, null, 2)}\n`;
        await this.folder.write(SEED_FILE, text);
        this.lastText = text;
        this.problem = undefined;
        if (!isNewer(await this.readJson(BASIS_FILE, MAX_BASIS_BYTES), BASIS_VERSION)) {
          await this.folder.write(BASIS_FILE, JSON.stringify({ v: BASIS_VERSION, files: basis }));
        }
      } catch (error) {
        this.folder.report(error);
      }
      this.loaded = seed;
      this.texts = { seed, byHash: new Map(snapshots.map(({ hash, text }) => [hash, text])) };
    });
  }

  /** Empty when the basis is missing or unusable, which costs only the precision of one check. */
  async basis(): Promise<Map<string, string>> {
    if (this.texts && this.texts.seed === this.seed) return this.texts.byHash;
    const stored = await this.readJson(BASIS_FILE, MAX_BASIS_BYTES);
    const files = Array.isArray(stored?.files) ? stored.files.slice(0, MAX_KEY_FILES) : undefined;
    const texts = new Map<string, string>();
    for (const { hash, text } of basisSchema.safeParse({ ...stored, files }).data?.files ?? []) {
      // An earlier release masked fewer secrets.
      texts.set(hash, redact(text));
      await yieldToEventLoop();
    }
    return texts;
  }

  private readJson(name: string, maxBytes: number): Promise<Fields | undefined> {
    return this.folder.read(name, maxBytes).then(parseObject, () => undefined);
  }

  private async load(): Promise<void> {
    const size = (await this.folder.size(SEED_FILE)) ?? 0;
    const isHuge = size > MAX_SEED_BYTES;
    const bytes = isHuge ? undefined : await this.folder.read(SEED_FILE, MAX_SEED_BYTES);
    const text = isHuge ? `${size} bytes` : bytes && legacyHookDecode(bytes);
    if (text === this.lastText && this.problem?.kind !== "unreadable") return;
    this.lastText = text;
    const path = this.folder.path(SEED_FILE);
    const { seed, problem } = isHuge
      ? damaged(path, `it has ${size} bytes, over the limit of ${MAX_SEED_BYTES}`)
      : parseSeed(path, text);
    if (seed && (await drewOnUntracked(seed, this.project, this.signal))) {
      [this.loaded, this.problem, this.lastText] = [undefined, undefined, undefined];
      return dropSeed(this.folder);
    }
    const isMisencoded = seed && bytes && text?.includes("\ufffd") && !isUtf8(bytes);
    this.loaded = seed;
    this.problem = isMisencoded ? { kind: "unreadable", message: `${path} is not UTF-8; save it as UTF-8` } : problem;
  }
}

type Reading = { seed?: Seed; problem?: SeedProblem };

function parseSeed(path: string, text: string | undefined): Reading {
  if (text === undefined) return {};
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    if (text.includes("\0")) return damaged(path, "it is neither UTF-8 nor UTF-16 with a BOM");
    // A comment or a trailing comma from an edit by hand must not cost a new run.
    const { root, error } = parse(text);
    if (error || !root) return damaged(path, `it is not JSON${error ? `, at line ${error.line}: ${error.what}` : ""}`);
    json = getNodeValue(root);
  }
  if (isNewer(json, SEED_VERSION, "seedVersion")) {
    return { problem: { kind: "newer", message: `${path} is from a newer release, and is left untouched` } };
  }
  const parsed = seedSchema.safeParse(json);
  return parsed.success ? { seed: parsed.data } : damaged(path, describeIssues(parsed.error));
}

function damaged(path: string, cause: string): Reading {
  return { problem: { kind: "damaged", message: `${path} is damaged (${cause}); the next seeding sets it aside` } };
}
