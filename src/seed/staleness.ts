import { NO_TRIGGER, type Reason, type Trigger } from "../../machines/reseed.ts";
import { excerpt } from "../safety/secrets.ts";
import { createQueue } from "../store/async.ts";
import { fileStamp, gitIndexPath } from "../store/git.ts";
import type { Project } from "../store/project.ts";
import { type Change, fileHashOf, isMaterial, textAt } from "./changes.ts";
import { filesWhere, GUIDE, intentDocuments, isProjectDocument } from "./documents.ts";
import { admit, admitAll, Denial, locate, openRepository, type Repository, readBytes } from "./repository.ts";
import { citedFiles, SEED_VERSION, type Seed } from "./schema.ts";
import type { SeedStore } from "./store.ts";

/** A document shorter than this is a placeholder, and becomes new once it says something. */
const MIN_DOCUMENT_BYTES = 20;
const MAX_NEW_DOCUMENTS = 10;
export const NO_SEED: Trigger = { reasons: ["no_seed"], files: [] };

export interface Staleness {
  trigger: Trigger;
  /** Trivial changes are here too: after an update, every key file is measured from its new text. */
  changes: Change[];
  documents: string[];
}

/** Compares the project's documents with the store's seed, and opens no other file, even one that the seed names. */
export class StalenessCheck {
  private readonly project: Project;
  private readonly store: SeedStore;
  /** Checks run one at a time, so that their findings reach the chart in the order in which they were true. */
  private readonly enqueue = createQueue();
  private listing?: { indexPath: string; stamp: string; repository: Repository };
  private last?: { seed: Seed | undefined; trigger: Trigger };

  constructor(project: Project, store: SeedStore) {
    this.project = project;
    this.store = store;
  }

  /** The last check's finding, if that was of the present seed. */
  get latest(): Trigger {
    return this.last && this.last.seed === this.store.seed ? this.last.trigger : NO_TRIGGER;
  }

  /** Reads the seed again first. `afresh` also reads the ignore rules again. Rejects when git fails. */
  run(signal: AbortSignal, { afresh = false } = {}): Promise<Staleness> {
    return this.enqueue(async () => {
      signal.throwIfAborted();
      await this.store.refresh();
      const { seed } = this.store;
      const found = await compare(seed, await this.documents(signal, afresh), signal);
      signal.throwIfAborted();
      this.last = { seed, trigger: found.trigger };
      return found;
    });
  }

  /** The tracked documents. A large repository is slow to list, so that waits until git's index has changed. */
  private async documents(signal: AbortSignal, afresh: boolean): Promise<Repository> {
    const indexPath = this.listing?.indexPath ?? (await gitIndexPath(this.project.root, signal));
    const stamp = await fileStamp(indexPath);
    if (afresh || this.listing?.stamp !== stamp) {
      const all = await openRepository(this.project, signal, { documentsOnly: true });
      const files = new Set(await filesWhere(all.files, isProjectDocument));
      this.listing = { indexPath, stamp, repository: { ...all, files } };
    }
    return this.listing.repository;
  }
}

async function compare(seed: Seed | undefined, repository: Repository, signal: AbortSignal): Promise<Staleness> {
  const { root, files } = repository;
  const found = (await admitAll(repository, await intentDocuments(files))).filter(
    ({ size }) => size >= MIN_DOCUMENT_BYTES,
  );
  const documents = found.map(({ path }) => path);
  if (!seed) return { trigger: files.size > 0 ? NO_SEED : NO_TRIGGER, changes: [], documents };

  const changes: Change[] = [];
  const material: Change[] = [];
  for (const keyFile of seed.keyFiles) {
    const { path, hash } = keyFile;
    // A cloned seed may name any path, so its key files are checked like the tools' paths.
    const after = await admit(repository, path)
      .then(readBytes)
      .catch((error: Denial) => error);
    if (after instanceof Denial && after.outcome === "missing") material.push({ path, kind: "deleted" });
    if (after instanceof Error || fileHashOf(after) === hash) continue;
    const before = await textAt(root, seed.sourceCommit, locate(root, path), signal);
    (isMaterial(keyFile, before, after) ? material : changes).push({ path, kind: "changed", before, after, hash });
  }

  // A seed that lists no documents, or no guides because it predates briefs, is not paid for again on their account.
  const known = new Set([...(seed.documents ?? documents), ...citedFiles(seed)]);
  const added = found.filter(({ path }) => !known.has(path) && (seed.brief || !GUIDE.test(path)));
  for (const file of added.slice(0, MAX_NEW_DOCUMENTS)) {
    material.push({ path: file.path, kind: "new", after: await readBytes(file) });
  }

  const reasons = new Set<Reason>(material.map(({ kind }) => (kind === "new" ? "new_document" : "key_file_changed")));
  if (seed.seedVersion < SEED_VERSION) reasons.add("new_format");
  const trigger = { reasons: [...reasons], files: material.map(({ path }) => excerpt(path, 200)) };
  return { trigger, changes: [...material, ...changes], documents };
}
