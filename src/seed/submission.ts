import { submittedPart } from "./prompt.ts";
import { admit, type Repository, type TextFile } from "./repository.ts";
import { CATEGORIES, describeIssues, type Seed, type Submission, submissionSchema } from "./schema.ts";
import { type Snapshot, takeSnapshot } from "./snapshot.ts";

export interface Accepted {
  fields: Omit<Submission, "keyFiles"> & Pick<Seed, "keyFiles">;
  basis: Snapshot[];
}

/**
 * Checks the arguments of `submit_seed`, and adds the hashes. Fields left out are taken from `base`.
 * Rejects with an error for the model to correct.
 */
export async function acceptSubmission(
  args: object,
  context: { repository: Repository; seen: Map<string, Snapshot>; base: Seed | undefined },
): Promise<Accepted> {
  const parsed = submissionSchema.safeParse({ ...(context.base && submittedPart(context.base)), ...args });
  if (!parsed.success) throw new Error(describeIssues(parsed.error));
  const { keyFiles, categoryFindings, projectIntentSummary } = parsed.data;
  if (!projectIntentSummary) throw new Error("projectIntentSummary is empty");

  const cited = [...keyFiles.map((file) => file.path), ...CATEGORIES.flatMap((name) => categoryFindings[name].files)];
  const files = new Map<string, TextFile>();
  const faults: string[] = [];
  for (const path of new Set(cited)) {
    await admit(context.repository, path).then(
      (file) => files.set(path, file),
      (error: Error) => faults.push(`${path} (${error.message})`),
    );
  }
  if (faults.length > 0) throw new Error(`cite only files that you can read, not ${faults.join(", ")}`);

  for (const name of CATEGORIES) {
    categoryFindings[name].files = categoryFindings[name].files.flatMap((path) => files.get(path)?.path ?? []);
  }
  const accepted: Accepted = { fields: { ...parsed.data, keyFiles: [] }, basis: [] };
  for (const keyFile of keyFiles) {
    const file = files.get(keyFile.path);
    if (!file || accepted.fields.keyFiles.some(({ path }) => path === file.path)) continue;
    const snapshot = context.seen.get(file.path) ?? (await takeSnapshot(file));
    accepted.fields.keyFiles.push({ ...keyFile, path: file.path, hash: snapshot.hash });
    accepted.basis.push(snapshot);
  }
  return accepted;
}
