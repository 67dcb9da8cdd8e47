import { mkdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseList, parseVersion } from "../../src/guidance/cgc-output.ts";
import { indexingFailed, listsWorkspace, startsIndexing } from "../../src/guidance/workspace.ts";
import { plainText } from "../../src/safety/text.ts";
import { symlink } from "../support/platform.ts";
import { EMPTY_LIST, LOCKED, scratch, table } from "./cgc.ts";

const seeded = { seed: 6, numRuns: 500 };
const junk = (...pieces) =>
  fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "binary" })), { maxLength: 30 })
    .map((parts) => parts.join(""));

describe("cgc's output", () => {
  test("a version is read only from CodeGraphContext", () => {
    expect(parseVersion("warning: Python 3.9\n\x1b[1mCodeGraphContext\x1b[0m 0.6.13\n")).toBe("0.6.13");
    expect(parseVersion("cgc version 3.1.0013, build date Apr 18 2012")).toBeUndefined();
  });

  test("an empty list, a lock and an error are three different answers", () => {
    expect(parseList(EMPTY_LIST)).toEqual({ paths: [] });
    expect(parseList(LOCKED)).toEqual({ problem: "another cgc process has locked the database" });
    expect(parseList("An error occurred: no table in /work/app")).toEqual({
      problem: "An error occurred: no table in /work/app",
    });
    expect(parseList("")).toHaveProperty("problem");
  });

  test("ASCII borders, CRLF and Windows paths are read", () => {
    expect(parseList("| Name | Path |\r\n|---+---|\r\n| app  | C:/code/app | Project |\r\n")).toEqual({
      paths: ["C:/code/app"],
    });
  });

  test("a password in an error is not kept", () => {
    expect(parseList("Error: cannot reach bolt://neo4j:hunter2x@db").problem).not.toContain("hunter2x");
  });

  test("any path that the table can show is read back from it", () => {
    const segment = fc.string({ unit: "grapheme", minLength: 1 }).filter((name) => !/^\s*(?:\w:)?[\\/]|\//.test(name));
    const path = fc.array(segment, { minLength: 1, maxLength: 8 }).map((names) => `/${names.join("/")}`);
    const paths = fc.array(
      path.filter((each) => plainText(each) === each && !/[│┃|\n\t]|\s$/.test(each)),
      { minLength: 1, maxLength: 5 },
    );
    fc.assert(
      fc.property(
        paths,
        (list) => void expect(parseList(`Services initialized.\n${table(...list)}`)).toEqual({ paths: list }),
      ),
      seeded,
    );
  });

  test("junk gives paths that are in it, or one short plain line", () => {
    fc.assert(
      fc.property(
        junk("│", " │ ", "| ", "\n", "/a", "\x1b]52;", "\x1b[31m", "Error: ", "CodeGraphContext ", "1.2"),
        (text) => {
          const listing = parseList(text);
          for (const path of listing.paths ?? []) expect(plainText(text)).toContain(path);
          if (!listing.paths) expect(listing.problem).toMatch(/^[^\x00-\x1f\x7f-\x9f]{0,120}$/);
          expect(parseVersion(text) ?? "0.0").toMatch(/^[\d.]{3,14}$/);
        },
      ),
      seeded,
    );
  });
});

describe("signs in the conversation", () => {
  const place = { cwd: "/u/my app/src", folders: ["/u/my app/src", "/u/my app"], home: "/u", env: {} };
  const indexes = (command) => startsIndexing(place, { name: "bash", args: { command } });

  test.each([
    "cgc index",
    "cgc index . --force 2>&1 | tail -5",
    "cgc index ..",
    "cgc watch . > log 2>&1 &",
    "cgc index --force && cgc list",
  ])("%s indexes the workspace", (command) => expect(indexes(command)).toBe(true));

  test.each([
    "cgc list",
    "cgc index --help",
    "cgc index lib",
    "cgc index '/u/my app2'",
    "cgc index . --context other",
    "cd /elsewhere && cgc index .",
    "cd $DIR && cgc index",
    "echo cgc index",
    "cgc index ${",
    "cgc index *",
    "cgc indexes",
    "cgc index .2>log",
    "echo 'one\ncgc index .\n'",
    "git commit -m 'docs; cgc index .'",
    "# then; cgc index .",
    "cat > notes <<END\ncgc index .\nEND",
  ])("%s does not", (command) => expect(indexes(command)).toBe(false));

  test("a link to the workspace is the workspace", () => {
    const root = scratch();
    const cwd = join(root, "app");
    mkdirSync(cwd);
    symlink(cwd, join(root, "link"));
    const call = { name: "bash", args: { command: "cgc index ../link" } };
    expect(startsIndexing({ ...place, cwd, folders: [cwd] }, call)).toBe(true);
  });

  test("an MCP call counts when it names the workspace", () => {
    const adds = (args) => startsIndexing(place, { name: "mcp__cgc__add_code_to_graph", args });
    expect([{ repo_path: "/u/my app" }, { path: "." }].map(adds)).toEqual([true, true]);
    expect([{ repo_path: "/lib" }, { repo_path: ".", graph_name: "x" }, { path: 1 }, null].some(adds)).toBe(false);
  });

  test("only the repository list confirms an index", () => {
    const outcome = { failed: false, text: '{"repositories": [{"path": "\\x"}, {"path": "/u/my\\u0020app"}]}' };
    expect(listsWorkspace(place, "mcp__cgc__list_indexed_repositories", outcome)).toBe(true);
    expect(listsWorkspace(place, "read", outcome)).toBe(false);
  });

  test("a failure shows in the output when the exit code hides it", () => {
    const failures = [LOCKED, "Error: Path does not exist", '{"error": "no"}', "bash: cgc: command not found"];
    expect(failures.filter((text) => !indexingFailed({ failed: false, text }))).toEqual([]);
    expect(indexingFailed({ failed: false, text: "Successfully finished indexing: /u/errors" })).toBe(false);
  });

  test("no command upsets the reader, and quoted text is never a command", () => {
    fc.assert(
      fc.property(junk("cgc index", " ", ";", "\n", '"', "'", "&&", ">", "cd ", "\0", "("), (text) => {
        expect(indexes(text)).toBeTypeOf("boolean");
        expect(indexes(`echo '${text.replaceAll("'", "")}'`)).toBe(false);
      }),
      seeded,
    );
  });
});
