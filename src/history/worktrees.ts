import { dirname } from "node:path";
import { readNdjson } from "../store/ndjson.ts";
import { openProject, type Project } from "../store/project.ts";

const FILE = "worktrees.ndjson";
const MAX_BYTES = 16 * 1024 * 1024;

/** From `at` on, the checkout at `root` belonged to the project at `mainRoot`. */
interface Row extends Pick<Project, "root" | "mainRoot"> {
  at: number;
}

/** Tells a folder's project. Git keeps nothing of a removed worktree, so we note each one that we see. */
export class Worktrees {
  private readonly project: Project;
  private readonly startedAt = Date.now();
  private readonly present = new Map<string, Pick<Project, "root" | "mainRoot" | "isRepository">>();
  /** By root, oldest first: another project may use the same path later. */
  private readonly rows = new Map<string, Row[]>();
  private readonly unsaved: Row[] = [];
  private reading: Promise<unknown> | undefined;

  constructor(project: Project) {
    this.project = project;
  }

  /** Reads the notes, once. Never rejects. */
  async load(): Promise<void> {
    const { userFolder } = this.project;
    const take = ({ v, at, root, mainRoot }: Record<string, unknown>): void => {
      if (v === 1 && typeof at === "number" && typeof root === "string" && typeof mainRoot === "string")
        this.add({ at, root, mainRoot });
    };
    this.reading ??= userFolder
      .read(FILE, MAX_BYTES)
      .then((bytes) => readNdjson(bytes, take))
      .catch((error: unknown) => userFolder.report(error));
    await this.reading;
  }

  /** The main root of the project that a folder was in at a time. Empty for an empty `cwd`. */
  projectOf(cwd: string, time = Date.now()): string {
    if (!cwd) return "";
    const { root, mainRoot, isRepository } = this.present.get(cwd) ?? openProject(cwd, { home: this.project.home });
    this.present.set(cwd, { root, mainRoot, isRepository });
    if (mainRoot !== root && !this.rows.has(root)) this.note(root, mainRoot);
    const rows = this.rowsAbove(cwd);
    const row = rows.findLast(({ at }) => at <= time) ?? rows[0];
    // A checkout that is there now knows better than the last note.
    const isThere = isRepository && root.length >= (row?.root.length ?? 0);
    return !row || (isThere && (row === rows.at(-1) || root !== row.root)) ? mainRoot : row.mainRoot;
  }

  /** Stores the present checkout, if its path would suggest another project, and the worktrees seen. Never rejects. */
  async save(): Promise<void> {
    const { root, mainRoot, userFolder } = this.project;
    await this.load();
    if ((this.rowsAbove(root).at(-1)?.mainRoot ?? root) !== mainRoot && this.project.isRepository)
      this.note(root, mainRoot);
    const lines = this.unsaved.splice(0).map((row) => `${JSON.stringify({ v: 1, ...row })}\n`);
    if (lines.length > 0)
      await userFolder.append(FILE, `\n${lines.join("")}`).catch((error: unknown) => userFolder.report(error));
  }

  private note(root: string, mainRoot: string): void {
    const row = { at: this.startedAt, root, mainRoot };
    this.add(row);
    this.unsaved.push(row);
  }

  private add(row: Row): void {
    this.rows.set(row.root, [...(this.rows.get(row.root) ?? []), row]);
  }

  private rowsAbove(folder: string): Row[] {
    return this.rows.get(folder) ?? (dirname(folder) === folder ? [] : this.rowsAbove(dirname(folder)));
  }
}
