import { defineConfig } from "vitest/config";

const PATIENCE = { testTimeout: 240_000, hookTimeout: 240_000, setupFiles: ["test/support/patience.ts"] };

export default defineConfig({
  test: {
    // An end-to-end test is a real pi process, which takes a core to start and then mostly waits. Three fill two cores.
    maxWorkers: 3,
    projects: [
      {
        test: {
          ...PATIENCE,
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/e2e", "test/hosts"],
          // A worker's files share their modules, which take longer to load than most files take to run.
          isolate: false,
          unstubEnvs: true,
        },
      },
      {
        test: {
          ...PATIENCE,
          name: "e2e",
          include: ["test/e2e/*.test.ts"],
          globalSetup: "test/support/install-new-host.ts",
          // On a loaded machine, a test can outrun pi and wait in vain. A failed assertion, such as a leak, is never retried.
          retry: { count: process.env.CI ? 1 : 0, condition: /^Timed out waiting/ },
        },
      },
    ],
  },
});
