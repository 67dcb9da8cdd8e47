/** Local completion has nothing to offer, so that every ghost is the model's. */
export const NO_COMPLETION = { completion: { enabled: false } };

export const events = (ws, type, sessionId = undefined) =>
  ws.journal(sessionId).filter(({ machine, event }) => machine === "suggestion" && event?.type === type);

/** Sends a prompt, and waits until the chart has finished with the turn. */
export async function settledTurn(ws, pi, prompt) {
  // An earlier turn's records may not be on disk yet, so they are told apart by time, not counted.
  const sentAt = Date.now();
  await pi.turn(prompt);
  await pi.until(() => {
    const last = ws.journal().findLast(({ machine, kind }) => machine === "suggestion" && kind === "transition");
    return events(ws, "SETTLED").some(({ at }) => at > sentAt) && last && !last.to.startsWith("generating");
  });
}

/** Runs a command and waits for its output, which may be wrapped. Returns the screen on one line. */
export async function command(pi, line, expected) {
  await pi.submit(line);
  const screen = () => pi.text().replace(/\s+/g, " ");
  await pi.until(() => screen().includes(expected), `"${expected}"`);
  return screen();
}

/** Tall enough for status to be shown in place. */
export const TALL = { rows: 60, cols: 120 };

/** Types a key at a time, as a person does. Text that arrives in one read is a paste. */
export async function typeKeys(pi, text) {
  for (const key of text) {
    const painted = pi.output.length;
    pi.type(key);
    await pi.until(() => pi.output.length > painted);
  }
}
