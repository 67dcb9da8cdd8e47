import { join } from "node:path";
import { redact } from "../../safety/secrets.ts";
import { admit, readBytes, trackedFiles } from "../../seed/repository.ts";
import { createPause, type Pause } from "../../store/async.ts";
import { fileStamp, gitIndexPath, gitLines, gitNames } from "../../store/git.ts";
import type { Project } from "../../store/project.ts";
import { RepositoryNames, type WeightedName } from "./repository-names.ts";

const MAX = { paths: 100_000, filesRead: 3000, bytesRead: 64_000, identifiers: 60_000, commits: 200, branches: 1000 };
const REFRESH_MS = 5 * 60_000;
/** The file changed last counts this many times as much as one that has not changed lately. */
const NEWEST = 30;

const SOURCE_FILE =
  /\.(?:[cm]?[jt]sx?|py|go|rs|java|kts?|scala|swift|rb|php|cs|[ch](?:pp|xx)?|cc|lua|exs?|zig|dart|sh|vue|svelte)$/;
const MODIFIERS = String.raw`(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final|async|unsafe|override|readonly|open|data|sealed|local|typedef) +){0,4}`;
const KEYWORD = String.raw`(?:function\*?|func(?: \([^)]{0,80}\))?|fn|fun|defp?|class|interface|type|enum|struct|trait|module|object|record|#define)`;
/** Each captures the name that a line defines. Indented variables are local, and left out. */
const DEFINITIONS = [
  new RegExp(String.raw`^\s*${MODIFIERS}${KEYWORD} +(\w+)`),
  new RegExp(String.raw`^${MODIFIERS}(?:const|let|var|val|static) +(\w+)`),
  /^([A-Z][A-Z\d]*_\w+) *[:=]/,
  // A method, or a function in the C family.
  /^\s*(?:[\w<>[\],*&:]+ +){0,5}\*?(\w+)\([^;]*\{$/,
];
/** A name of one plain word is left to the other sources, which know whether it is used in prose. */
const SEVERAL_WORDS = /^(?=.{5,80}$).*(?:[a-z\d][A-Z]|[A-Za-z\d]_[A-Za-z]|[A-Z]{2}[a-z])/;

/** The files that the names were read from, each with its stamp from just before. */
type Stamps = Map<string, string>;

/** Keeps `names` up to date with the repository, in the background. They are held in memory only. */
export class NamesLoader {
  readonly names = new RepositoryNames();
  private readonly project: Project;
  private readonly onLoaded: () => void;
  private readonly controller = new AbortController();
  private due = 0;
  private stamps: Stamps | undefined;
  private branches = "";

  constructor(project: Project, onLoaded: () => void = () => {}) {
    this.onLoaded = onLoaded;
    this.project = project;
  }

  /** Reads the repository, unless it did so lately or nothing has changed. When git fails, the names stay as they were. */
  async refresh(): Promise<void> {
    if (!this.project.isRepository || Date.now() < this.due) return;
    this.due = Number.POSITIVE_INFINITY;
    const { signal } = this.controller;
    const pause = createPause(signal);
    try {
      const branches = await branchNames(this.project.root, signal);
      if (!this.stamps || branches.join() !== this.branches || (await hasChanged(this.stamps, pause))) {
        const stamps: Stamps = new Map();
        const names = await readNames(this.project, stamps, signal, pause);
        for (const name of branches) names.push({ name, weight: 1 });
        for (const _step of this.names.replace(names)) await pause();
        [this.stamps, this.branches] = [stamps, branches.join()];
        if (!signal.aborted) this.onLoaded();
      }
    } catch {
      // The seeder and `doctor` report a git that fails.
    }
    this.due = Date.now() + REFRESH_MS;
  }

  stop(): void {
    this.controller.abort();
  }
}

async function hasChanged(stamps: Stamps, pause: Pause): Promise<boolean> {
  for (const [file, stamp] of stamps) {
    if ((await fileStamp(file)) !== stamp) return true;
    await pause();
  }
  return false;
}

async function readNames(project: Project, stamps: Stamps, signal: AbortSignal, pause: Pause): Promise<WeightedName[]> {
  const stamp = async (file: string): Promise<unknown> => stamps.set(file, await fileStamp(file));
  await stamp(await gitIndexPath(project.root, signal));
  const tracked = await trackedFiles(project, signal);
  if (tracked.length === 0) return [];
  const recent = await recentWeights(project.root, signal);
  const [changed, others]: [string[], string[]] = [[], []];
  for (const path of tracked) {
    (recent.has(path) ? changed : others).push(path);
    await pause();
  }
  const weightOf = (path: string): number => recent.get(path) ?? 1;
  const paths = changed
    .sort((a, b) => weightOf(b) - weightOf(a))
    .concat(others)
    .slice(0, MAX.paths);

  const names: WeightedName[] = [];
  // A name with a space in it reads as a sentence, so only the folders before it count.
  const add = (path: string, weight: number): void => {
    const space = path.search(/\s/);
    const name = space < 0 ? path : path.slice(0, path.lastIndexOf("/", space) + 1);
    if (name) names.push({ name, weight });
  };
  const folders = new Set<string>();
  const sources = new Set<string>();
  for (const path of paths) {
    const weight = weightOf(path);
    const parts = path.split("/");
    add(path, weight);
    if (parts.length > 1) add(path.slice(path.lastIndexOf("/") + 1), weight);
    if (parts.at(-1) === ".gitignore") await stamp(join(project.root, path));
    for (const folder of parts.slice(1, -1)) folders.add(folder);
    if (sources.size < MAX.filesRead && SOURCE_FILE.test(path)) sources.add(path);
    await pause();
  }
  for (const folder of folders) add(folder, 1);

  const limit = names.length + MAX.identifiers;
  for (const path of sources) {
    if (names.length >= limit) break;
    await stamp(join(project.root, path));
    const bytes = await admit({ root: project.root, files: sources }, path)
      .then((file) => readBytes(file, MAX.bytesRead))
      .catch(() => undefined);
    for (const line of bytes?.toString().split("\n") ?? []) {
      const name = definedBy(line);
      // A copy, because a slice would keep the whole file in memory.
      if (name) names.push({ name: Buffer.from(name).toString(), weight: weightOf(path) });
      await pause();
    }
  }
  return names;
}

/** The newest branches. A remote one is there with and without its remote's name. */
async function branchNames(root: string, signal: AbortSignal): Promise<string[]> {
  const list = ["for-each-ref", `--count=${MAX.branches}`, "--sort=-committerdate", "--format=%(refname)"];
  const refs = (await gitLines(root, [...list, "refs/heads", "refs/remotes"], signal)) ?? [];
  const names = refs.flatMap((ref) => [
    ref.replace(/^refs\/\w+\//, ""),
    ref.replace(/^refs\/(?:heads|remotes\/[^/]+)\//, ""),
  ]);
  return [...new Set(names)].sort();
}

function definedBy(line: string): string | undefined {
  if (line.length > 200) return undefined;
  for (const pattern of DEFINITIONS) {
    const name = pattern.exec(line.trimEnd())?.[1];
    if (name && SEVERAL_WORDS.test(name) && redact(line).includes(name)) return name;
  }
  return undefined;
}

/** By path, for the files of the latest commits. It compares trees only, so no filter or diff driver runs. */
async function recentWeights(root: string, signal: AbortSignal): Promise<Map<string, number>> {
  const weights = new Map<string, number>();
  const log = ["log", `-${MAX.commits}`, "-z", "--name-only", "--format=", "--no-renames", "--no-show-signature"];
  // It fails where there is no commit yet.
  for (const path of await gitNames(root, log, signal).catch(() => [])) {
    if (weights.size > MAX.filesRead) break;
    if (!weights.has(path)) weights.set(path, 1 + NEWEST / (1 + weights.size / 20));
  }
  return weights;
}
