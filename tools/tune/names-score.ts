// What the repository's names add: npx jiti tools/tune/names-score.ts REPOSITORY [DIR...]
// It types the repository's commit messages with the names of each commit's parent, and then each DIR's prompts,
// which are about other code, with the newest names. Such prose shows what the names cost, not what they save someone
// who types names. On the corpus's even-numbered people, keys saved go from 18.0% to 18.1%, and wrong ghosts a prompt
// from 1.56 to 1.57.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Completer } from "../../src/completion/completer.ts";
import { NamesLoader } from "../../src/completion/names/names-loader.ts";
import { RepositoryNames } from "../../src/completion/names/repository-names.ts";
import { pastPrompt } from "../../src/history/learnable.ts";
import { replayTurns, surveyPerson } from "../../src/insight/eval/replay.ts";
import { countTyping, scoreOf, sumCounts } from "../../src/insight/eval/typing.ts";
import { openProject } from "../../src/store/project.ts";

const COMMITS = 300;
const NAME = /\w[/_]\w|\w\.[a-z]{2,4}\b|[a-z][A-Z]/;

const [repository, ...folders] = process.argv.slice(2);
const clone = join(mkdtempSync(join(tmpdir(), "names-")), "clone");
const git = (...args) => execFileSync("git", ["-C", clone, ...args], { encoding: "utf8" }).trim();

function printRow(label, counted) {
  const cells = counted.map((some) => {
    const { saved, wrongGhostsPerPrompt } = scoreOf(sumCounts(some));
    return `${(saved * 100).toFixed(1)}% | ${wrongGhostsPerPrompt.toFixed(2)}`;
  });
  console.log(`| ${label} | ${sumCounts(counted[0]).prompts} | ${cells.join(" | ")} |`);
}

try {
  execFileSync("git", ["clone", "--quiet", repository, clone]);
  const options = { names: new RepositoryNames() };
  const completers = [new Completer(), new Completer(options)];
  const [all, withName] = [
    [[], []],
    [[], []],
  ];
  for (const commit of git("rev-list", "--reverse", "--min-parents=1", "--no-merges", `-${COMMITS}`, "HEAD").split(
    "\n",
  )) {
    git("checkout", "--quiet", `${commit}^`);
    const loader = new NamesLoader(openProject(clone));
    await loader.refresh();
    options.names = loader.names;
    for (const paragraph of git("log", "-1", "--format=%B", commit).split("\n\n")) {
      const prompt = paragraph.replace(/\s+/g, " ");
      for (const [at, completer] of completers.entries()) {
        const counts = countTyping(prompt, (draft) => completer.complete(draft));
        all[at].push(counts);
        if (NAME.test(prompt)) withName[at].push(counts);
        completer.learn(pastPrompt(prompt, "", 0), "");
      }
    }
  }
  console.log(
    "| Text | Prompts | Saved without | Wrong without | Saved with | Wrong with |\n|---|---|---|---|---|---|",
  );
  printRow("Paragraphs of commit messages", all);
  printRow("Those with a path or identifier", withName);
  const prose = [[], []];
  for (const folder of folders) {
    for (const [at, completer] of [new Completer(), new Completer(options)].entries()) {
      for await (const { prompt } of replayTurns(await surveyPerson(folder), completer)) {
        prose[at].push(countTyping(prompt, (draft) => completer.complete(draft)));
      }
    }
  }
  if (folders.length > 0) printRow("Prompts about other code", prose);
} finally {
  rmSync(join(clone, ".."), { recursive: true, force: true });
}
