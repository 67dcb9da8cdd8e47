import { askChart } from "./ask.ts";
import type { Chart } from "./chart.ts";
import { readinessChart } from "./readiness.ts";
import { reseedChart } from "./reseed.ts";
import { suggestionChart } from "./suggestion.ts";

export const CHARTS: readonly Chart[] = [suggestionChart, askChart, reseedChart, readinessChart];
