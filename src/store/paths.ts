import { isAbsolute, relative, sep } from "node:path";

/** The path from the root, or undefined when it leads outside. */
export function inside(root: string, absolute: string): string | undefined {
  const path = relative(root, absolute).split(sep).join("/");
  return path === ".." || path.startsWith("../") || isAbsolute(path) ? undefined : path;
}
