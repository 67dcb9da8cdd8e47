// For the tools that fit and measure with the installed model. Empty the folder of scores after changing the model.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { userModelFolder } from "../../src/cli/manage.ts";
import { ModelConnection } from "../../src/completion/local-model/connection.ts";

/** The model, with its scores kept in a file for each context. Call `stop` at the end. */
export async function keptModel(folder) {
  const { paths } = await (await userModelFolder()).find();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  let [model, kept] = [];
  const save = () => kept?.isChanged && writeFileSync(kept.file, serialize(kept.scores));
  return {
    async score(context, text) {
      if (kept?.context !== context) {
        save();
        const file = join(folder, createHash("sha256").update(context).digest("hex").slice(0, 16));
        kept = { context, file, scores: existsSync(file) ? deserialize(readFileSync(file)) : new Map() };
      }
      if (!kept.scores.has(text)) {
        model ??= new ModelConnection(paths);
        const { pieces, probabilities } = await model.score(context + text);
        kept.scores.set(text, { pieces: pieces.join("\0"), probabilities });
        kept.isChanged = true;
      }
      const { pieces, probabilities } = kept.scores.get(text);
      return { pieces: pieces.split("\0"), probabilities };
    },
    stop() {
      save();
      model?.stop();
    },
  };
}
