/** A pi extension that keeps saying that this is a demo. */
export default function banner(pi) {
  pi.on("session_start", (_, { ui }) => {
    ui.setWidget("demo", [
      `${ui.theme.fg("warning", ui.theme.bold("DEMO"))} Real pi, a scripted model on this machine and a throwaway project.`,
      ui.theme.fg("muted", "Accept: Right, then Enter. Complete: type “update the”. Ask: type “why”, then Ctrl+Space."),
      ui.theme.fg("muted", "Try /suggester and /suggester why. Ctrl+D quits."),
    ]);
  });
}
