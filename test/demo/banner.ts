/** A pi extension that keeps saying that this is a demo. */
export default function banner(pi) {
  pi.on("session_start", (_, { ui }) => {
    ui.setWidget("demo", [
      `${ui.theme.fg("warning", ui.theme.bold("DEMO"))} Real pi, a scripted model on this machine and a throwaway project.`,
      ui.theme.fg("muted", "Right accepts, Down shows another, Enter sends. Try /suggester. Ctrl+D quits."),
    ]);
  });
}
