/**
 * The constants of the mixture, fitted by tools/tune/tune.ts. Most are logarithms of factors.
 * They say how far to trust each kind of evidence, and hold nothing about any word.
 */
export const WEIGHTS = {
  /** By source: for a word's frequency, for a match of the context, and the change as the history grows. */
  history: [-0.08, 0.12, 0.26],
  session: [0.53, -0.17, -0.07],
  reply: [0.72, 0.71, 0.07],
  pastReplies: [-0.06, -0.11, 0.1],
  names: [-0.17, 0, -0.11],
  phrases: [-1.49, 0.11, -0.12],
  words: [1.23, 0, -0.19],
  /** By the length of the match. */
  level: [0.87, -0.96, -0.4, -0.01, 1.84],
  /** Exponents for levels 0, 1 and above: of the word's count, the context's count, and its different followers. */
  count: [0.59, 1.05, 1.11],
  total: [-0.39, -0.38, 0.47],
  kinds: [0, -0.23, -1.33],
  /** A prompt's first word: from the history, and from elsewhere. */
  opening: [1.35, -0.99],
  /** In the order of `traitsOf`. */
  traits: [-0.42, -0.41, -0.52, -0.17, 0.35, 0.54, 0.59],
  /** A word that no source knows, in the order of `noveltyOf`. */
  novelty: [-3.94, 3.17, -4.11, 0.55, 0.99],
};
