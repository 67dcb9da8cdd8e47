import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

// SmolLM2's makers publish the base model as bfloat16 safetensors only, and llama.cpp's converter needs Python.
// The input is pinned by hash, so nothing here validates it. Format: ggml's docs/gguf.md.

const ALIGNMENT = 32;
/** Q8_0 stores 32 weights as one 16-bit scale and 32 signed bytes. */
const BLOCK = { weights: 32, bytes: 34 };
const VALUE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };
const TENSOR = { float32: 0, q8: 8 };
const TOKEN = { normal: 1, control: 3 };

const TENSOR_NAMES: Record<string, string> = {
  embed_tokens: "token_embd",
  norm: "output_norm",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  q_proj: "attn_q",
  k_proj: "attn_k",
  v_proj: "attn_v",
  o_proj: "attn_output",
  gate_proj: "ffn_gate",
  up_proj: "ffn_up",
  down_proj: "ffn_down",
};

/** The rows of one attention head. */
const HEAD_SIZE = 64;

interface Tokenizer {
  added_tokens: { id: number }[];
  model: { vocab: Record<string, number>; merges: string[] };
}

interface Tensor {
  name: string;
  /** Rows and columns, or just a length. */
  shape: number[];
  /** Its weights, as bfloat16. */
  weights: Uint16Array;
}

/** Converts the model in `folder` to an 8-bit GGUF file. */
export async function convertToGguf(folder: string, target: string, signal: AbortSignal): Promise<void> {
  const tokenizer: Tokenizer = JSON.parse(await readFile(join(folder, "tokenizer.json"), "utf8"));
  const tensors = tensorsIn(await readFile(join(folder, "model.safetensors")));
  function* parts(): Generator<Buffer> {
    yield padded(header(metadata(tokenizer), tensors));
    for (const tensor of tensors) yield padded(convert(tensor));
  }
  await writeFile(target, parts(), { signal });
}

function tensorsIn(file: Buffer): Tensor[] {
  const dataStart = 8 + file.readUInt32LE();
  const table: Record<string, { shape: number[]; data_offsets: [number, number] }> = JSON.parse(
    file.toString("utf8", 8, dataStart),
  );
  return Object.entries(table)
    .filter(([name]) => name.endsWith(".weight"))
    .map(([name, { shape, data_offsets: offsets }]) => {
      const layer = /\.layers\.(\d+)\./.exec(name)?.[1];
      const part = TENSOR_NAMES[name.split(".").at(-2) ?? ""];
      const weights = new Uint16Array(file.buffer, dataStart + offsets[0], (offsets[1] - offsets[0]) / 2);
      return { name: `${layer ? `blk.${layer}.` : ""}${part}.weight`, shape, weights };
    });
}

/** The numbers are those of the model's config.json. */
function metadata({ model, added_tokens }: Tokenizer): Record<string, Buffer> {
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(model.vocab)) tokens[id] = token;
  const special = new Set(added_tokens.map(({ id }) => id));
  const types = tokens.map((_, id) => uint32(special.has(id) ? TOKEN.control : TOKEN.normal));
  const typed = (type: number, ...bytes: Buffer[]): Buffer => Buffer.concat([uint32(type), ...bytes]);
  const integer = (value: number): Buffer => typed(VALUE.uint32, uint32(value));
  const float = (value: number): Buffer => typed(VALUE.float32, Buffer.from(Float32Array.of(value).buffer));
  const list = (type: number, items: Buffer[]): Buffer =>
    typed(VALUE.array, uint32(type), uint64(items.length), Buffer.concat(items));
  return {
    "general.architecture": typed(VALUE.string, string("llama")),
    "llama.block_count": integer(30),
    "llama.context_length": integer(8192),
    "llama.embedding_length": integer(576),
    "llama.feed_forward_length": integer(1536),
    "llama.attention.head_count": integer(9),
    "llama.attention.head_count_kv": integer(3),
    "llama.attention.layer_norm_rms_epsilon": float(1e-5),
    "llama.rope.freq_base": float(100_000),
    "tokenizer.ggml.model": typed(VALUE.string, string("gpt2")),
    "tokenizer.ggml.pre": typed(VALUE.string, string("smollm")),
    "tokenizer.ggml.tokens": list(VALUE.string, tokens.map(string)),
    "tokenizer.ggml.token_type": list(VALUE.int32, types),
    "tokenizer.ggml.merges": list(VALUE.string, model.merges.map(string)),
    "tokenizer.ggml.bos_token_id": integer(0),
    "tokenizer.ggml.eos_token_id": integer(0),
    "tokenizer.ggml.add_bos_token": typed(VALUE.bool, Buffer.of(0)),
  };
}

function header(values: Record<string, Buffer>, tensors: Tensor[]): Buffer {
  const entries = Object.entries(values);
  const parts = [Buffer.from("GGUF"), uint32(3), uint64(tensors.length), uint64(entries.length)];
  for (const [key, value] of entries) parts.push(string(key), value);
  let offset = 0;
  for (const { name, shape } of tensors) {
    const type = shape.length === 1 ? TENSOR.float32 : TENSOR.q8;
    parts.push(string(name), uint32(shape.length), ...shape.toReversed().map(uint64), uint32(type), uint64(offset));
    offset += aligned(convertedSize(shape));
  }
  return Buffer.concat(parts);
}

function convertedSize([rows = 0, columns]: number[]): number {
  return columns === undefined ? rows * 4 : ((rows * columns) / BLOCK.weights) * BLOCK.bytes;
}

function convert({ name, shape, weights }: Tensor): Buffer {
  const [rows = 0, columns] = shape;
  if (columns === undefined) return Buffer.from(widen(weights).buffer);
  const converted = Buffer.alloc(convertedSize(shape));
  const isRotary = /attn_[qk]\./.test(name);
  for (let row = 0; row < rows; row++) {
    // llama.cpp rotates neighbouring rows of a head, where the original pairs its first half with its second.
    const inHead = row % HEAD_SIZE;
    const from = isRotary ? row - inHead + (inHead >> 1) + ((inHead & 1) * HEAD_SIZE) / 2 : row;
    quantize(widen(weights.subarray(from * columns, (from + 1) * columns)), converted, convertedSize([row, columns]));
  }
  return converted;
}

/** A bfloat16 is the upper half of a float32. */
function widen(weights: Uint16Array): Float32Array {
  const bits = new Uint32Array(weights);
  for (let at = 0; at < bits.length; at++) bits[at] = (bits[at] ?? 0) << 16;
  return new Float32Array(bits.buffer);
}

function quantize(row: Float32Array, target: Buffer, offset: number): void {
  for (let start = 0, to = offset; start < row.length; start += BLOCK.weights, to += BLOCK.bytes) {
    let largest = 0;
    for (let at = 0; at < BLOCK.weights; at++) largest = Math.max(largest, Math.abs(row[start + at] ?? 0));
    const scale = largest / 127;
    target.writeUInt16LE(float16(scale), to);
    for (let at = 0; at < BLOCK.weights; at++) target[to + 2 + at] = Math.round((row[start + at] ?? 0) / (scale || 1));
  }
}

/** The bits of a small number that is not negative. */
function float16(value: number): number {
  const exponent = Math.max(-14, Math.floor(Math.log2(value)));
  return ((exponent + 14) << 10) + Math.round(value / 2 ** (exponent - 10));
}

const aligned = (length: number): number => Math.ceil(length / ALIGNMENT) * ALIGNMENT;
const padded = (bytes: Buffer): Buffer => Buffer.concat([bytes], aligned(bytes.length));
const uint32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);
const uint64 = (value: number): Buffer => Buffer.from(Uint32Array.of(value, 0).buffer);
const string = (text: string): Buffer => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)]);
