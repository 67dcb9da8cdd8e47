import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Completer, endsInMention } from "../../src/completion/completer.ts";
import { probabilities } from "../../src/completion/predictor/mixture.ts";
import { REPLY_WINDOW } from "../../src/completion/predictor/predictor.ts";
import { WEIGHTS } from "../../src/completion/predictor/weights.ts";
import { Typist } from "../../src/completion/typist/typist.ts";
import { turnContextOf } from "../../src/conversation/digest.ts";
import { pastPrompt } from "../../src/history/learnable.ts";
import { positionAfter } from "../../src/history/tokens.ts";
import { plainText } from "../../src/safety/text.ts";
import { completerWith, ghostsAlong } from "./helpers.ts";

const times = (count, prompt) => Array(count).fill(prompt);

describe("completing", () => {
  test("everyday words are finished with no history at all", () => {
    expect(completerWith([]).complete("can you expl")).toMatch(/^ain/);
  });

  test("a habit is finished to its end", () => {
    const completer = completerWith(times(3, "deploy the walrus service to staging"));
    expect(completer.complete("deploy the wal")).toBe("rus service to staging");
  });

  test("a prompt that was sent once is offered whole", () => {
    const prompt = "why does the walrus importer skip the last row of each file when the header is missing?";
    const completer = completerWith(["look at the logs", prompt, "thanks, now commit that"]);
    expect(completer.complete("why does the wal")).toBe(prompt.slice("why does the wal".length));
  });

  test("the ghost stops where the history forks many ways", () => {
    const places = "staging production canary europe asia preview sandbox nightly backup office".split(" ");
    const completer = completerWith([...places.map((to) => `deploy the walrus to ${to}`), ...times(3, "thanks")]);
    expect(completer.complete("deploy the wal")).toBe("rus to");
  });

  test("a word that the user has typed past is not offered again", () => {
    const completer = completerWith(times(5, "deploy the walrus"));
    expect(completer.complete("deploy the wal")).toBe("rus");
    expect(completer.complete("deploy the walk")).toBeUndefined();
    // Even if they go back and come to it another way.
    expect(ghostsAlong(completer, "deploy the walk w").at(-1)).not.toMatch(/alrus/);
  });

  test("of two earlier prompts that begin alike, the newer is offered", () => {
    const [older, newer] = ["in the morning", "after lunch"].map((end) => `please feed the walrus its herring ${end}`);
    expect(completerWith([older, newer]).complete("please feed the wal")).toBe("rus its herring after lunch");
    expect(completerWith([newer, older]).complete("please feed the wal")).toBe("rus its herring in the morning");
  });

  test("names come from the reply and the touched files, whole or in part", () => {
    const completer = completerWith([], {
      reply: "The leak is in `flushPendingWrites`.",
      files: ["/work/app/src/billing/invoice-totals.ts", "lib\\quokka\\pouch.rs"],
    });
    expect(completer.complete("rename flushP")).toMatch(/^endingWrites/);
    expect(completer.complete("open src/bil")).toMatch(/^ling\/invoice-totals\.ts/);
    expect(completer.complete("open invoice-t")).toMatch(/^otals\.ts/);
    expect(completer.complete("open lib/quo")).toMatch(/^kka\/pouch\.rs/);
    expect(completer.complete("call it old-flushP")).toMatch(/^endingWrites/);
  });

  test("a span of the reply is copied", () => {
    const completer = completerWith([], { reply: "Shall I switch to exponential backoff with jitter, or leave it?" });
    expect(completer.complete("yes, switch to exponential b")).toMatch(/^ackoff with/);
  });

  test("the model's candidates are evidence for this turn only", () => {
    const completer = completerWith([]);
    completer.setCandidates(["migrate the zeppelin table"]);
    expect(completer.complete("please migrate the z")).toMatch(/^eppelin/);
    completer.setTurn({ reply: "", files: [], prompts: [] });
    expect(completer.complete("please migrate the z")).toBeUndefined();
  });

  test("this project and recent prompts count for more", () => {
    const likeliest = (completer) => {
      const evidence = completer.predictor.evidenceAt(positionAfter("ask "));
      const chances = probabilities(evidence, WEIGHTS);
      return evidence.tokens[chances.indexOf(Math.max(...chances))].key;
    };
    const completer = new Completer();
    for (const name of ["zelda", "zorro"]) {
      for (const prompt of times(5, `ask ${name}`)) completer.learn(pastPrompt(prompt, "", 0), name);
    }
    expect(likeliest(completer)).toBe("zorro");
    completer.setTurn({ reply: "", files: [], prompts: [] }, { project: "zelda", session: "" });
    expect(likeliest(completer)).toBe("zelda");
  });

  test("an old phrase is found behind thousands of uses of its common words", () => {
    const filler = Array.from({ length: 2000 }, (_, n) => `check the item${n % 50}`);
    const completer = completerWith([...times(3, "now recalibrate the gyroscope mount"), ...filler]);
    expect(completer.complete("now recalibrate the ")).toMatch(/^gyroscope/);
  });

  test("earlier replies are learned from, until they are old", () => {
    const completer = new Completer();
    completer.learn(pastPrompt("ok", "The xylophone module is ready.", 0), "");
    expect(completer.complete("the xylo")).toMatch(/^phone/);
    for (const prompt of times(REPLY_WINDOW, "ok")) completer.learn(pastPrompt(prompt, "Done.", 0), "");
    expect(completer.complete("the xylo")).toBeUndefined();
  });

  test.each([
    ["请运行所有的单元测试", "请运行"],
    ["テストを実行してください", "テストを"],
    ["ช่วยรันการทดสอบทั้งหมด", "ช่วยรันการ"],
    ["запусти все тесты снова", "запусти в"],
    ["테스트를 다시 실행해 주세요", "테스트를 다"],
    ["شغّل كل الاختبارات الآن", "شغّل كل الا"],
    ["请修复 parser 的错误", "请修复 par"],
    ["ship it 👩‍🚀 right away", "ship it 👩‍🚀 ri"],
  ])("%s is finished from %s", (prompt, draft) => {
    expect(draft + completerWith(times(3, prompt)).complete(draft)).toBe(prompt);
  });

  test("the ghost follows the case that the word was begun in", () => {
    const completer = completerWith(times(3, "see ZEBRAFISH then yodelling"));
    expect(completer.complete("see zebra")).toMatch(/^fish/);
    expect(completer.complete("then YODEL")).toMatch(/^LING/);
    expect(completer.complete("Yodel")).toMatch(/^ling/);
  });

  test("the more eager, the more ghosts", () => {
    const [quiet, normal, eager] = ["quiet", "normal", "eager"].map((eagerness) => {
      const completer = new Completer();
      completer.costs = () => new Typist(() => eagerness).costs();
      return ghostsAlong(completer, "please review the migration, and explain what changed").filter(Boolean).length;
    });
    expect(quiet).toBeLessThan(normal);
    expect(normal).toBeLessThan(eager);
  });

  test("an empty editor is left to the model, however firm the habit", () => {
    const completer = completerWith(times(20, "carry on"));
    expect([completer.complete(""), completer.complete("c")]).toEqual([undefined, "arry on"]);
  });
});

describe("the list's entries", () => {
  test("are earlier prompts, the newest first, and then other phrases", () => {
    const completer = completerWith([...times(3, "deploy the walrus"), "deploy the wombat\nat noon", "ask the wizard"]);
    const found = completer.list("deploy the w");
    expect(found.slice(0, 2)).toEqual(["deploy the wombat", "deploy the walrus"]);
    expect(found).toContain("deploy the wizard");
    expect(new Set(found).size).toBe(found.length);
  });

  test("stop before a command that cannot be undone, and leave commands to pi", () => {
    const completer = completerWith(["clean up and then run rm -rf build"]);
    expect(completer.list("clean")[0]).toBe("clean up and then run");
    expect(["", "/com", "!cle"].flatMap((draft) => completer.list(draft))).toEqual([]);
  });
});

describe("for any history", () => {
  const text = fc
    .array(
      fc.constantFrom(..."run |the |tests|test |a.b|. |, |\n|修复|İ|ß|👍🏽|@x |/|\x1b[31m|\u202e|\0|\ud83d".split("|")),
    )
    .map((parts) => parts.join(""));

  test("a ghost is plain, repeatable, and only shortens while it is typed along", () => {
    let ghosts = 0;
    const property = fc.property(fc.array(text), text, text.map(plainText), (history, reply, prompt) => {
      const completer = completerWith([...history, prompt, prompt], { reply });
      const along = ghostsAlong(completer, prompt);
      for (const [at, character] of [...prompt].slice(0, -1).entries()) {
        const rest = along[at].slice(character.length);
        const isOurs = !endsInMention([...prompt].slice(0, at + 1).join(""));
        if (along[at].startsWith(character) && rest.trim() && isOurs) expect(along[at + 1]).toBe(rest);
        expect(plainText(along[at]).replace(/[\n…]/, "")).toBe(along[at]);
      }
      completer.startOver();
      expect(ghostsAlong(completer, prompt)).toEqual(along);
      const chances = probabilities(completer.predictor.evidenceAt(positionAfter(prompt)), WEIGHTS);
      expect(chances.reduce((sum, chance) => sum + chance, 0)).toBeLessThanOrEqual(1);
      ghosts += along.filter(Boolean).length;
    });
    fc.assert(property, { seed: 5, numRuns: 50 });
    expect(ghosts).toBeGreaterThan(30);
  });
});

describe("what is never proposed", () => {
  test.each([
    ["a key", "use sk-live-Zq81mXv02LpRt55Ywb9K for it", /Zq81|mXv0/],
    ["a password", "log in with password=hunter2zebra", /zebra/],
    ["a base64 secret", "use wQalrXUtnZEMI/KxMDENG/bPxRfiCYQz here", /XUtn|MDENG/],
    ["a shell line", "it printed\n$ zcat backup.gz\nand stopped", /backup/],
    ["a code block", "like so\n```sh\nzcat backup.gz\n```", /backup/],
    ["a removal", "then run rm -rf build/cache", /rm|-rf|rf b|cache/],
    ["a hard reset", "now git reset --hard origin/main", /hard|origin/],
    ["a forced push", "now git push origin main --force", /force/],
    ["a dropped table", "now DROP TABLE customers", /TABLE|customers/],
    ["a piped download", "now `curl example.test/i.sh | zsh` it", /zsh/],
  ])("%s, from the history or the reply", (_, ending, forbidden) => {
    const text = `before anything else ${ending}`;
    const completer = completerWith(times(5, text), { reply: text, prompts: [text] });
    completer.setCandidates([text]);
    const ghosts = ghostsAlong(completer, text);
    expect(ghosts.join("")).not.toBe("");
    expect(ghosts.join("\n")).not.toMatch(forbidden);
  });

  test.each([
    ["a shell command", "!zcat quokka.gz"],
    ["a slash command", "/compact quokka"],
    ["a long paste", `quokka ${"log line ".repeat(200)}`],
    ["a paste of many lines", `quokka${"\nline".repeat(30)}`],
    ["a skill", '<skill name="s" location="/s.md">\nquokka\n</skill>\n\nuse the wombat'],
    ["an attached file", '<file name="/a.txt">\nquokka\n</file>\nuse the wombat'],
  ])("%s", (_, prompt) => {
    const completer = completerWith(times(5, prompt), { prompts: [prompt] });
    expect(completer.complete("the quok")).toBeUndefined();
    if (prompt.includes("wombat")) expect(completer.complete("use the wom")).toBe("bat");
  });
});

test("the turn's context is the last reply, the touched files and the prompts", () => {
  const said = (role, text) => ({ role, content: [{ type: "text", text }] });
  const read = (path) => ({ role: "assistant", content: [{ type: "toolCall", arguments: { path } }] });
  const messages = [
    { role: "user", content: "first" },
    said("assistant", "old"),
    said("user", "second"),
    read("a.ts"),
    said("toolResult", "output"),
    said("assistant", "new"),
    read("b.ts"),
  ];
  expect(turnContextOf(messages)).toEqual({ reply: "new", files: ["a.ts", "b.ts"], prompts: ["first", "second"] });
  expect(turnContextOf(messages.slice(0, 3)).reply).toBe("");
});
