// One pi's worth of seeding, for test/e2e/seeder-processes.test.ts. It reports by IPC, and its model answers when told to.
import { once } from "node:events";
import { DEFAULT_CONFIG } from "../../src/config/schema.ts";
import { Seeding } from "../../src/seed/index.ts";
import { openProject } from "../../src/store/project.ts";
import { MODEL, reply, submit } from "./samples.ts";

const context = {
  project: openProject(process.cwd()),
  journal: {
    saved: () => undefined,
    transition: (_, __, ___, to) => process.send({ state: to.state }),
    note: (_, topic, data) => topic === "run" && process.send({ outcome: data.outcome }),
    keep() {},
    defect: (error) => process.send({ defect: String(error) }),
  },
  settings: { current: () => DEFAULT_CONFIG },
  host: { sessionFile: "session.jsonl", hasActiveTools: () => true, notify() {} },
};
const gateway = {
  access: () => ({ model: MODEL, thinking: undefined }),
  callFor:
    () =>
    async ({ signal }) => {
      process.send({ asked: true });
      await once(process, "message", { signal }).catch(() => {});
      return reply(signal.aborted ? { failure: "aborted" } : [submit({ brief: `By ${process.pid}.` })]);
    },
};
const seeding = new Seeding(context, { gateway, masking: { isPossible: () => false } });

process.on("message", (message) => {
  if (message === "turn") seeding.turnCompleted();
  if (message === "seed") process.send({ seed: seeding.background(99) });
  if (message === "reseed") seeding.request();
});
process.send({ ready: true });
