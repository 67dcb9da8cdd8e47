import { Pi } from "../../test/support/terminal.ts";

export const round = (value) => Math.round(value * 100) / 100;
export const quantile = (values, share) =>
  round(values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)]);
export const median = (values) => quantile(values, 0.5);

/** pi with exactly the given extensions, and no test probe. */
export const bare = (ws, options) => new Pi(ws.command(options), 100, 40);

/** The moment at which pi next writes something that matches. */
export function written(pi, pattern = /./) {
  return new Promise<number>((resolve, reject) => {
    let text = "";
    const timer = setTimeout(() => reject(new Error(`pi never wrote ${pattern}:\n${pi.text()}`)), 60_000);
    const listener = pi.pty.onData((data) => {
      text += data;
      if (!pattern.test(text)) return;
      resolve(performance.now());
      clearTimeout(timer);
      listener.dispose();
    });
  });
}

/** An ordinary working conversation of about this many tokens: 500 in each exchange. */
export function conversation(tokens) {
  const sentence = (n) => `The parser in src/module${n % 97}.ts now handles case ${n}, and its tests pass. `;
  return Array.from({ length: tokens / 500 }, (_, n) => [
    `please look at case ${n} of the parser`,
    sentence(n).repeat(27),
  ]);
}
