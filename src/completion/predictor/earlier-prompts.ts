const KEY_LENGTH = 2;
const OTHER_PROJECT = 0.6;

interface Sent {
  text: string;
  count: number;
  /** The number of the last prompt that had this text, and its project. */
  last: number;
  project: string;
}

/** The prompts that were sent, by how they begin. */
export class EarlierPrompts {
  private readonly byText = new Map<string, Sent>();
  private readonly byStart = new Map<string, Sent[]>();
  private count = 0;

  /** Call in time order. */
  add(text: string, project: string): void {
    const sent = this.byText.get(text) ?? { text, count: 0, last: 0, project };
    Object.assign(sent, { count: sent.count + 1, last: ++this.count, project });
    if (sent.count > 1) return;
    this.byText.set(text, sent);
    for (const start of new Set([text.slice(0, 1), text.slice(0, KEY_LENGTH)])) {
      if (!this.byStart.get(start)?.push(sent)) this.byStart.set(start, [sent]);
    }
  }

  /** Those that the draft begins, the likeliest first. */
  continuing(draft: string, project: string): string[] {
    const weightOf = (sent: Sent): number =>
      (sent.project === project ? 1 : OTHER_PROJECT) * (sent.count + 20 / (this.count - sent.last + 10));
    return (this.byStart.get(draft.slice(0, KEY_LENGTH)) ?? [])
      .filter(({ text }) => text.length > draft.length && text.startsWith(draft))
      .sort((a, b) => weightOf(b) - weightOf(a))
      .map(({ text }) => text);
  }
}
