import { isUtf8 } from "node:buffer";

type Encoding = "utf8" | "utf16le" | "utf16be" | "latin1";

/** A file's text, and what it takes to write it back as it was saved. */
export interface Decoded {
  text: string;
  encoding: Encoding;
  bom: string;
}

export function decode(bytes: Buffer): Decoded {
  const encoding = encodingOf(bytes);
  const whole = encoding === "utf16be" ? Buffer.from(bytes).swap16().toString("utf16le") : bytes.toString(encoding);
  const text = whole.replace(/^\ufeff+/, "");
  return { text, encoding, bom: whole.slice(0, whole.length - text.length) };
}

export function encode({ text, encoding, bom }: Decoded): Buffer {
  if (encoding === "utf16be") return Buffer.from(bom + text, "utf16le").swap16();
  if (encoding !== "latin1") return Buffer.from(bom + text, encoding);
  // Anything wider than a byte is in a JSON string that we have just added, where an escape means the same.
  const escaped = text.replace(/[\u0100-\uffff]/g, (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return Buffer.from(escaped, "latin1");
}

function encodingOf(bytes: Buffer): Encoding {
  if (bytes.length >= 2 && bytes.length % 2 === 0) {
    // JSON opens with an ASCII character, so a zero byte gives UTF-16 away even with no BOM.
    if (bytes.readUInt16LE() === 0xfeff || bytes[1] === 0) return "utf16le";
    if (bytes.readUInt16BE() === 0xfeff || bytes[0] === 0) return "utf16be";
  }
  return isUtf8(bytes) ? "utf8" : "latin1";
}
