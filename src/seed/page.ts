import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { redact } from "../safety/secrets.ts";
import { plainText } from "../safety/text.ts";
import { readBytes, type TextFile } from "./repository.ts";

/** Longer than a private key, so that a page which begins or ends inside one still hides it. */
const MARGIN_BYTES = 8192;
const FOOTER_BYTES = 80;

/** The file's text from `offset`, redacted, in at most `maxBytes` with the line that says how to go on. */
export async function readPage(file: TextFile, offset: number, maxBytes: number): Promise<string> {
  if (offset >= file.size) return `[The file has ${file.size} bytes.]`;
  const base = Math.max(0, offset - MARGIN_BYTES);
  const bytes = await readBytes(file, base, offset - base + maxBytes + MARGIN_BYTES);
  const whole = clean(bytes);
  // Where a byte position lands once keys are masked: as far as the cleaned start agrees with the cleaned whole.
  const place = (position: number): number =>
    position >= bytes.length ? whole.length : commonLength(whole, clean(bytes.subarray(0, position)));
  const start = characterStart(bytes, offset - base);
  const from = place(start);

  // A mask or a replaced byte can be longer than what it stands for, hence the second try.
  for (let length = maxBytes; ; ) {
    await yieldToEventLoop();
    const end = characterStart(bytes, Math.min(start + length, bytes.length));
    const footer = base + end < file.size ? `\n[${file.size} bytes in all. Continue with offset ${base + end}.]` : "";
    const page = whole.slice(from, place(end)) + footer;
    const size = Buffer.byteLength(page);
    if (size <= maxBytes || length <= FOOTER_BYTES) return page;
    length = Math.max(FOOTER_BYTES, Math.floor((length * maxBytes) / size) - FOOTER_BYTES);
  }
}

export function clean(bytes: Buffer): string {
  return redact(plainText(bytes.toString()));
}

function characterStart(bytes: Buffer, position: number): number {
  let start = position;
  while (start > Math.max(0, position - 3) && ((bytes[start] ?? 0) & 0xc0) === 0x80) start--;
  return start;
}

function commonLength(a: string, b: string): number {
  if (a.startsWith(b)) return b.length;
  let length = 0;
  while (length < b.length && a[length] === b[length]) length++;
  return length;
}
