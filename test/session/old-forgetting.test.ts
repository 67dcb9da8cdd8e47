import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { statusCommand } from "../../src/commands/status.ts";
import { forget } from "../../src/history/erase.ts";
import { golden, learned, sandbox, textBelow } from "../history/sandbox.ts";
import { scratch } from "../journal/scratch.ts";
import { until } from "../support/wait.ts";
import { Simulator, tick } from "./simulator.ts";

/** As 7e826bf wrote them: the text `walrus` at midnight, and the prompt `ship it` a minute later. */
const FORGOTTEN = golden("forgotten.v1.ndjson");
const [BEFORE, AFTER] = [Date.UTC(2025, 11, 31), Date.UTC(2026, 0, 2)];

const PLAIN = new Proxy({}, { get: () => (text) => text });

/** A session file of pi's, from exchanges of a time, a prompt, a reply and perhaps a `!` line. */
function sessionText(cwd, exchanges) {
  const messages = exchanges.flatMap(([timestamp, content, text, command]) => [
    { role: "user", content, timestamp },
    { role: "assistant", provider: "local", content: [{ type: "text", text }], stopReason: "stop", timestamp },
    ...(command ? [{ role: "bashExecution", command, output: "", exitCode: 0, timestamp }] : []),
  ]);
  const entries = messages.map((message, at) => ({
    type: "message",
    id: `e${at}`,
    parentId: at > 0 ? `e${at - 1}` : null,
    timestamp: new Date(message.timestamp).toISOString(),
    message,
  }));
  return [{ type: "session", id: "s", cwd }, ...entries].map((entry) => `${JSON.stringify(entry)}\n`).join("");
}

it("learns what was typed after 7e826bf forgot it, and never what came before", async () => {
  const box = sandbox();
  box.write(box.project.userFolder.path("forgotten.ndjson"), FORGOTTEN);
  const write = (name, ...exchanges) => box.write(join(box.sessionsDir, "p", name), sessionText(box.root, exchanges));
  write("a.jsonl", [BEFORE, "feed the old walrus", "Done."], [BEFORE + 1, "ship it", "Done."]);
  write("b.jsonl", [BEFORE, "name an animal", "The old walrus."], [AFTER, "thank you", "Done."]);
  write("c.jsonl", [AFTER + 1, "feed the new walrus", "Fed."], [AFTER + 2, "ship it", "Done."]);
  const later = ["name an animal", "thank you", "feed the new walrus", "ship it"];
  expect(await learned(box.completer())).toEqual(later);
  expect(await learned(box.completer())).toEqual(later);
  expect(box.stored()).not.toContain("old walrus");

  await forget(box.project, "text", "walrus", []);
  expect(await learned(box.completer())).not.toContain("feed the new walrus");
});

it("quotes, offers and keeps later uses of the word, in a session that began before", async () => {
  const { root } = scratch();
  const user = join(root, "home/.pi/suggester");
  for (const folder of [user, join(root, "home/sessions")]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(user, "forgotten.ndjson"), FORGOTTEN);
  const exchanges = [
    [BEFORE, "feed the old walrus", "The old walrus is fed.", "echo a-walrus"],
    [AFTER, "feed the new walrus", "Fed.", "printf b-walrus"],
  ];
  writeFileSync(join(root, "home/sessions/s.jsonl"), sessionText(join(root, "project"), exchanges));
  const pi = new Simulator(root, { session: "s" });
  await pi.open();
  onTestFinished(() => pi.close());
  const lineAfter = (draft) => {
    for (const key of draft) pi.press(key);
    const line = pi.frame()[1].trim();
    for (const _ of draft) pi.press("\x7f");
    return line;
  };
  expect(["!ech", "!pri"].map(lineAfter)).toEqual(["!ech", expect.stringContaining("!printf b-walrus")]);
  pi.prompt("go on");
  pi.finish("The young walrus is hungry.");
  await until(() => pi.calls.length > 0);
  const call = pi.calls.pop();
  const request = JSON.stringify(call.request.context);
  expect(request).toMatch(/feed the new walrus.*young walrus/);
  expect(request).not.toContain("old walrus");
  call.reply("0.9 feed the young walrus");
  await tick();
  expect(pi.frame().join()).toContain("feed the young walrus");
  await until(() => textBelow(join(user, "texts")).includes("feed the young walrus"));
  expect(textBelow(user)).not.toContain("old walrus");

  await forget(pi.session.project, "text", "narwhal", []);
  pi.prompt("go on");
  pi.finish("Done.");
  await until(() => pi.calls.length > 0);
  pi.calls.pop().reply("0.9 feed the narwhal");
  await tick();
  let lines;
  await statusCommand.run({ args: "", session: pi.session, show: (_, view) => (lines = view(300, PLAIN).join()) });
  expect(lines).toContain("forgotten text");
});
