import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { ZodType } from "zod";
import { isNewer, parseObject } from "./ndjson.ts";
import type { StateFolder } from "./state-folder.ts";

const MAX_BYTES = 4 * 2 ** 20;

/** A small file that holds one JSON object, and in it `"v": 1`. */
export interface JsonFile<Value> {
  /** Undefined when it is missing or damaged. Rejects when it cannot be read, or is from a newer release. */
  read(): Promise<Value | undefined>;
  /** Undefined removes it. */
  write(value: Value | undefined): Promise<void>;
}

export function jsonFile<Value extends object>(
  folder: StateFolder,
  name: string,
  schema: ZodType<Value>,
): JsonFile<Value> {
  return {
    async read() {
      const stored = parseObject(legacyHookDecode((await folder.read(name, MAX_BYTES)) ?? Buffer.alloc(0)));
      if (isNewer(stored, 1)) throw new Error(`${folder.path(name)} is from a newer release; update pi-suggester`);
      return schema.safeParse(stored).data;
    },
    async write(value) {
      if (!value) return folder.remove(name);
      const text = `${JSON.stringify({ v: 1, ...value }, null, 2)}\n`;
      if (Buffer.byteLength(text) > MAX_BYTES) throw new Error(`${folder.path(name)} is full (${MAX_BYTES} bytes)`);
      await folder.write(name, text);
    },
  };
}
