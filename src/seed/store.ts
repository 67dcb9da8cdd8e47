import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { type ParseError, parse } from "jsonc-parser";
import * as z from "zod";
import { type LastRun, NEVER_RAN } from "../../machines/reseed.ts";
import { upgradeSeed } from "../migrations/index.ts";
import { excerpt } from "../safety/secrets.ts";
import { messageOf } from "../safety/text.ts";
import { createQueue } from "../store/async.ts";
import { type JsonFile, jsonFile } from "../store/json-file.ts";
import { isNewer } from "../store/ndjson.ts";
import type { Project } from "../store/project.ts";
import { holdsForgotten, SEED_FILE } from "../store/seed-files.ts";
import { type CheckedSeed, describeIssues, GENERATOR, SEED_VERSION, type Seed, seedSchema } from "./schema.ts";

const MAX_BYTES = 256 * 1024;

const lastRunSchema = z.object({
  at: z.number().min(0),
  failures: z.int().min(0),
  error: z.string().overwrite((error) => excerpt(error, 200)),
});

/** A damaged file is replaced by the next run. Any other problem leaves the file alone, and stops seeding. */
export interface SeedProblem {
  isDamaged?: boolean;
  message: string;
}

/** The project's seed and the record of its last run, in memory and on disk. */
export class SeedStore {
  lastRun = NEVER_RAN;
  private readonly project: Project;
  private readonly signal: AbortSignal;
  /** It carries the cool-down and the back-off to other sessions and processes. */
  private readonly lastRunFile: JsonFile<LastRun>;
  /** `text` is the file as it was last read, so that an unchanged seed stays the same object. */
  private state: { text?: string | null; seed?: Seed; problem?: SeedProblem } = {};
  /** A slow read must not land after a later write. */
  private readonly enqueue = createQueue();

  constructor(project: Project, signal: AbortSignal) {
    this.project = project;
    this.signal = signal;
    this.lastRunFile = jsonFile(project.folder, "seed-last-run.json", lastRunSchema);
  }

  /** One that holds forgotten text counts as none from that moment, though its file may not have gone yet. */
  get seed(): Seed | undefined {
    const { seed } = this.state;
    const { forgotten } = this.project;
    return seed && forgotten.revision && holdsForgotten(JSON.stringify(seed), forgotten) ? undefined : seed;
  }

  get problem(): SeedProblem | undefined {
    return this.state.problem;
  }

  /** Adopts what is on disk. Never rejects. */
  refresh(): Promise<void> {
    const { folder } = this.project;
    return this.enqueue(async () => {
      const before = this.problem?.message;
      await this.load().catch((error: unknown) => {
        if (!this.signal.aborted) this.state = { seed: this.state.seed, problem: { message: messageOf(error) } };
      });
      if (this.problem && this.problem.message !== before) folder.report(this.problem.message);
      this.lastRun = (await this.lastRunFile.read().catch(() => undefined)) ?? NEVER_RAN;
    });
  }

  /** Only the lock's holder may call this. */
  saveLastRun(lastRun: LastRun): Promise<void> {
    return this.enqueue(async () => {
      await this.lastRunFile.write(lastRun);
      this.lastRun = lastRun;
    });
  }

  /** Never rejects: a seed that cannot be stored was paid for, and serves this session from memory. */
  async save(seed: CheckedSeed): Promise<void> {
    const { folder } = this.project;
    await this.refresh();
    await this.enqueue(async () => {
      try {
        if (this.problem?.isDamaged) await folder.setAside(SEED_FILE);
        else if (this.problem) throw new Error(this.problem.message);
        if (this.seed && this.seed.generatorVersion !== GENERATOR) await folder.keepOriginal(SEED_FILE);
        const text = `${JSON.stringify(seed, null, 2)}\n`;
        await folder.write(SEED_FILE, text);
        this.state = { text, seed };
      } catch (error) {
        folder.report(error);
        this.state.seed = seed;
      }
    });
  }

  private async load(): Promise<void> {
    const bytes = await this.project.folder.read(SEED_FILE, MAX_BYTES);
    const text = bytes ? legacyHookDecode(bytes) : null;
    if (text === this.state.text) return;
    const found = text === null ? {} : parseSeed(this.project.folder.path(SEED_FILE), text);
    this.state = (await upgradeSeed(found.seed, this.project, this.signal)) === "removed" ? {} : { text, ...found };
  }
}

function parseSeed(path: string, text: string): { seed?: Seed; problem?: SeedProblem } {
  // A comment or a trailing comma from an edit by hand must not cost a new run.
  const errors: ParseError[] = [];
  const json: unknown = parse(text, errors, { allowTrailingComma: true });
  if (isNewer(json, SEED_VERSION, "seedVersion")) {
    return { problem: { message: `${path} is from a newer release, and is left untouched` } };
  }
  const { data: seed, error } = seedSchema.safeParse(json);
  const cause = errors.length > 0 ? "it is not JSON" : error && describeIssues(error);
  if (!cause) return { seed };
  return { problem: { isDamaged: true, message: `${path} is damaged (${cause}); the next seeding sets it aside` } };
}
