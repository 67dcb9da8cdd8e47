import { describe, expect, test } from "vitest";
import { Completer } from "../../src/completion/completer.ts";
import { Dialogue } from "../../src/completion/local-model/dialogue.ts";
import { ModelScores } from "../../src/completion/local-model/model-scores.ts";
import { RepositoryNames } from "../../src/completion/names/repository-names.ts";

const NO_TURN = { reply: "", files: [], prompts: [] };

describe("the completer with a model's scores", () => {
  /** `table` gives the next pieces by how a text ends. Any other text ends the prompt. */
  function withModel(table, turn = {}, names = undefined) {
    const scores = new ModelScores();
    const completer = new Completer({ scores, names });
    completer.setTurn({ ...NO_TURN, ...turn });
    const asked = [];
    const settle = () => {
      for (let text = scores.next(); text !== undefined; text = scores.next()) {
        const next = Object.entries(table).find(([end]) => text.endsWith(end))?.[1] ?? { "\n": 1 };
        scores.add(text, { pieces: Object.keys(next), probabilities: Float32Array.from(Object.values(next)) });
        asked.push(text);
      }
    };
    /** The ghost once the model has caught up with the draft. */
    const settled = (draft) => {
      scores.setDraft(draft);
      settle();
      return completer.complete(draft);
    };
    return { completer, scores, asked, settle, settled };
  }
  const sure = (piece) => ({ [piece]: 0.98, " a": 0.02 });

  test("a word of several pieces is proposed whole, from any point in it", () => {
    const table = { " the": sure(" plat"), " plat": sure("yp"), yp: sure("us") };
    for (const typed of ["p", "plat", "platy"]) {
      expect(withModel(table).settled(`feed the ${typed}`)).toBe("platypus".slice(typed.length));
    }
  });

  test("a sure phrase is proposed whole", () => {
    const { settled } = withModel({ " the": sure(" Golden"), Golden: sure(" Gate"), Gate: sure(" Bridge") });
    settled("cross the Golden Gate ");
    expect(settled("cross the Go")).toMatch(/^lden Gate Bridge/);
  });

  test("the repository's real name wins over one that the model makes up", () => {
    const table = { " call": sure(" parse"), parse: sure("Header") };
    const names = new RepositoryNames();
    Array.from(names.replace([{ name: "parseHangar", weight: 1 }]));
    expect(withModel(table).settled("call parseH")).toBe("eader");
    expect(withModel(table, {}, names).settled("call parseH")).toMatch(/^angar/);
  });

  test("a model in doubt shows nothing", () => {
    const doubt = Object.fromEntries(
      [" zebra", " zephyr", " zealot", " zenith", " zeppelin"].map((word) => [word, 0.2]),
    );
    expect(withModel({ " the": doubt }).settled("see the ze")).toBeUndefined();
  });

  test("a late score fills an empty place, and never swaps a ghost", () => {
    const { completer, settle } = withModel({ " you": sure(" explode"), " the": sure(" platypus") });
    const counted = completer.complete("can you expl");
    settle();
    expect([counted, completer.complete("can you expl")]).toEqual([expect.stringMatching(/^ain/), counted]);
    expect(completer.complete("feed the plat")).not.toBe("ypus");
    expect(completer.complete("feed the platy")).toBeUndefined();
    settle();
    expect(completer.complete("feed the platy")).toBe("pus");
  });

  test("letters and Backspace within what is scored ask for nothing more", () => {
    const { asked, settled } = withModel({ " the": sure(" platypus") });
    const drafts = ["feed the ", "feed the p", "feed the pl", "feed the platypus ", "feed the platypus"];
    for (const draft of [...drafts, ...drafts.toReversed()]) settled(draft);
    expect(asked).toEqual([" feed the", " feed the platypus"]);
  });

  test.each([
    ["a destructive command", "now run git reset", { reset: sure(" --"), "--": sure("hard") }, " --h"],
    ["a password", "log in with password:", { ":": sure(" hunter2zebra") }, " hun"],
    ["a secret from the draft", "password: hunter2zebra, so type", { type: sure(" hunter2zebra") }, " hun"],
    ["a control character", "see the", { the: sure(" zebra\x1b[31m") }, " zeb"],
  ])("the model never proposes %s", (_, before, table, typed) => {
    expect(withModel(table).settled(before + typed) ?? "").not.toMatch(/ard|zebra|\[31m/);
  });

  test("the model reads the reply and the prompts, without their secrets", () => {
    const key = "sk-live-Zq81mXv02LpRt55Ywb9K";
    const { scores } = withModel({}, { reply: `I used ${key} for staging.`, prompts: [`deploy with ${key} now`] });
    expect(scores.context).toMatch(/deploy with.*for staging/s);
    expect(scores.context).not.toContain("Zq81");
  });
});

describe("what the model reads", () => {
  const turn = (count) => ({
    prompts: Array.from({ length: count }, (_, n) => `please do step ${n + 1}`),
    reply: `${"I did it. ".repeat(30)}Step ${count} is done.`,
    files: [],
  });

  test("grows only at its end on most turns, and stays within the model's window", () => {
    const dialogue = new Dialogue();
    const texts = Array.from({ length: 40 }, (_, n) => dialogue.after(turn(n + 1), () => ["an older prompt"]));
    const kept = texts.slice(1).filter((text, at) => text.startsWith(texts[at]));
    expect(kept.length).toBeGreaterThan(30);
    expect(texts[3]).toMatch(/an older prompt.*do step 1.*Step 1 is done.*do step 4.*Step 4 is done/s);
    expect(Math.max(...texts.map((text) => text.length))).toBeLessThan(4000);
  });

  test("loses the replies of a branch that was left", () => {
    const dialogue = new Dialogue();
    for (const count of [1, 2, 3]) dialogue.after(turn(count), () => []);
    expect(dialogue.after(turn(1), () => [])).not.toMatch(/step [23]/i);
  });
});
