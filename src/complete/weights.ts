/**
 * The constants of the mixture, fitted by test/complete/tune.ts. Most are logarithms of factors.
 * They say how far to trust each kind of evidence, and hold nothing about any word.
 */
export const WEIGHTS = {
  /** By source: for a word's frequency, for a match of the context, and the change as the history grows. */
  history: [-0.17, 0.06, 0.25],
  session: [0.59, -0.4, 0.18],
  reply: [0.64, 0.8, 0.18],
  pastReplies: [-0.08, -0.22, 0.18],
  names: [0.26, 0, 0.18],
  phrases: [-1.58, -0.15, -0.12],
  words: [1.27, 0, -0.12],
  /** By the length of the match. */
  level: [0.93, -0.93, -0.63, -0.14, 1.78],
  /** Exponents for levels 0, 1 and above: of the word's count, the context's count, and its different followers. */
  count: [0.59, 1.02, 1.05],
  total: [-0.45, -0.36, 0.57],
  kinds: [0, -0.2, -1.14],
  /** A prompt's first word: from the history, and from elsewhere. */
  opening: [0.96, -0.41],
  /** In the order of `traitsOf`. */
  traits: [-0.46, -0.34, -0.56, -0.31, 0.37, 0.36, 0.66],
  /** A word that no source knows, in the order of `noveltyOf`. */
  novelty: [-4.11, 2.57, -4.08, 0.49, 1.02],
};

export type Weights = typeof WEIGHTS;
