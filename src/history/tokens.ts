export const UNSPACED_SCRIPTS = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const LETTER = String.raw`(?:\w|(?![${UNSPACED_SCRIPTS}])[\p{L}\p{N}\p{M}\u200c])`;
const JOINER = "[-./'’]";
/** A word, path or identifier; a line break; or any other single character with its marks. */
const TOKEN = new RegExp(
  String.raw`${LETTER}+(?:${JOINER}${LETTER}+)*|\n\s*|\p{RI}{2}|\S(?:\p{M}|\p{Emoji_Modifier}|\u200d\S)*`,
  "gu",
);
/** The same for ASCII text, and several times as fast. */
const ASCII_TOKEN = /\w+(?:[-./']\w+)*|\n\s*|\S/g;
const NOT_ASCII = /[^\s -~]/;
const WORD = new RegExp(`^${LETTER}`, "u");
const ONLY_JOINER = new RegExp(`^${JOINER}$`);

export const UNSPACED = new RegExp(`[${UNSPACED_SCRIPTS}]`, "u");
/** Stands before and after each text. */
export const EDGE = "\0";

export interface Token {
  text: string;
  /** Whether a space comes before it. */
  isSpaced: boolean;
}

/** In scripts without spaces each character is a token, so no dictionary is needed. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  let end = 0;
  for (const token of text.match(NOT_ASCII.test(text) ? TOKEN : ASCII_TOKEN) ?? []) {
    const index = text.indexOf(token, end);
    tokens.push({ text: token[0] === "\n" ? "\n" : token, isSpaced: index > end });
    end = index + token.length;
  }
  return tokens;
}

export function isWord(token: string): boolean {
  return WORD.test(token);
}

/** Where the next token is wanted. */
export interface Position {
  /** The tokens before it, in lower case. */
  context: string[];
  /** As much of it as is typed. */
  typed: string;
  /** Whether a space comes before it; undefined while that is still open. */
  isSpaced: boolean | undefined;
}

const DRAFT_WINDOW = 200;

export function positionAfter(draft: string): Position {
  const tokens = tokenize(draft.slice(-DRAFT_WINDOW));
  const endsInSpace = /[^\S\n]$/.test(draft.slice(-1));
  let open: Token | undefined;
  if (!endsInSpace) {
    const [before, last] = [tokens.at(-2), tokens.at(-1)];
    if (last && isWord(last.text)) open = tokens.pop();
    else if (before && last && !last.isSpaced && ONLY_JOINER.test(last.text) && isWord(before.text)) {
      open = { text: before.text + last.text, isSpaced: before.isSpaced };
      tokens.length -= 2;
    }
  }
  return {
    context: [EDGE, ...tokens.map((token) => token.text.toLowerCase())],
    typed: open?.text ?? "",
    isSpaced: open ? open.isSpaced : endsInSpace || undefined,
  };
}
