import { tokensOfChars } from "../journal/usage.ts";
import { plainText } from "../safety/text.ts";
import type { Command } from "./command.ts";

export const guidance: Command = {
  name: "guidance",
  summary: "Show the card that tells the agent how to use CodeGraphContext",
  async run({ args, session, show }) {
    if (args) throw new Error("/suggester guidance takes no arguments. The card has no off switch.");
    const gate = session.guidance;
    const status = gate.status();
    const card = gate.preview();
    if (card === undefined) return show("Guidance", () => [status]);
    const size = `${card.length} characters, about ${tokensOfChars(card.length)} tokens`;
    const heading = gate.isDelivered() ? `The card (${size}):` : `The card, not sent so far (${size}):`;
    await show("Guidance", (_width, paint) => [status, "", paint.bold(heading), ...plainText(card).split("\n")]);
  },
};
