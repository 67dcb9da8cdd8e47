// For the tools that fit and measure the blend. They use the installed model, and keep its scores in a folder, a file
// for each prompt. Empty the folder after changing the model or what it reads.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { userModelFolder } from "../../src/cli/manage.ts";
import { ModelScores } from "../../src/completion/local-model/model-scores.ts";
import { ModelProcess } from "../../src/completion/local-model/process.ts";
import { replayTurns } from "../../src/insight/eval/replay.ts";
import { drawTurns, idOf } from "../../src/insight/eval/typing-report.ts";

/** The turns of `eval --local-model`'s sample, each with the `scores` that its completer reads and a way to `score`. */
export async function* scoredTurns(people, sample, scoresFolder, completerOptions = {}) {
  const drawn = await drawTurns(people, sample);
  const { paths } = await userModelFolder();
  let model;
  mkdirSync(scoresFolder, { recursive: true, mode: 0o700 });
  for (const person of people) {
    const scores = new ModelScores();
    for await (const turn of replayTurns(person, { ...completerOptions, scores })) {
      if (!drawn.has(idOf(turn))) continue;
      const name = createHash("sha256").update(`${turn.entryId} ${turn.time}`).digest("hex").slice(0, 16);
      const file = join(scoresFolder, name);
      const kept = existsSync(file) ? deserialize(readFileSync(file)) : new Map();
      const before = kept.size;
      const score = async (text) => {
        if (!kept.has(text)) {
          model ??= new ModelProcess(paths);
          const { pieces, probabilities } = await model.score(scores.context + text);
          kept.set(text, { pieces: pieces.join("\0"), probabilities });
        }
        return { ...kept.get(text), pieces: kept.get(text).pieces.split("\0") };
      };
      yield { ...turn, scores, score };
      if (kept.size > before) writeFileSync(file, serialize(kept));
    }
  }
  model?.stop();
}
