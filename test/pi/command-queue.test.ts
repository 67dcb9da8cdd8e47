import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { CommandQueue, takeUnsaid } from "../../src/pi/command-queue.ts";

it("the end of a session waits for its commands, and names those that failed or were still asking", async () => {
  const commands = new CommandQueue();
  const ran = [];
  let isAsking = false;
  commands.add("off", () => sleep(30).then(() => ran.push("off") > 0));
  commands.add("config set a b", async () => false);
  commands.add("trust", () => new Promise(() => (isAsking = true)));
  commands.add("forget my secret", async () => ran.push("forget") > 0);
  await commands.end(() => isAsking);
  expect(ran).toEqual(["off"]);
  expect(takeUnsaid()).toEqual(
    ["config", "trust", "forget"].map(
      (name) => `suggester: /suggester ${name} did not finish before the session ended. Run it again.`,
    ),
  );
});
