/** An argument that is a whole number from 1 to `most`, or `usual` when it is empty. Undefined for any other text. */
export function numberIn(text: string, { usual, most }: { usual: number; most: number }): number | undefined {
  const number = text === "" ? usual : Number(text);
  return /^\d*$/.test(text) && number >= 1 && number <= most ? number : undefined;
}
