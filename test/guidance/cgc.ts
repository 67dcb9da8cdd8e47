import { execFile } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { findCgc } from "../../src/guidance/find-cgc.ts";
import { needsPosix } from "../support/platform.ts";

const CHECKOUT = resolve(import.meta.dirname, "../..");
export const SHOP = join(CHECKOUT, "fixtures/guidance/shop");
export const EMPTY_LIST = "No repositories indexed yet.\n";
export const LOCKED = "Database Connection Error: IO exception: Could not set lock on file : /db/kuzudb\n";

export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "pi-suggester-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

export function table(...paths) {
  const rows = paths.map((path) => `│ ${basename(path)} │ ${path} │ Project │`);
  return [
    "┏━━━━━━┳━━━━━━┳━━━━━━┓",
    "┃ Name ┃ Path ┃ Type ┃",
    "┡━━━━━━╇━━━━━━╇━━━━━━┩",
    ...rows,
    "└──────┴──────┴──────┘",
    "",
  ].join("\n");
}

/** A `cgc` in `folder`. Each of its verbs runs a shell script that the test can replace. */
export function standIn(folder) {
  needsPosix("a shell script to stand in for cgc");
  const script = `#!/bin/sh\nPATH=/usr/bin:/bin\necho "$1" >> '${folder}/calls'\n. "${folder}/verb$1"\n`;
  chmodSync(write(join(folder, "cgc"), script), 0o755);
  const cgc = {
    folder,
    on: (verb, body) => void write(join(folder, `verb${verb}`), body),
    prints: (verb, text, code = 0) => cgc.on(verb, `cat <<'END'\n${text}\nEND\nexit ${code}\n`),
    calls: () =>
      existsSync(join(folder, "calls")) ? readFileSync(join(folder, "calls"), "utf8").trim().split("\n") : [],
  };
  cgc.on("--version", "echo 'CodeGraphContext 0.6.13' >&2");
  cgc.prints("list", EMPTY_LIST);
  return cgc;
}

/** The real program, for a throwaway home. Skips the test where it is absent, except in CI. */
export function realCgc(context, home) {
  needsPosix("a POSIX shell to run cgc");
  const pinned = findCgc({ PATH: join(CHECKOUT, ".tools/cgc/bin") });
  const program = pinned ?? findCgc(process.env);
  if (!program) {
    const advice = "cgc is not installed: see docs/contributing.md, Tests";
    if (process.env.CI === "true") throw new Error(advice);
    console.warn(`Skipped “${context.task.name}”: ${advice}`);
    context.skip(advice);
  }
  // cgc would download its grammars. This module shadows the downloader with the packaged Python grammar.
  const grammar = write(
    join(home, "grammar/tree_sitter_language_pack.py"),
    "import tree_sitter, tree_sitter_python\ndef get_language(name): return tree_sitter.Language(tree_sitter_python.language())\n",
  );
  const folder = dirname(program);
  const variables = pinned ? { PYTHONPATH: dirname(grammar) } : {};
  const env = { PATH: `${folder}:/usr/bin:/bin`, HOME: home, ...variables };
  const shell = (command, cwd) =>
    new Promise<string>((done, fail) =>
      execFile("sh", ["-c", `${command} 2>&1`], { cwd, env: { ...env, COLUMNS: "200" } }, (error, output) =>
        error ? fail(new Error(`${command}: ${output}`)) : done(output),
      ),
    );
  return { program, folder, variables, env, shell };
}
