/**
 * The constants of the mixture, fitted by tools/tune/tune.ts. Most are logarithms of factors.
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

/** The network that blends the counts with the language model, fitted by tools/tune/tune-blend.ts. */
export const BLEND: number[][] = [
  [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
  [
    -0.26, 0.13, -0.12, 0.27, 0.32, 0.11, -0.25, 0.08, -0.12, -0.06, -0.1, 0.57, 0.78, -0.01, -0.23, 0.2, 0.01, 0.16,
    0.28, -0.83, 0.17, -0.11, 0.23, 0.4,
  ],
  [0, 0, 0, 0, 0, 0, -0.01, -0.02, 0, 0, 0, -0.01, -0.01, -0.01, 0, 0, 0, 0, 0, 0, 0, 0, 0, -0.02],
  [
    0.7, -0.4, 0.11, -0.17, 0.56, 0.18, 0.07, 0.52, 0.94, 0.17, -0.54, -1.21, -0.96, -0.29, -0.75, -0.83, 0.26, 0.04,
    0.66, 0.91, 0.03, -0.09, -1, -1.06,
  ],
  [
    0.41, -0.73, 0.02, -0.12, 0.15, 0.17, 0.11, 0.73, 0.03, 1.05, 0.59, 0, -0.71, 0, 0.64, -0.99, -0.49, -0.07, -0.84,
    -1.2, -0.57, -0.57, -0.12, -0.95,
  ],
  [
    -0.12, 0.53, -0.82, 0.14, 0.34, 0.27, -0.66, 0.17, 1.27, -0.05, 0.15, 1.19, -1.46, 0.24, -0.56, 0.28, 0.17, 0.49,
    0.47, -0.08, 0.63, -0.25, 0.05, 1.49,
  ],
  [
    -0.24, 0.03, -0.37, -0.16, -0.44, -0.31, 1.02, -0.03, -1.09, 0.27, 0.26, 0.3, -0.9, -1.2, 0.76, 0.14, -0.15, 0.05,
    -0.05, -0.6, -0.2, 0.18, 0.21, -0.68,
  ],
  [
    -0.03, 0, -0.03, 0, 0, 0.06, 0.01, -0.05, 0, -0.01, -0.01, -0.03, -0.05, 0, -0.01, -0.01, 0, 0, 0.01, 0, 0.04, 0.01,
    0.03, -0.02,
  ],
  [
    -0.42, 0.26, 0.09, 0.37, 0.21, 0.38, -0.38, -0.08, -0.38, 0, -0.18, 0.6, 1.16, -0.19, -0.48, 0.2, 0.06, 0.22, 0.43,
    -0.7, 0.4, -0.12, 0.03, 0.69,
  ],
  [
    0.55, -0.01, -0.79, 0, 0.13, 0.09, 2, 0.64, -0.18, 0.46, 0.32, -0.71, -0.92, 0.09, 0.66, 0.29, 0.41, -0.32, 0.24,
    -0.62, 0.51, 0.12, -0.08, -0.97,
  ],
];
