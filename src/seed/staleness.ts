import { stat } from "node:fs/promises";
import { join } from "node:path";
import { NO_TRIGGER, type Reason, type Trigger } from "../../machines/reseed.ts";
import { excerpt } from "../safety/secrets.ts";
import { createPause, createQueue } from "../store/async.ts";
import { fileStamp, gitBytes, gitIndexPath } from "../store/git.ts";
import type { Project } from "../store/project.ts";
import { type Change, isMaterial } from "./changes.ts";
import { hashOf, readWhole, type Snapshot, snapshotOf } from "./contents.ts";
import { GUIDE, intentDocuments } from "./documents.ts";
import { admit, admitAll, Denial, locate, mayOpen, openRepository, type Repository } from "./repository.ts";
import { citedFiles, SEED_VERSION, type Seed } from "./schema.ts";
import type { SeedStore } from "./store.ts";

/** A document shorter than this is a placeholder, and becomes new once it says something. */
const MIN_DOCUMENT_BYTES = 20;
const MAX_NEW_DOCUMENTS = 10;
export const NO_SEED: Trigger = { reasons: ["no_seed"], files: [] };

export interface Staleness {
  trigger: Trigger;
  /** Trivial changes too: an update takes them in, because it moves every key file's baseline. */
  changes: Change[];
  /** The key files and new documents as they are now. */
  snapshots: Map<string, Snapshot>;
  documents: string[];
}

/**
 * Compares the project's documents with the store's seed, and opens no other file, even one that the seed names.
 * While neither they nor git's index have been touched, it only calls `stat`.
 */
export class StalenessCheck {
  private readonly project: Project;
  private readonly store: SeedStore;
  /** Checks run one at a time, so that their findings reach the chart in the order in which they were true. */
  private readonly enqueue = createQueue();
  private indexPath: string | undefined;
  private listing?: { stamp: string; repository: Repository; candidates: string[] };
  private last?: { seed: Seed | undefined; stamp: string; result: Staleness };
  /** What a seed from another program does not record, as we found it on first sight. */
  private learned?: { seed: Seed; documents: Set<string>; texts: Map<string, string> };

  constructor(project: Project, store: SeedStore) {
    this.project = project;
    this.store = store;
  }

  /** The last check's finding, if that was of the present seed. */
  get latest(): Trigger {
    return this.last && this.last.seed === this.store.seed ? this.last.result.trigger : NO_TRIGGER;
  }

  /** Reads the seed again first. `afresh` looks at everything, the ignore rules included. Rejects when git fails. */
  run(signal: AbortSignal, { afresh = false } = {}): Promise<Staleness> {
    return this.enqueue(async () => {
      signal.throwIfAborted();
      await this.store.refresh();
      if (afresh) this.listing = undefined;
      return this.check(signal);
    });
  }

  private async check(signal: AbortSignal): Promise<Staleness> {
    const { seed } = this.store;
    const { root } = this.project;
    const { repository, candidates } = await this.list(signal);
    const paths = [...candidates, ...(seed?.keyFiles.map((file) => file.path) ?? [])];
    const stamp = JSON.stringify(await Promise.all(paths.map((path) => stampOf(root, path))));
    if (this.last && this.last.seed === seed && this.last.stamp === stamp) return this.last.result;

    const files = (await admitAll(repository, candidates)).filter((file) => file.size >= MIN_DOCUMENT_BYTES);
    const documents = files.map((file) => file.path);
    const result = seed
      ? await this.compare(seed, repository, documents, signal)
      : { trigger: repository.files.size > 0 ? NO_SEED : NO_TRIGGER, changes: [], snapshots: new Map(), documents };
    signal.throwIfAborted();
    this.last = { seed, stamp, result };
    return result;
  }

  /** The tracked documents, listed again when git's index has changed. */
  private async list(signal: AbortSignal): Promise<{ repository: Repository; candidates: string[] }> {
    this.indexPath ??= await gitIndexPath(this.project.root, signal);
    const stamp = await fileStamp(this.indexPath);
    if (this.listing?.stamp === stamp) return this.listing;
    const repository = await openRepository(this.project, signal, { documentsOnly: true });
    const pause = createPause(signal);
    const files = new Set<string>();
    for (const path of repository.files) {
      if (mayOpen(repository, path)) files.add(path);
      await pause();
    }
    this.last = undefined;
    this.listing = { stamp, repository: { ...repository, files }, candidates: intentDocuments(files) };
    return this.listing;
  }

  private async compare(
    seed: Seed,
    repository: Repository,
    documents: string[],
    signal: AbortSignal,
  ): Promise<Staleness> {
    if (this.learned?.seed !== seed) {
      const known = seed.documents ?? (await documentsAtTheTime(repository.root, seed, documents, signal));
      // A seed from before briefs lists no guides, and is not paid for again on their account.
      const guides = seed.brief ? [] : documents.filter((path) => GUIDE.test(path));
      const all = new Set([...known, ...citedFiles(seed), ...guides]);
      this.learned = { seed, documents: all, texts: await this.store.basis() };
    }
    const { documents: known, texts } = this.learned;
    const snapshots = new Map<string, Snapshot>();
    const changes: Change[] = [];
    const material: Change[] = [];

    for (const { path, hash } of seed.keyFiles) {
      const now = await snapshotAt(repository, path, texts, signal);
      if (now === "refused") continue;
      if (now !== "missing") snapshots.set(path, now);
      if (now !== "missing" && now.hash === hash) {
        texts.set(hash, now.text);
        continue;
      }
      const change: Change = { path, kind: "deleted" };
      if (now !== "missing") {
        const before = texts.get(hash) ?? (await recoverText(repository.root, seed, { path, hash }, now, signal));
        Object.assign(change, { kind: "changed", before, after: now.text });
      }
      changes.push(change);
      if (isMaterial(change)) material.push(change);
    }

    for (const path of documents.filter((document) => !known.has(document)).slice(0, MAX_NEW_DOCUMENTS)) {
      const now = await snapshotAt(repository, path, texts, signal);
      if (typeof now === "string") continue;
      snapshots.set(path, now);
      const change: Change = { path, kind: "new", after: now.text };
      changes.push(change);
      material.push(change);
    }

    const reasons = new Set<Reason>(material.map(({ kind }) => (kind === "new" ? "new_document" : "key_file_changed")));
    if (seed.seedVersion < SEED_VERSION) reasons.add("new_format");
    const trigger = { reasons: [...reasons], files: material.map((change) => excerpt(change.path, 200)) };
    return { trigger, changes, snapshots, documents };
  }
}

async function stampOf(root: string, spelling: string): Promise<string> {
  try {
    return await fileStamp(join(root, locate(root, spelling)));
  } catch {
    return "";
  }
}

/** A cloned seed may name any path, so its key files are checked like the tools' paths. */
async function snapshotAt(
  repository: Repository,
  path: string,
  known: Map<string, string>,
  signal: AbortSignal,
): Promise<Snapshot | Denial["outcome"]> {
  try {
    return await snapshotOf(await readWhole(await admit(repository, path)), signal, known);
  } catch (error) {
    if (error instanceof Denial) return error.outcome;
    throw error;
  }
}

/** The text that a key file had, for a seed that came without its basis. */
async function recoverText(
  root: string,
  seed: Seed,
  { path, hash }: { path: string; hash: string },
  now: Snapshot,
  signal: AbortSignal,
): Promise<string | undefined> {
  const trimmed = now.text.trimEnd();
  if ([trimmed, `${trimmed}\n`, now.text.slice(0, -1)].some((text) => hashOf(text) === hash)) return now.text;
  const at = async (commit: string): Promise<Snapshot | undefined> => {
    const bytes = await gitBytes(root, ["cat-file", "blob", `${commit}:${locate(root, path)}`], signal);
    return bytes && snapshotOf(bytes, signal);
  };
  const committed = await at("HEAD");
  if (committed?.hash === hash) return committed.text;
  return seed.sourceCommit ? (await at(seed.sourceCommit))?.text : undefined;
}

/** For a seed that lists no documents. One counts as new only on proof: not in the seed's commit, and written later. */
async function documentsAtTheTime(
  root: string,
  seed: Seed,
  documents: string[],
  signal: AbortSignal,
): Promise<string[]> {
  if (!seed.sourceCommit || documents.length === 0) return documents;
  const tree = await gitBytes(root, ["ls-tree", "-rz", "--name-only", seed.sourceCommit, "--", ...documents], signal);
  if (!tree) return documents;
  const committed = new Set(tree.toString().split("\0"));
  const stats = await Promise.all(documents.map((path) => stat(join(root, path)).catch(() => undefined)));
  const isLater = (index: number): boolean => (stats[index]?.mtimeMs ?? 0) > Date.parse(seed.generatedAt);
  return documents.filter((path, index) => committed.has(path) || !isLater(index));
}
