import type { Notify } from "../config/settings.ts";
import type { View } from "../insight/view.ts";
import type { Project } from "../store/project.ts";

/** What a command needs of pi or of the terminal, so that one which both offer is written once. */
export interface FrontEnd {
  /** What the user types before a command's name. */
  name: "/suggester" | "pi-suggester";
  project: Project;
  notify: Notify;
  show(title: string, view: View): Promise<void>;
  /** The session is ending, so that nobody is left to ask. */
  isEnding?(): boolean;
  /** `action` is the word for yes. */
  confirm(question: string, action: string): Promise<boolean>;
  /** Undefined when the user cancels. `say` shows the progress. */
  wait<T>(
    message: string,
    work: (signal: AbortSignal, say: (progress: string) => void) => Promise<T>,
  ): Promise<T | undefined>;
}
