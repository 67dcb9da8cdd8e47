import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { isAbsolute, resolve, sep } from "node:path";
import { isShellLine } from "../conversation/commands.ts";
import { commandsIn, lineOf } from "../conversation/shell-words.ts";
import { expandHome, inside } from "../store/paths.ts";

const PROMPT_WORD = /["'](?:[~.]*\/|[A-Za-z]:\\)[^"'\n]*["']|(?:\\ |[^\s`，。、])+/g;
const PUNCTUATION = /^[(["'“]+|(?:['’]s)?[)\]"'”.,;:!?]*$/g;
/** What follows a file's name to point into it: a line, a test or a heading. */
const PLACE = /(?::\d[\d:-]*|::\S+|#[\w-]+)$/;
/** Globs, variables, URLs, other machines, images with a tag, ranges of commits and options are not ours to look up. */
const NO_PLAIN_PATH = /[*?{}[\]$`<>|^=@\\]|(?<!^[A-Za-z]):|\w\.\.|\.\.\.|^\/\/|^-|^~[^/]|^[+\d]*$/;
const ROOTED = /^(?:[A-Za-z]:)?\/[^/]+(?=\/)/;
const ANCHORED = /^(?:~|\.\.?)\//;
/** The first part of `github.com/a/b.git` or `Node.js/Deno`. */
const DOTTED_START = /^[^./]+\.[^/]+\//;
const EXTENSION =
  /\.(?:[cm]?[jt]sx?|jsonl?|jsonc|ya?ml|toml|ini|conf|lock|env|mdx?|rst|txt|log|csv|tsv|xml|html|s?css|vue|svelte|sql|sh|py|ipynb|go|rs|rb|java|kt|swift|cs|[ch](?:pp)?|php|exs?|lua|tf|patch|diff|pdf|png|jpe?g|gif|webp|svg|zip|tar|t?gz)$/;
/** Any other bare name may be code, such as `console.log`, or a library. */
const DOCUMENT = /\.(?:mdx?|rst|txt|pdf|png|jpe?g)$/;
const TEMPORARY = /^(?:\/private)?\/(?:tmp|var\/tmp|var\/folders)\/.|\/AppData\/Local\/Temp\/./i;

/** Each argument of these programs is a path, whatever it looks like. */
const TAKES_PATHS = /^(?:cat|bat|less|more|head|tail|wc|ls|cd|cp|mv|diff|du|source|git (?:add|mv|blame)) /;
/** An argument of these may look like a path, and be a package, a pattern, a branch or an image. */
const TAKES_NAMES =
  /^(?:npm|npx|pnpm|yarn|bun|[ef]?grep|rg|find|fd|gh|docker|podman|git (?:checkout|switch|branch|push|pull|fetch|merge|rebase|log|reset|worktree|grep)) /;
/** The arguments of these are only text, or are on another machine. */
const TAKES_TEXT = /^(?:echo|printf|ssh|(?:docker|podman|kubectl)(?: compose)? (?:exec|run)) /;
const MAKES_ALL = /^(?:touch|mkdir|tee) /;
const MAKES_LAST = /^(?:cp|mv|ln|rsync|git (?:mv|clone)) /;
const BEFORE_OUTPUT = /^(?:[\d&]?>+&?|-o|--out[\w-]*)$/;

/** Finds the paths in a text that are of no use any more. It remembers nothing, and looks up only what reads as a path. */
export class GonePaths {
  private readonly cwd: string;
  private readonly pathsNamed: (name: string) => string[];

  /** `pathsNamed` tells where else in the project a file of that name has been seen. */
  constructor(cwd: string, pathsNamed: (name: string) => string[]) {
    this.cwd = cwd;
    this.pathsNamed = pathsNamed;
  }

  /** Whether a `!` line or a prompt, from the word that holds offset `from` on, names a missing or temporary path. */
  namesGonePath(text: string, from: number): boolean {
    return isShellLine(text) ? this.isInLine(text, from) : this.isInPrompt(text, from);
  }

  /** Whether a prompt, from that word on, names a temporary path. */
  namesTemporaryPath(prompt: string, from: number): boolean {
    return pathsInPrompt(prompt, from).some(({ path }) => this.isTemporary(path));
  }

  /** A bare name in a prompt may mean a file in any folder, unless it is an `@` mention. */
  private isInPrompt(prompt: string, from: number): boolean {
    return pathsInPrompt(prompt, from).some(({ path, hasAt }) => {
      const isGone = (each: string): boolean => this.isGone(each, this.cwd);
      if (!hasAt && isFileName(path)) {
        const known = isGone(path) ? this.pathsNamed(path) : [path];
        return known.length > 0 ? !known.some((each) => existsSync(resolve(this.cwd, each))) : DOCUMENT.test(path);
      }
      return (isClearPath(path) || (hasAt ? EXTENSION.test(path) : isBelowFolder(path, this.cwd))) && isGone(path);
    });
  }

  private isInLine(line: string, from: number): boolean {
    let folder = this.cwd;
    /** What the line itself writes need not exist yet. */
    const made: string[] = [];
    for (const command of commandsIn(line)) {
      const { words } = command;
      const typed = lineOf(command);
      for (const [at, { text, end }] of words.entries()) {
        const [, option, value = text] = /^(--[\w-]+)=(.*)/.exec(text) ?? [];
        const path = pathIn(value.replace(/["']/g, ""));
        if (path === undefined || (at > 0 && TAKES_TEXT.test(typed) && !words[at - 1]?.text.includes(">"))) continue;
        const isArgument = at > (typed.startsWith("git ") ? 1 : 0);
        const before = option ?? words[at - 1]?.text ?? "";
        const isMade = MAKES_ALL.test(typed) || (MAKES_LAST.test(typed) && at === words.length - 1);
        const whole = locate(path, folder);
        if (BEFORE_OUTPUT.test(before) || (isArgument && isMade)) made.push(whole);
        if (end <= from || made.some((each) => isWithin(whole, each))) continue;
        const mayBeName = TAKES_NAMES.test(typed);
        const isPath =
          (isArgument && !option && TAKES_PATHS.test(typed)) ||
          (!path.includes(" ") &&
            (isClearPath(path) || (!mayBeName && (isBelowFolder(path, folder) || isFileName(path)))));
        if (isPath && this.isGone(path, folder)) return true;
      }
      if (words[0]?.text !== "cd") continue;
      const target = pathIn(words[1]?.text.replace(/["']/g, "") ?? "");
      // After `cd "$dir"`, nothing says where the rest of the line runs.
      if (target === undefined) return false;
      folder = locate(target, folder);
    }
    return false;
  }

  private isGone(path: string, folder: string): boolean {
    return this.isTemporary(path) || !existsSync(locate(path, folder));
  }

  /** The project itself may be in a temporary folder. */
  private isTemporary(path: string): boolean {
    if (!isAbsolute(path) || isWithin(resolve(path), this.cwd)) return false;
    return TEMPORARY.test(path) || isWithin(resolve(path, ".."), tmpdir());
  }
}

/** The words that could be paths, from the one that holds offset `from` on. */
function pathsInPrompt(prompt: string, from: number): { path: string; hasAt: boolean }[] {
  return [...prompt.matchAll(PROMPT_WORD)].flatMap(({ 0: word, index }) => {
    const bare = word.replace(PUNCTUATION, "");
    const path = index + word.length > from ? pathIn(bare.replace(/^@/, "")) : undefined;
    return path === undefined ? [] : { path, hasAt: bare.startsWith("@") };
  });
}

/** The path that a word would name, with forward slashes. */
function pathIn(word: string): string | undefined {
  const path = word.replaceAll("\\ ", " ").replaceAll(sep, "/").replace(PLACE, "");
  return NO_PLAIN_PATH.test(path) ? undefined : path;
}

/** A route such as `/api/users` is told from a path by its first folder, which does not exist. */
function isClearPath(path: string): boolean {
  const root = ROOTED.exec(path)?.[0];
  if (root) return TEMPORARY.test(path) || existsSync(root);
  return ANCHORED.test(path) || (path.indexOf("/") > 0 && EXTENSION.test(path) && !DOTTED_START.test(path));
}

function isBelowFolder(path: string, folder: string): boolean {
  const slash = path.indexOf("/");
  return slash > 0 && existsSync(resolve(folder, path.slice(0, slash)));
}

function isFileName(path: string): boolean {
  return !path.includes("/") && EXTENSION.test(path) && !/^[A-Z]\w*\.js$/.test(path);
}

function locate(path: string, folder: string): string {
  return resolve(folder, expandHome(path));
}

function isWithin(path: string, folder: string): boolean {
  return inside(folder, path) !== undefined;
}
