import { defineConfig } from "vitest/config";

export default defineConfig({ test: { include: ["test/charts/*.test.ts"], testTimeout: 60_000 } });
