import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { GonePaths } from "../../src/ghost/gone-paths.ts";
import { sandbox } from "../history/sandbox.ts";

function project() {
  const box = sandbox();
  for (const file of ["notes/plan.md", "docs/a b.md", "run.sh", "app/src/main.ts", "Makefile"])
    box.write(join(box.root, file), "");
  const paths = new GonePaths(box.root, (name) =>
    name.endsWith(".ts")
      ? [join(box.root, "app/src", name)]
      : name === "plan.md"
        ? [join(box.root, "notes", name)]
        : [],
  );
  return { ...box, paths, isGone: (text, from = 0) => paths.namesGonePath(text, from) };
}

it.each([
  "!cat notes/plan.md",
  "!!grep -n todo ./notes/plan.md | head",
  '!wc -l <"notes/plan.md"',
  "!cd notes && cat plan.md",
  "!lint --config=notes/plan.md",
  "follow notes/plan.md, then commit",
  "follow `notes/plan.md:12`.",
  "follow @notes/plan.md",
  "follow plan.md step by step",
])("%s is gone as soon as the file has moved, and no longer once it is back", (text) => {
  const { root, isGone } = project();
  const [here, there] = [join(root, "notes/plan.md"), join(root, "moved.md")];
  const before = isGone(text);
  renameSync(here, there);
  const moved = isGone(text);
  renameSync(there, here);
  expect([before, moved, isGone(text)]).toEqual([false, true, false]);
});

it.each([
  "!./old.sh",
  "!python old.py",
  "!ls build",
  "!cd old && make",
  "!cat docs/a\\ c.md",
  "!mv old.md new.md",
  "!npx vitest run test/old.test.ts",
  "read notes/drafts",
  "follow TODO.md",
  "simplify old.ts",
  "read old/folder/plan.md",
  "see '/var/folders/x1/T/Screenshot at 10.png'",
])("%s names what is missing", (text) => {
  expect(project().isGone(text)).toBe(true);
});

it.each([
  "!git rebase origin/main",
  "!git checkout feature/x",
  "!git switch docs/new-page",
  "!git diff main..docs/x",
  "!git show HEAD:old/plan.md",
  '!git commit -m "remove old/plan.md"',
  "!curl https://example.com/a/b.json -o out/b.json",
  "!go test ./...",
  "!go get github.com/a/b.go",
  "!ls notes/*.txt $HOME/x.md",
  "!npm i @scope/pkg chart.js",
  "!docker pull app/web",
  "!docker run ghcr.io/a/b:1.2 cat /etc/nothing.conf",
  "!sed s/a.md/b.md/g run.sh",
  "!sh run.sh > out/log.txt 2>&1 && tail -n 20 out/log.txt",
  "!echo hi >new.txt; cat new.txt",
  "!sh run.sh 2>/tmp/errors.log | tee new.log",
  "!mkdir -p out && cp run.sh out/new.sh",
  "!cd app && cat src/main.ts",
  '!cd "$dir" && cat other.md',
  '!cat "docs/a b.md" Makefile',
  "use Node.js and/or Deno, not Vue.js/Next.js, e.g. for 1/2 of it",
  "drop console.log, read process.env, use res.json and upgrade next.js",
  "merge origin/main into feature/x",
  "install @scope/pkg and @app/core",
  "the /api/users route fails, see http://localhost:3000/a/b.html",
  "/skill:review main.ts",
  "look at notes/ and notes/plan.md's end...",
])("%s names nothing that is missing", (text) => {
  expect(project().isGone(text)).toBe(false);
});

it("takes a temporary file for gone while it still exists, unless it is in the project", () => {
  const { home, root, write, paths, isGone } = project();
  const image = write(join(home, "pi-clipboard-0b1c.png"), "");
  expect([isGone(`what is in ${image}`), isGone(`!cat ${image}`)]).toEqual([true, true]);
  expect([image, "new/plan.md"].map((path) => paths.namesTemporaryPath(`look at ${path}`, 0))).toEqual([true, false]);
  expect(isGone(`read ${join(root, "notes/plan.md")}`)).toBe(false);
});

it.each(["!cat notes/old.md run.sh", "read notes/old.md again"])("judges %s from the word at the offset on", (text) => {
  const { isGone } = project();
  const end = text.indexOf(".md") + 3;
  expect([isGone(text, end - 1), isGone(text, end)]).toEqual([true, false]);
});
