// Measures `suggestion.askWhileTyping` with a typist who does not wait: npx jiti tools/tune/ask-typist.ts FOLDER DIR...
// Each run writes what it still lacks into FOLDER/requests.ndjson. Add a model's {id, answer} lines to answers.ndjson
// there, and run it again. When no request is left, it writes pairs.ndjson, for a judge's {id, usable} in labels.ndjson.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ASKS_A_PROMPT, WORDS_BEFORE_ASKING } from "../../machines/ask.ts";
import { choose, isAllowed, isLikely } from "../../machines/suggestion-rules.ts";
import { WRONG_GHOST_MS } from "../../src/completion/typist/profile.ts";
import { DEFAULT_CONFIG } from "../../src/config/schema.ts";
import { turnContextOf } from "../../src/conversation/digest.ts";
import { keyOf } from "../../src/history/habits.ts";
import { askedTurns } from "../../src/insight/eval/model-turns.ts";
import { surveyPerson } from "../../src/insight/eval/replay.ts";
import { SPEEDS, timeScoreOf } from "../../src/insight/eval/simulated-typist.ts";
import { countsOf, finishCandidate, isScored, keystrokes, sumCounts } from "../../src/insight/eval/typing.ts";
import { percent } from "../../src/safety/numbers.ts";
import { addedPart, countWords, rejoin } from "../../src/suggestion/rejoin.ts";
import { candidatesFrom } from "../../src/suggestion/reply.ts";
import { buildRequest } from "../../src/suggestion/request.ts";
import { finishedWords } from "../../src/suggestion/typed-draft.ts";

const [REPLY_MS, TURNS_A_PERSON] = [1500, 30];
const { keyMs, acceptMs } = SPEEDS.steady;
const { minConfidence } = DEFAULT_CONFIG.suggestion;
const [folder, ...dirs] = process.argv.slice(2);
const idOf = (text) => createHash("sha256").update(text).digest("hex").slice(0, 8);
const linesOf = (name) =>
  existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8").trim().split("\n").map(JSON.parse) : [];
const write = (name, rows) => writeFileSync(join(folder, name), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
const answers = new Map(linesOf("answers.ndjson").map(({ id, answer }) => [id, answer]));
const labels = new Map(linesOf("labels.ndjson").map(({ id, usable }) => [id, usable]));
const [missing, pairs] = [new Map(), new Map()];

function ask(turn, draft) {
  const request = buildRequest({ ...turn.input, draft, checkCourse: false });
  const id = idOf(`${turn.id} ${draft}`);
  if (!answers.has(id)) missing.set(id, { id, system: request.system, user: request.user });
  const { candidates } = candidatesFrom({ text: answers.get(id) ?? "" }, request, turn.messages);
  const cached = request.system.length + request.user.length - request.parts.at(-1).text.length;
  return { draft, candidates, isKnown: answers.has(id), chars: request.system.length + request.user.length, cached };
}

/** One prompt, typed with local completion and whatever else is switched on. */
function type(turn, { suggests, asks }) {
  const { prompt, completer } = turn;
  const first = suggests ? ask(turn, "") : { candidates: [] };
  const { shown: suggested } = choose({ checkCourse: false, minConfidence }, first.candidates);
  const offered = suggested.map(({ text }) => text);
  let guesses = first.candidates.filter(({ risk }) => risk !== "destructive").map(({ text }) => text);
  completer.startOver();
  completer.setCandidates(guesses);
  const [keys, made, shown] = [[], [], new Map()];
  let [now, waiting, answer] = [0];
  const rejoined = (draft) => answer?.texts.flatMap((text) => rejoin(draft, answer.draft, text) ?? []) ?? [];
  const complete = (draft) => {
    if (waiting?.isKnown && now >= waiting.due) {
      const usable = waiting.candidates.filter((each) => isAllowed(each) && isLikely(each, minConfidence));
      const harmless = waiting.candidates.filter(({ risk }) => risk !== "destructive");
      guesses = [...guesses, ...harmless.map(({ text }) => addedPart(waiting.draft, text))];
      completer.setCandidates(guesses);
      [answer, waiting] = [{ draft: waiting.draft, texts: usable.map(({ text }) => text) }];
    }
    const ghost = finishCandidate(draft, [...rejoined(draft), ...offered]);
    if (ghost && !shown.has(draft + ghost)) shown.set(draft + ghost, keys.length);
    return ghost ?? completer.complete(draft);
  };
  for (const key of keystrokes(prompt, complete)) {
    keys.push(key);
    now += keyMs + (key.action === "type" ? 0 : acceptMs) + (key.isWrong ? WRONG_GHOST_MS : 0);
    const draft = key.draft + key.text;
    const isFollowed = [...offered, ...rejoined(draft)].some((text) => `${text} `.startsWith(draft));
    const words = key.text === " " ? finishedWords(draft) : "";
    const isDue = countWords(words) >= WORDS_BEFORE_ASKING && made.length < ASKS_A_PROMPT;
    // One unanswered request a turn, since a later one gives away more of the prompt.
    if (!asks || !first.isKnown || !isDue || waiting || isFollowed) continue;
    [waiting, answer] = [{ ...ask(turn, words), due: now + REPLY_MS }];
    made.push(waiting);
  }
  const usableAt = [...shown].find(([text]) => isUsable(turn, text))?.[1];
  const taken = usableAt === undefined ? keys : [...keys.slice(0, usableAt), { action: "accept" }];
  const tokens = (request, at, share) => (request.chars - (at > 0 ? (1 - share) * request.cached : 0)) / 4;
  const spent = (share) => made.reduce((sum, request, at) => sum + tokens(request, at, share), (first.chars ?? 0) / 4);
  return {
    ...{ exact: countsOf(prompt, keys), loose: countsOf(prompt, taken), isServed: usableAt !== undefined },
    ...{ asks: made.length, tokens: spent(1), cachedTokens: spent(0.1) },
  };
}

function isUsable({ id: turnId, prompt, messages }, suggestion) {
  const [id, { prompts, reply }] = [idOf(`${turnId} ${suggestion}`), turnContextOf(messages)];
  if (keyOf(suggestion) === keyOf(prompt)) return true;
  const context = { lastPrompt: prompts.at(-1)?.slice(0, 200), reply: reply.slice(-600) };
  pairs.set(id, { id, context, actual: prompt, suggestion });
  return labels.get(id) === true;
}

const replay = { config: DEFAULT_CONFIG, pause() {} };
const results = [];
for (const person of await Promise.all(dirs.map(surveyPerson))) {
  // One turn of a session, so that no request quotes the answer to another.
  const bySession = new Map();
  for await (const { id, file, prompt } of askedTurns({ ...replay, people: [person] }, () => true))
    if (isScored(prompt) && idOf(id) < (bySession.get(file)?.lot ?? "~")) bySession.set(file, { id, lot: idOf(id) });
  const drawn = [...bySession.values()].sort((a, b) => (idOf(a.lot) < idOf(b.lot) ? -1 : 1)).slice(0, TURNS_A_PERSON);
  for await (const turn of askedTurns({ ...replay, people: [person] }, (id) => drawn.some((each) => each.id === id))) {
    const arms = { local: {}, suggestion: { suggests: true }, asking: { suggests: true, asks: true } };
    const typed = Object.fromEntries(Object.entries(arms).map(([name, arm]) => [name, type(turn, arm)]));
    results.push(typed);
  }
}
write("requests.ndjson", [...missing.values()]);
write("pairs.ndjson", missing.size > 0 ? [] : [...pairs.values()].filter(({ id }) => !labels.has(id)));
console.log(`${results.length} turns; ${missing.size} requests to answer`);

const mean = (values) => values.reduce((sum, value) => sum + Number(value), 0) / values.length;
const saved = (some, arm, kind) => timeScoreOf(sumCounts(some.map((each) => each[arm][kind])), "steady").saved;
const rowOf = (arm) => ({
  "time, word for word": percent(saved(results, arm, "exact"), 1),
  "time, taking usable ones": percent(saved(results, arm, "loose"), 1),
  served: percent(mean(results.map((each) => each[arm].isServed)), 1),
  ...Object.fromEntries(
    ["asks", "tokens", "cachedTokens"].map((field) => [
      field,
      mean(results.map((each) => each[arm][field])).toFixed(2),
    ]),
  ),
});
console.table(Object.fromEntries(["local", "suggestion", "asking"].map((arm) => [arm, rowOf(arm)])));
for (const kind of ["exact", "loose"]) {
  // The jackknife, over turns.
  const gains = results
    .map((_, at) => results.toSpliced(at, 1))
    .map((some) => saved(some, "asking", kind) - saved(some, "suggestion", kind));
  const margin = 1.96 * Math.sqrt((gains.length - 1) * mean(gains.map((gain) => (gain - mean(gains)) ** 2)));
  console.log(`Gain from asking (${kind}): ${percent(mean(gains), 1)} ± ${percent(margin, 1)}`);
}
