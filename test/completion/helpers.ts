import { Predictor } from "../../src/completion/predictor/predictor.ts";
import { pastPrompt } from "../../src/history/learnable.ts";

export function predictorWith(history, turn = {}) {
  const predictor = new Predictor();
  for (const prompt of history) predictor.learn(pastPrompt(prompt, "", 0), "");
  predictor.setTurn({ reply: "", files: [], prompts: [], ...turn });
  return predictor;
}

/** Every ghost met while typing a text one character at a time. */
export function ghostsAlong(predictor, text) {
  const characters = [...text];
  return characters.map((_, length) => predictor.complete(characters.slice(0, length).join("")) ?? "");
}
