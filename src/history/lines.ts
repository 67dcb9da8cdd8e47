import { open } from "node:fs/promises";

const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 0x0a;

export interface Line {
  /** At most `maxBytes` of the line. */
  bytes: Buffer;
  isCut: boolean;
  start: number;
  /** The offset after its newline. */
  end: number;
  /** A last line without a newline, which may still be growing. */
  isOpen: boolean;
}

/**
 * For other programs' history files, where one line can be 20 MB of image. `readNdjson` would decode and parse it all,
 * and cannot say where to resume.
 *
 * A file's lines from an offset, a chunk's worth at a time, in bounded memory however long a line is.
 * The next chunk overwrites their bytes: a gigabyte of fresh buffers would keep the collector busy.
 */
export async function* readLines(path: string, from: number, maxBytes: number): AsyncGenerator<Line[]> {
  const file = await open(path, "r");
  try {
    let parts: Buffer[] = [];
    let length = 0;
    const take = (part: Buffer): void => {
      if (length < maxBytes) parts.push(part.subarray(0, maxBytes - length));
      length += part.length;
    };
    const finish = (stop: number, isOpen: boolean): Line => {
      const bytes = parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts);
      const line = { bytes, isCut: length > maxBytes, start: stop - length, end: isOpen ? stop : stop + 1, isOpen };
      parts = [];
      length = 0;
      return line;
    };
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, (await file.stat()).size));
    let offset = from;
    for (;;) {
      const { bytesRead } = await file.read(buffer, 0, buffer.length, offset);
      if (bytesRead === 0) break;
      const chunk = buffer.subarray(0, bytesRead);
      const lines: Line[] = [];
      let start = 0;
      for (let stop = chunk.indexOf(NEWLINE); stop >= 0; stop = chunk.indexOf(NEWLINE, start)) {
        take(chunk.subarray(start, stop));
        start = stop + 1;
        if (length > 0) lines.push(finish(offset + stop, false));
        else parts = [];
      }
      take(length < maxBytes ? Buffer.from(chunk.subarray(start)) : chunk.subarray(start));
      offset += bytesRead;
      yield lines;
    }
    if (length > 0) yield [finish(offset, true)];
  } finally {
    await file.close();
  }
}
