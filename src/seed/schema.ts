import * as z from "zod";
import type { CheckedText } from "../safety/checked.ts";
import { excerpt } from "../safety/secrets.ts";
import type { Forgotten } from "../store/forgotten.ts";
import { isObject } from "../store/ndjson.ts";
import { NOT_PROSE } from "../store/seed-files.ts";

/** The layout that pi-prompt-suggester 0.3 and 0.4 write too, so that either program reads the other's seed. */
export const SEED_VERSION = 3;
export const GENERATOR = "pi-suggester";
const MAX_KEY_FILES = 10;
export const MAX_DOCUMENTS = 200;
export const CATEGORIES = ["vision", "architecture", "principles_guidelines"] as const;

const MAX_ITEMS = 12;
const SUMMARY_CHARS = 1200;
const ITEM_CHARS = 300;

const sentenceSegmenter = new Intl.Segmenter("en", { granularity: "sentence" });

// What a model or a cloned file says is clipped and cleaned on the way in, never refused for its length.
const text = (max: number) => z.string().overwrite((value) => excerpt(value, max));
const list = <T extends z.ZodType>(item: T, max = MAX_ITEMS) =>
  z.preprocess((value) => (Array.isArray(value) ? value.slice(0, max) : value), z.array(item));
const path = z.string().max(1000);
const summary = (help: string) => text(SUMMARY_CHARS).describe(help);
const items = (help: string) => list(text(ITEM_CHARS)).describe(help);

const finding = z.object({ found: z.boolean(), rationale: text(ITEM_CHARS), files: list(path) });
const categoryFindings = z.object({ vision: finding, architecture: finding, principles_guidelines: finding });
const keyFile = z.object({
  path,
  whyImportant: text(ITEM_CHARS).default(""),
  category: z.enum([...CATEGORIES, "code_entrypoint", "other"]).catch("other"),
});

const storedKeyFile = keyFile.extend({
  hash: z.string().max(100),
  /** How many words the file was from its text at `sourceCommit`. */
  uncommittedWords: z.number().optional(),
});

/** What suggestion requests carry. The word limits add up to about 600 characters. */
export const briefSchema = z.object({
  brief: summary("At most 40 words: what the project is, and what is being worked on now."),
  howToTest: summary('At most 15 words: the exact commands that test and check a change. "" if not found.'),
  howToCommit: summary('At most 15 words: the rules for commit messages and branches. "" if not found.'),
  howToShip: summary('At most 15 words: how a change is merged, released or deployed. "" if not found.'),
});

/** The arguments of `submit_seed`. */
export const submissionSchema = z.object({
  ...briefSchema.partial().shape,
  projectIntentSummary: summary("What the project is, and who it is for."),
  objectivesSummary: summary("What it is trying to achieve."),
  constraintsSummary: summary("The limits that work on it must respect."),
  principlesGuidelinesSummary: summary("How its authors want work done: style, tests, commits."),
  implementationStatusSummary: summary("What works, and what is unfinished."),
  topObjectives: items("The most pressing goals, the first one foremost."),
  constraints: items("One hard rule each."),
  openQuestions: items("What the files leave undecided."),
  keyFiles: z.array(keyFile).max(MAX_KEY_FILES).describe("The files that best state the project's intent."),
  categoryFindings: categoryFindings.describe("Whether the repository documents each of these, and where."),
});

/** `seed.json`. Only the intent is required, so that a sparse seed from another program still serves. */
export const seedSchema = z.object({
  seedVersion: z.number(),
  generatedAt: text(40).default(""),
  sourceCommit: z
    .string()
    .regex(/^[\da-f]{7,64}$/)
    .optional()
    .catch(undefined),
  generatorVersion: text(40).default(""),
  model: text(100).optional(),
  ...briefSchema.partial().shape,
  projectIntentSummary: text(SUMMARY_CHARS),
  objectivesSummary: text(SUMMARY_CHARS).default(""),
  constraintsSummary: text(SUMMARY_CHARS).default(""),
  principlesGuidelinesSummary: text(SUMMARY_CHARS).default(""),
  implementationStatusSummary: text(SUMMARY_CHARS).default(""),
  topObjectives: list(text(ITEM_CHARS)).default([]),
  constraints: list(text(ITEM_CHARS)).default([]),
  openQuestions: list(text(ITEM_CHARS)).default([]),
  keyFiles: list(storedKeyFile, 4 * MAX_KEY_FILES).default([]),
  categoryFindings: categoryFindings.partial().default({}),
  /** The documents that existed, so that a new one is noticed. */
  documents: list(path, MAX_DOCUMENTS).optional(),
  lastReseedReason: text(100).optional(),
  lastChangedFiles: list(text(ITEM_CHARS)).default([]),
});

export type Submission = z.output<typeof submissionSchema>;
export type Seed = z.output<typeof seedSchema>;
export type KeyFile = z.output<typeof storedKeyFile>;
export type CheckedSeed = Seed & {
  [Field in keyof Submission as Submission[Field] extends string | undefined ? Field : never]: CheckedText;
};

/**
 * The seed, fit to store. The repository may still hold forgotten text, and a seed that repeated it would be dropped
 * and paid for again. So each sentence and item that holds any is left out.
 */
export function checkedSeed(seed: Seed, forgotten: Forgotten): CheckedSeed {
  const isAllowed = (value: unknown): boolean => typeof value !== "string" || !forgotten.isIn(value);
  const checked = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.filter(isAllowed).map(checked);
    if (isObject(value)) {
      const fields = Object.entries(value).map(([name, each]) => [name, NOT_PROSE.test(name) ? each : checked(each)]);
      return Object.fromEntries(fields);
    }
    if (typeof value !== "string") return value;
    const sentences = Array.from(sentenceSegmenter.segment(value), ({ segment }) => segment);
    return forgotten.clean(sentences.filter(isAllowed).join("").trim());
  };
  return checked(seed) as CheckedSeed;
}

/** The fields of a seed that a model submitted. */
export function submittedPart(seed: Seed): Record<string, unknown> {
  const fields = { ...seed, keyFiles: seed.keyFiles.map((file) => keyFile.parse(file)) };
  return Object.fromEntries(Object.entries(fields).filter(([key]) => key in submissionSchema.shape));
}

type Citations = { keyFiles: { path: string }[]; categoryFindings: Seed["categoryFindings"] };

export function citedFiles({ keyFiles, categoryFindings }: Citations): string[] {
  const found = Object.values(categoryFindings).flatMap((each) => each.files);
  return [...new Set([...keyFiles.map((file) => file.path), ...found])];
}

/** The seed or submission with only those citations that `paths` has, each once and by the path that it gives. */
export function citingOnly<T extends Citations>(citations: T, paths: Map<string, string>): T {
  const findings = Object.entries(citations.categoryFindings).map(([name, each]) => [
    name,
    { ...each, files: each.files.flatMap((file) => paths.get(file) ?? []) },
  ]);
  const keyFiles = new Map(citations.keyFiles.map((file) => [paths.get(file.path), file]));
  return {
    ...citations,
    keyFiles: [...keyFiles].flatMap(([path, file]) => (path ? { ...file, path } : [])),
    categoryFindings: Object.fromEntries(findings),
  };
}

/** A tool call's arguments, laid over `defaults`. Throws an error for the model to correct. */
export function parseArguments<Args>(schema: z.ZodType<Args>, args: object, defaults?: object): Args {
  // Some models send null for an argument that they mean to leave out.
  const given = Object.entries(args).filter(([, value]) => value !== null);
  const parsed = schema.safeParse({ ...defaults, ...Object.fromEntries(given) });
  if (!parsed.success) throw new Error(describeIssues(parsed.error));
  return parsed.data;
}

/** The first few errors, each with its field. */
export function describeIssues(error: z.ZodError): string {
  const issues = error.issues.slice(0, 6).map((issue) => [issue.path.join("."), issue.message].filter(Boolean));
  return issues.map((parts) => parts.join(": ")).join("; ");
}
