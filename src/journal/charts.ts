import type { Chart } from "../../machines/chart.ts";
import { readinessChart } from "../../machines/readiness.ts";
import { reseedChart } from "../../machines/reseed.ts";
import { suggestionChart } from "../../machines/suggestion.ts";

export const CHARTS: readonly Chart[] = [suggestionChart, reseedChart, readinessChart];
