// A loaded machine must not fail a test, so waits that are short by default last longer here.
import { vi } from "vitest";
import { PATIENCE_MS } from "./wait.ts";

const { waitFor } = vi;
vi.waitFor = (check, options = PATIENCE_MS) => waitFor(check, options);

// A session that stops gives up on its writes after this time, and tests read what it wrote.
vi.mock("../../src/store/async.ts", async (original) => ({ ...(await original()), STOP_WAIT_MS: 5000 }));
