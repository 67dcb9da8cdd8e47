import { constants, existsSync } from "node:fs";
import { access as checkAccess } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { type ExtensionContext, VERSION } from "@mariozechner/pi-coding-agent";
import type { Role } from "../config/schema.ts";
import { labelled } from "../insight/view.ts";
import { explainReason } from "../model/reasons.ts";
import { redact } from "../safety/secrets.ts";
import { messageOf } from "../safety/text.ts";
import type { Session } from "../session/session.ts";
import { releaseVersion } from "../store/package.ts";
import type { StateFolder } from "../store/state-folder.ts";
import type { Command } from "./command.ts";
import { describeWait } from "./status.ts";
import { describeModel } from "./status-spend.ts";

const verdict = (problem: string | undefined, fine = ""): string =>
  problem ? `PROBLEM: ${problem}` : `ok${fine && `: ${fine}`}`;

export const doctorCommand: Command = {
  name: "doctor",
  summary: "Check the set-up, in a form fit for a bug report",
  async run({ session, ctx, show }) {
    const { host, project, settings, journal } = session;
    const node = `Node ${process.versions.node}, ${process.platform} ${process.arch}`;
    const editorProblem = host.hasOtherSuggester() ? explainReason("rival") : host.editorProblem();
    const missing = host.missingInsides().join(", ");
    const { columns, rows } = process.stdout;
    const checks: [string, string][] = [
      ["Host", `pi ${VERSION}, pi-suggester ${releaseVersion()}, ${node}`],
      ["Terminal", `${process.env.TERM ?? "TERM unset"}, ${columns}×${rows}`],
      ["Editor", verdict(editorProblem, "found, with its cursor")],
      ["Fits this pi", verdict(missing && `not found in it: ${missing}`, "it has all that is needed")],
      ["Suggester", roleVerdict("suggester", session, ctx)],
      ["Seeder", roleVerdict("seeder", session, ctx)],
      ["Project folder", verdict(await folderProblem(project.folder), project.isRepository ? "in git" : "not in git")],
      ["User folder", verdict(await folderProblem(project.userFolder))],
      ["Storage", verdict(session.storageProblem(), "no read or write has failed")],
      ["Config", verdict(settings.problems().join(" "), `strategy ${settings.current().suggestion.strategy}`)],
      ["Now", describeWait(session)],
      ["Other extensions", hooksVerdict(session)],
      ["Guidance", session.guidance.status()],
      ["Own errors", verdict(journal.defects().join("; "), "none")],
    ];
    const anonymous = (text: string): string =>
      redact(withFolderNamed(withFolderNamed(text, project.root, "<project>"), homedir(), "~"));
    const shown = checks.map(([label, result]): [string, string] => [label, anonymous(result)]);
    await show("Suggester doctor", (width, paint) => labelled(shown, width, paint));
  },
};

/** The root of the file system gives nothing away, and is in every command and path. */
function withFolderNamed(text: string, folder: string, name: string): string {
  return dirname(folder) === folder ? text : text.replaceAll(folder, name);
}

function hooksVerdict({ host, masking }: Session): string {
  const problem = host.watchProblem();
  if (problem) return verdict(`${problem}, so what their hooks mask cannot be seen`);
  const named = masking.extensions().join(" or ");
  const less = named && `. We send no past session, ! line, git name or unasked file, since ${named} may mask text`;
  if (!masking.sent) return `not known: their hooks have not been seen at work, as pi has made no request yet${less}`;
  return masking.sent.isChanged()
    ? `ok: their hooks changed pi's last request. We quote it as changed, and send no unasked draft${less}`
    : `ok: their hooks changed no message of pi's last request${less}`;
}

function roleVerdict(role: Role, session: Session, ctx: ExtensionContext): string {
  const access = session.gateway.access(role);
  if (access.blockedBy) return verdict(explainReason(access.blockedBy, role));
  const { model } = access;
  if (!ctx.modelRegistry.hasConfiguredAuth(model))
    return verdict(`no credentials for ${model.provider}. /login adds them`);
  const failure = role === "suggester" && session.suggestion.snapshot().context.pacing.lastFailure;
  return verdict(failure ? explainReason(failure) : undefined, `${describeModel(access)}, ${model.api}`);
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
