/**
 * The constants of the mixture, fitted by test/complete/tune.ts. Most are logarithms of factors.
 * They say how far to trust each kind of evidence, and hold nothing about any word.
 */
export const WEIGHTS = {
  /** By source: for a word's frequency, for a match of the context, and the change as the history grows. */
  history: [-0.24, 0.18, 0.25],
  session: [0.63, -0.37, 0.02],
  reply: [0.51, 0.72, 0.09],
  pastReplies: [-0.15, -0.29, 0.08],
  names: [0.35, 0, -0.02],
  phrases: [-1.79, 0.05, -0.09],
  words: [1.26, 0, -0.05],
  /** By the length of the match. */
  level: [0.85, -0.99, -0.53, -0.09, 2.14],
  /** Exponents for levels 0, 1 and above: of the word's count, the context's count, and its different followers. */
  count: [0.6, 0.98, 0.96],
  total: [-0.45, -0.39, 0.52],
  kinds: [0, -0.16, -1.16],
  /** A prompt's first word: from the history, and from elsewhere. */
  opening: [1.02, -0.33],
  /** In the order of `traitsOf`. */
  traits: [-0.5, -0.35, -0.45, -0.37, 0.47, 0.49, 0.64],
  /** A word that no source knows, in the order of `noveltyOf`. */
  novelty: [-3.99, 2.81, -4.21, 0.53, 0.99],
};

export type Weights = typeof WEIGHTS;

/** The network that blends the counts with the language model, fitted by test/complete/tune-blend.ts. */
export const BLEND: number[][] = [];
