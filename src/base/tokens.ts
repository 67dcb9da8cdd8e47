export const CHARS_PER_TOKEN = 4;
export const FILE_BYTES_PER_TOKEN = 3.5;

export function tokensOfChars(chars: number): number {
  return Math.ceil(chars / CHARS_PER_TOKEN);
}

export function tokensOfFileBytes(bytes: number): number {
  return Math.ceil(bytes / FILE_BYTES_PER_TOKEN);
}
