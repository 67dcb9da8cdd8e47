import { appendFileSync } from "node:fs";

/** A pi extension that only watches: it tells the test when pi is ready and when a run has ended. */
export default function probe(pi) {
  for (const name of ["resources_discover", "agent_end", "session_compact", "session_tree"]) {
    pi.on(name, () => {
      // After pi has finished with the event.
      setTimeout(() => appendFileSync(process.env.PI_TEST_EVENTS, `${name}\n`));
    });
  }
}
