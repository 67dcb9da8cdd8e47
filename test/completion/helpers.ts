import { Completer } from "../../src/completion/completer.ts";
import { pastPrompt } from "../../src/history/learnable.ts";

export function completerWith(history, turn = {}) {
  const completer = new Completer();
  for (const prompt of history) completer.learn(pastPrompt(prompt, "", 0), "");
  completer.setTurn({ reply: "", files: [], prompts: [], ...turn });
  return completer;
}

/** Every ghost met while typing a text one character at a time. */
export function ghostsAlong(completer, text) {
  const characters = [...text];
  return characters.map((_, length) => completer.complete(characters.slice(0, length).join("")) ?? "");
}
