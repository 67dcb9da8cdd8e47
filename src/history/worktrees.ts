import { dirname } from "node:path";
import { Log } from "../store/log.ts";
import { looseName, realPath } from "../store/paths.ts";
import { openProject, type Project } from "../store/project.ts";

const FILE = { name: "worktrees.ndjson", maxBytes: 16 * 1024 * 1024 };

/** From `at` on, the checkout at `root` belonged to the project at `mainRoot`. */
interface Row extends Pick<Project, "root" | "mainRoot"> {
  at: number;
}

/** Tells a folder's project. Git keeps nothing of a removed worktree, so we note each one that we see. */
export class Worktrees {
  private readonly project: Project;
  private readonly startedAt = Date.now();
  private readonly present = new Map<string, Pick<Project, "cwd" | "root" | "mainRoot" | "isRepository">>();
  /** By the root's loose name, oldest first: another project may use the same path later. */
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
    this.reading ??= new Log(userFolder, FILE).read(take).catch(userFolder.report);
    await this.reading;
  }

  /** The main root of the project that a folder was in at a time. Empty for an empty `cwd`. */
  projectOf(cwd: string, time = Date.now()): string {
    if (!cwd) return "";
    const present = this.present.get(cwd) ?? openProject(realPath(cwd), { home: this.project.home });
    const { root, mainRoot, isRepository } = present;
    this.present.set(cwd, { cwd: present.cwd, root, mainRoot, isRepository });
    if (mainRoot !== root && this.rowsAt(root).length === 0) this.note(root, mainRoot);
    const rows = this.rowsAbove(present.cwd);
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
    const rows = this.unsaved.splice(0).map((row) => ({ v: 1, ...row }));
    await new Log(userFolder, FILE).append(rows).catch(userFolder.report);
  }

  private note(root: string, mainRoot: string): void {
    const row = { at: this.startedAt, root, mainRoot };
    this.add(row);
    this.unsaved.push(row);
  }

  private add(row: Row): void {
    const name = looseName(row.root);
    this.rows.set(name, [...(this.rows.get(name) ?? []), row]);
  }

  /** A note may have been stored under another spelling. */
  private rowsAt(root: string): Row[] {
    return (this.rows.get(looseName(root)) ?? [])
      .filter((row) => realPath(row.root) === root)
      .map(({ at, mainRoot }) => ({ at, root, mainRoot: realPath(mainRoot) }));
  }

  private rowsAbove(folder: string): Row[] {
    const rows = this.rowsAt(folder);
    return rows.length > 0 || dirname(folder) === folder ? rows : this.rowsAbove(dirname(folder));
  }
}
