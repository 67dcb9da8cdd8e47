import { constants, existsSync, readFileSync } from "node:fs";
import { access as checkAccess } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { type ExtensionContext, VERSION } from "@mariozechner/pi-coding-agent";
import type { Role } from "../../config/model-call.ts";
import { labelled } from "../../insight/view.ts";
import { statePath } from "../../journal/saved-state.ts";
import { redact } from "../../safety/secrets.ts";
import { messageOf } from "../../safety/text.ts";
import type { Session } from "../../session/session.ts";
import type { StateFolder } from "../../store/state-folder.ts";
import { SKIP_REASONS } from "../../suggest/skip-reasons.ts";
import type { Command } from "./command.ts";
import { describeModel } from "./status.ts";

const verdict = (problem: string | undefined, fine = ""): string =>
  problem ? `PROBLEM: ${problem}` : `ok${fine && `: ${fine}`}`;

export const doctorCommand: Command = {
  name: "doctor",
  usage: "",
  summary: "Check the set-up, in a form fit for a bug report",
  async run({ session, ctx, show }) {
    const { host, project, settings, journal } = session;
    const { value, context } = session.suggestions.snapshot();
    const { version } = JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8")) as {
      version: string;
    };
    const { columns, rows } = process.stdout;
    const checks: [string, string][] = [
      [
        "Host",
        `pi ${VERSION}, pi-suggester ${version}, Node ${process.versions.node}, ${process.platform} ${process.arch}`,
      ],
      ["Terminal", `${process.env.TERM ?? "TERM unset"}, ${columns}×${rows}`],
      [
        "Editor",
        verdict(
          host.hasRival() ? SKIP_REASONS.rival : host.editorProblem(),
          `accepts with ${session.ghosts.acceptKeys().join(", ")}`,
        ),
      ],
      ["Suggester", checkRole("suggester", session, ctx)],
      ["Seeder", checkRole("seeder", session, ctx)],
      [
        "Project folder",
        verdict(
          (await folderProblem(project.folder)) ?? session.core.storageFault(),
          project.isRepository ? "in a git repository" : "not in a repository",
        ),
      ],
      ["User folder", verdict(await folderProblem(project.userFolder))],
      ["Config", verdict(settings.problems().join(" "), `strategy ${settings.current().suggestion.strategy}`)],
      ["Chart", `${statePath(value)}, silence ${context.silence ?? "none"}, fallback ${context.fallback ?? "none"}`],
      ["Guidance", session.gate.status()],
      ["Own errors", verdict(journal.defects().join("; "), "none")],
    ];
    const anonymous = (text: string): string =>
      redact(text.replaceAll(project.root, "<project>").replaceAll(homedir(), "~"));
    const shown = checks.map(([label, result]): [string, string] => [label, anonymous(result)]);
    await show("Suggester doctor", (width, paint) => labelled(shown, width, paint));
  },
};

function checkRole(role: Role, session: Session, ctx: ExtensionContext): string {
  const access = session.gateway.access(role);
  if (access.blockedBy) return verdict(SKIP_REASONS[access.blockedBy].replace("set suggester", `set ${role}`));
  if (!ctx.modelRegistry.hasConfiguredAuth(access.model))
    return verdict(`no credentials for ${access.model.provider}. /login adds them`);
  const isRefused = role === "suggester" && session.suggestions.snapshot().context.authPaused;
  return verdict(
    isRefused ? SKIP_REASONS.auth : undefined,
    `${describeModel(access)}, ${access.model.api}, credentials set`,
  );
}

/** Writes nothing: a folder that is not there yet is judged by the one that would hold it. */
async function folderProblem(folder: StateFolder): Promise<string | undefined> {
  try {
    await folder.list("");
    let path = folder.path();
    while (!existsSync(path)) path = dirname(path);
    await checkAccess(path, constants.W_OK);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
