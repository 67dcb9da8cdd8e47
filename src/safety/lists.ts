// The one reader of a reply's form: its lists, its options and its questions.

const MAX_REPLY_CHARS = 16_000;
const CODE_BLOCK = /(```|^~~~)[\s\S]*?(?:\1|$(?![\s\S]))/gm;
/** `1.`, `**2)**`, `### 3.`, `Step 4:`, `Option B`, `| 5 |`. The groups are the word, if there is one, and the label. */
const NUMBERED =
  /^(?:[-*] )?(?:#{1,6} |\| ?)?[*_(#]{0,3}(?:(step|phase|stage|task|option|approach|finding|issue) #?)?(\d{1,2}|[a-h])(?:\*{0,2}[.):]\*{0,2}\s|[、．：]| ?\| | [-–—] )/i;
const BULLET = /^[-*+•] /;
const CHECKBOX = /^[-*+] \[[ x]\] /i;
const NAMES_OPEN_WORK =
  /\b(?:plan|steps|phases|to-?dos?|tasks|roadmap|findings|found|issues|problems|bugs|concerns|gaps|options|approaches|alternatives|ways|next|remaining|left|follow-ups|recommendations|suggestions)\b/i;

export interface Item {
  /** Its number, or its letter in lower case. A bullet has none. */
  label: string;
  /** Its first line, after the label. */
  text: string;
  /** Its first line as written, and that line's place in the text without its code blocks. */
  line: string;
  row: number;
}

export interface List {
  heading: string;
  items: Item[];
  /** Its heading or labels say that it is work to do. Any other numbered list only might be. */
  isNamed: boolean;
}

/** The items of a reply's last numbered or lettered list, which may stand in one line: "(a) this, or (b) that". */
export function itemsOf(reply: string): Item[] {
  const lines = reply.slice(-MAX_REPLY_CHARS).replace(/ (?=\(?[a-e1-5]\) |Option [A-E1-5]:)/g, "\n");
  return listsIn(lines).findLast(({ items }) => items[1]?.label)?.items ?? [];
}

/** Numbered items belong together while they count up, whatever lies between. Bullets count only under a telling heading. */
export function listsIn(reply: string): List[] {
  const lists: List[] = [];
  const awaiting = new Map<string, List>();
  let bullets: List | undefined;
  let heading = "";
  for (const [row, whole] of withoutCode(reply).split("\n").entries()) {
    const line = /^(?:\s{3}|\t)/.test(whole) ? "" : whole.slice(0, 300).trim();
    const [start = "", word = "", label = ""] = NUMBERED.exec(line.toLowerCase()) ?? [];
    let joined: List | undefined;
    if (label) {
      const style = `${word}${line.startsWith("#") ? "#" : ""}`;
      // Markdown lets every item be written as `1.`.
      const isRepeat = label === "1" && heading === "" && awaiting.get(`${style}2`) === lists.at(-1);
      const isNamed = word !== "" || namesWork(heading);
      joined = awaiting.get(style + (isRepeat ? "2" : label)) ?? { heading, items: [], isNamed };
      awaiting.delete(style + label);
      awaiting.set(style + successor(label), joined);
      [bullets, heading] = [undefined, ""];
    } else if (!BULLET.test(line)) {
      if (line !== "" && !line.startsWith("|")) [bullets, heading] = [undefined, line];
    } else if (BULLET.test(whole) && (CHECKBOX.test(line) || (/^#|[:*]$/.test(heading) && namesWork(heading)))) {
      bullets ??= { heading, items: [], isNamed: true };
      joined = bullets;
    }
    if (joined?.items.push({ label, text: line.slice(start.length).trim(), line, row }) === 1) lists.push(joined);
  }
  return lists;
}

export function withoutCode(reply: string): string {
  return reply.replace(CODE_BLOCK, "");
}

/** A text's sentences and lines. The stop after an item's label ends none. */
export function sentencesOf(text: string): string[] {
  return text.split(/(?<=[.!?])(?<!^\W*\w\.)[ \t]+|(?<=[。！？])|\n/m).map((each) => each.trim());
}

/** The questions that a reply asks outside its code, in order. */
export function questionsOf(reply: string): string[] {
  const prose = withoutCode(reply).replace(/`[^`\n]*\?[^`\n]*`/g, "");
  return sentencesOf(prose).filter((sentence) => /\p{L}.*[?？]\W{0,3}$/u.test(sentence.slice(-200)));
}

/** The last sentence decides: "Step 1 is done. What changed:" heads a report, and "Done. Remaining:" a plan. */
function namesWork(heading: string): boolean {
  const sentence = heading.split(/[.!?] /).at(-1) ?? "";
  return NAMES_OPEN_WORK.test(sentence) && !/\b(?:done|fixed|completed?|implemented|changed)\b/i.test(sentence);
}

function successor(label: string): string {
  return /\d/.test(label) ? String(Number(label) + 1) : String.fromCharCode(label.charCodeAt(0) + 1);
}
