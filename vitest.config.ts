import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // An end-to-end test is a real pi process, which takes a core to start.
    maxWorkers: 2,
    testTimeout: 240_000,
    hookTimeout: 240_000,
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/e2e", "test/hosts"],
          // A worker's files share their modules, which take longer to load than most files take to run.
          isolate: false,
          unstubEnvs: true,
        },
      },
      {
        extends: true,
        test: { name: "e2e", include: ["test/e2e/*.test.ts"], globalSetup: "test/support/install-new-host.ts" },
      },
    ],
  },
});
