import { opendirSync } from "node:fs";
import { isKeyRelease, type KeyId, matchesKey } from "@mariozechner/pi-tui";
import type { Ghost } from "../../ghost/ghosts.ts";

/** Bounds the look at the working folder that Tab takes. */
const MAX_NAMES = 2000;

export type GhostAction = "accept" | "word" | "cycle" | "dismiss";

export interface KeyPress {
  data: string;
  draft: string;
  acceptKeys: readonly string[];
  cwd: string;
}

/** A cheap test that spares ordinary typing the search for a ghost. */
export function mayAct({ data, acceptKeys }: Pick<KeyPress, "data" | "acceptKeys">): boolean {
  return (
    !isKeyRelease(data) && [...acceptKeys, "alt+right", "down", "escape"].some((key) => matchesKey(data, key as KeyId))
  );
}

/** What a key does to a ghost. Undefined: it does its usual job. */
export function actionFor(press: KeyPress, ghost: Ghost): GhostAction | undefined {
  const { data, draft, acceptKeys, cwd } = press;
  const key = acceptKeys.find((each) => matchesKey(data, each as KeyId));
  if (key === "tab") return piWouldComplete(draft, cwd) ? undefined : "accept";
  if (key) return accepts(key, draft, ghost) ? "accept" : undefined;
  if (matchesKey(data, "alt+right")) return "word";
  if (matchesKey(data, "escape")) return "dismiss";
  return matchesKey(data, "down") && draft === "" && (ghost.candidate?.of ?? 0) > 1 ? "cycle" : undefined;
}

/** The name of a key that accepts this ghost, for the hint. */
export function acceptKeyName(acceptKeys: readonly string[], draft: string, ghost: Ghost): string | undefined {
  const key = acceptKeys.find((each) => accepts(each, draft, ghost));
  return key?.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
}

function accepts(key: string, draft: string, ghost: Ghost): boolean {
  return key !== "space" || (draft === "" && !ghost.isRisky);
}

function piWouldComplete(draft: string, cwd: string): boolean {
  const word = (/[^\s"'=]*$/.exec(draft.slice(-300))?.[0] ?? "").toLowerCase();
  if (word === "") return false;
  return /^[@.~]|[/\\]/.test(word) || hasNameStarting(word, cwd);
}

function hasNameStarting(start: string, cwd: string): boolean {
  try {
    const folder = opendirSync(cwd);
    try {
      for (let seen = 0, entry = folder.readSync(); entry && seen < MAX_NAMES; seen++, entry = folder.readSync()) {
        if (entry.name.toLowerCase().startsWith(start)) return true;
      }
    } finally {
      folder.closeSync();
    }
  } catch {
    // Then pi has nothing to complete either.
  }
  return false;
}
