import { describe, expect, test } from "vitest";
import { mainHost, until, workspace } from "../support/index.ts";
import { Screen } from "../support/screen.ts";

test("the screen shows whole frames only, wherever the output is cut", async () => {
  const output = ["one", "two"].map((word) => `\x1b[?2026h\x1b[H\x1b[2J${word}\r\n${word}\x1b[?2026l`).join("");
  for (const size of [1, 3, 7, 40]) {
    const screen = new Screen(10, 2);
    const seen = new Set([" "]);
    for (let at = 0; at < output.length; at += size) {
      screen.write(output.slice(at, at + size));
      await new Promise((resolve) => screen.terminal.write("", resolve));
      seen.add(screen.rows().join(" "));
    }
    expect([...seen]).toEqual([" ", "one one", "two two"]);
  }
});

// The other tests are only as true as the harness, so it is checked against plain pi.
describe.each([mainHost])("the harness on the $name host", (host) => {
  test.each(["openai-completions", "anthropic-messages", "openai-responses"])("speaks %s", async (api) => {
    const ws = await workspace(host, { api, settings: { retry: { enabled: false, provider: { maxRetries: 0 } } } });
    const read = { name: "read", arguments: { path: "README.md" } };
    const usage = { input: 7, output: 3, cacheRead: 900 };
    ws.provider.next("agent", { thinking: "Hm.", toolCalls: [read] }, { text: "Read it.", usage });
    ws.provider.next("agent", { status: 401 }, { fault: "cut" }, { fault: "endless" });
    const rpc = ws.rpc({ extensions: [] });
    const ends = () => rpc.events().filter((event) => event.type === "agent_end");
    const turn = async (meanwhile = async () => {}) => {
      const before = ends().length;
      rpc.send({ type: "prompt", message: "go", streamingBehavior: "followUp" });
      await meanwhile();
      return (await until(() => ends()[before])).messages.filter((message) => message.role === "assistant");
    };

    expect(await turn()).toMatchObject([
      { content: [{ thinking: "Hm." }, read], stopReason: "toolUse" },
      { content: [{ text: "Read it." }], stopReason: "stop", usage },
    ]);
    expect(ws.provider.log[1].raw).toContain("A sample project");
    expect(await turn()).toMatchObject([{ errorMessage: expect.stringContaining("invalid api key") }]);
    expect(await turn()).toMatchObject([{ stopReason: "error" }]);
    await turn(() => ws.provider.waitFor("agent", 5).then(() => rpc.send({ type: "abort" })));
    await until(() => ws.provider.log[4].aborted);
    expect(ws.provider.log.map((request) => request.aborted)).toEqual([false, false, false, false, true]);
  });

  test("drives the terminal", async () => {
    const ws = await workspace(host);
    const session = ws.writeSession([["an old prompt", "An old answer."]]);
    const pi = await ws.start({ extensions: [], args: ["--session", session] });
    await pi.waitFor("An old answer.");
    await pi.turn("hello");
    await pi.waitFor("Done.");
    await pi.during("resources_discover", () => pi.submit("/reload"));
    pi.type("a dräft 字");
    await pi.waitForTyped("a dräft 字");
    await pi.press("backspace", "backspace");
    pi.resize(40);
    expect(await pi.waitForTyped("a dräft")).toMatchObject({ ghost: "" });
    expect(await pi.quit()).toMatchObject({ exitCode: 0 });
    expect(ws.provider.log.map((request) => request.prompt)).toEqual(["hello"]);
    expect(await ws.run({ extensions: [], args: ["-p", "again"] })).toMatchObject({ code: 0, stdout: "Done.\n" });
  });
});
