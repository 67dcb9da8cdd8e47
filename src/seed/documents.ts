import { anyOf } from "../safety/text.ts";
import { createPause } from "../store/async.ts";
import { MAX_DOCUMENTS } from "./schema.ts";

export const PROSE = /\.(?:md|mdx|markdown|txt|rst|adoc|org)$/i;
/** A file that is not hidden, at the root or anywhere in one of the root's documentation folders. */
const DOCUMENT_PLACE =
  /^(?:(?:docs?|documentation|design|architecture|specs?|plans?|guides?|rfcs?|adrs?|\.github)\/(?:[^./][^/]*\/)*)?[^./][^/]*$/i;
const BARE_DOCUMENT = /^(?:readme|contributing|changelog|changes|install|hacking|roadmap|todo|\.cursorrules)$/i;
const TOPIC = /(?:^|[/._ -])(?:vision|architecture|design|roadmap|goals|principles|prd)(?:[._ -][^/]*)$/i;
const TOPIC_FOLDER = /(?:^|\/)(?:vision|architecture)\/[^/]+$/i;
const ROOT_README = /^readme(?:\.[a-z]+)?$/i;
export const GUIDE =
  /(?:^|\/)(?:(?:agents?|claude|gemini|contributing|copilot-instructions)\.(?:md|rst|txt)|\.cursorrules)$/i;
/** Files that show how the project is tested and shipped. */
const WORKFLOW = anyOf(
  /^(?:releas(?:e|ing)\.md|\.cursor\/rules\/[^/]+\.mdc?)$/i,
  /^(?:\.(?:github|gitea|forgejo)\/workflows|\.circleci|\.buildkite|\.woodpecker)\/[^/]+\.ya?ml$/i,
  /^(?:(?:\.gitlab-ci|\.travis|\.woodpecker|\.drone|azure-pipelines|bitbucket-pipelines)\.ya?ml|jenkinsfile)$/i,
);
/** What a package manager or a build tool reads, by its name. */
const MANIFEST = anyOf(
  /^(?:(?:package|composer|vcpkg)\.json|deno\.jsonc?|(?:cargo|pyproject|project)\.toml|go\.(?:mod|work))$/i,
  /^(?:setup\.(?:py|cfg)|tox\.ini|requirements(?:-\w+)?\.txt|pipfile|gemfile|mix\.exs|package\.swift|deps\.edn)$/i,
  /^(?:(?:gnu)?makefile|justfile|rakefile|(?:taskfile|pubspec|pnpm-workspace)\.ya?ml|cmakelists\.txt|meson\.build)$/i,
  /^(?:pom\.xml|build\.(?:gradle(?:\.kts)?|sbt|zig)|[^.].*\.(?:gemspec|cabal|[cf]sproj))$/i,
);
const MAX_WORKFLOW_FILES = 15;

/** All that the seeder reads unasked: prose at the root or in a documentation folder, manifests and CI files. */
export function isProjectDocument(path: string): boolean {
  if (BARE_DOCUMENT.test(path) || WORKFLOW.test(path)) return true;
  if (PROSE.test(path) && DOCUMENT_PLACE.test(path)) return true;
  return !isHidden(path) && MANIFEST.test(path.slice(path.lastIndexOf("/") + 1));
}

export function isHidden(path: string): boolean {
  return path.startsWith(".") || path.includes("/.");
}

/** Those of the project's documents that are on vision, architecture or how to contribute. */
export async function intentDocuments(documents: Set<string>): Promise<string[]> {
  const statesIntent = (path: string): boolean =>
    ROOT_README.test(path) || GUIDE.test(path) || (PROSE.test(path) && (TOPIC.test(path) || TOPIC_FOLDER.test(path)));
  return (await rootFirst(await filesWhere(documents, statesIntent))).slice(0, MAX_DOCUMENTS);
}

/** The guides among the documents, then the manifests and CI that show how the project is tested and shipped. */
export async function workflowFiles(documents: string[], files: Set<string>): Promise<string[]> {
  const found = await filesWhere(files, (path) => WORKFLOW.test(path) || (!path.includes("/") && MANIFEST.test(path)));
  // A repository may have dozens of workflows.
  return (await rootFirst([...documents.filter((path) => GUIDE.test(path)), ...found])).slice(0, MAX_WORKFLOW_FILES);
}

/** Filters paths with pauses, because a repository may have a million. */
export async function filesWhere(paths: Iterable<string>, isWanted: (path: string) => boolean): Promise<string[]> {
  const pause = createPause();
  const found: string[] = [];
  for (const path of paths) {
    if (isWanted(path)) found.push(path);
    await pause();
  }
  return found;
}

/** Orders paths by their depth, with pauses. */
export async function rootFirst(paths: string[]): Promise<string[]> {
  const pause = createPause();
  const byDepth: string[][] = [];
  for (const path of paths) {
    const depth = path.split("/").length;
    byDepth[depth] ??= [];
    byDepth[depth].push(path);
    await pause();
  }
  return byDepth.flat();
}
