import { expect, it } from "vitest";
import { ShellCompleter } from "../../src/completion/shell.ts";
import { sandbox } from "../history/sandbox.ts";

const ran = (command, exitCode = 0) => ({ role: "bashExecution", command, exitCode, output: "" });

/** What follows a draft, after an earlier session of a project and with the present session's messages. */
async function after(draft, earlier, { messages = [], cwd } = {}) {
  const box = sandbox();
  box.session("p/earlier.jsonl", ["hello", ...earlier], cwd);
  const { history } = await box.loaded();
  const host = { branch: () => ({ messages }), repaint() {} };
  let reading;
  const tasks = {
    run(task) {
      reading = task();
    },
  };
  const shell = new ShellCompleter({ host, tasks, project: box.project }, history);
  shell.prepare();
  await reading;
  return shell.after(draft);
}

it("never offers a command of the agent's", async () => {
  const call = { type: "toolCall", id: "1", name: "bash", arguments: { command: "git checkout README.md" } };
  const agent = [
    { role: "assistant", content: [call] },
    { role: "toolResult", toolName: "bash", toolCallId: "1", content: [], isError: false },
  ];
  expect(await after("!git ch", agent, { messages: [...agent, ran("git cherry main")] })).toEqual(["erry main"]);
});

it.each(["docker compose down pgadmin", "docker compose stop && rm -rf volumes"])("offers all of %s", async (line) => {
  expect(await after("!docker c", [ran(line)])).toEqual([line.slice("docker c".length)]);
});

it("offers no part of a line that holds a secret, or of another project's", async () => {
  expect(await after("!mysql", [ran("mysql -u root --password=Shellcanary19")])).toEqual([]);
  expect(await after("!make", [ran("make all")], { cwd: "/elsewhere" })).toEqual([]);
});

it("puts a line that has ever worked before a newer one that never has, and otherwise the newest first", async () => {
  const lines = [ran("git stash"), ran("git status --short"), ran("git status --short", 128)];
  const messages = [ran("git stauts | grep x", 1), ran("git stauts --short", 1)];
  expect(await after("!git st", lines, { messages })).toEqual(["atus --short", "ash", "auts | grep x", "auts --short"]);
});
