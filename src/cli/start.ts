import { once } from "node:events";
import { startApp } from "../app.ts";
import { log } from "../core/log.ts";
import { lines } from "../core/text.ts";
import type { RepoFlags } from "../hosts/declared-repos.ts";

/** Stopping loses nothing however it is done, so a tidy stop is not worth a long wait. */
const STOP_WITHIN_MS = 10_000;

export async function start(flags: RepoFlags): Promise<void> {
  process.on("unhandledRejection", (error) => log.error("Unhandled", error));
  const app = await startApp(process.env, flags);
  const repos = app.repos.map(
    ({ name, path, check }) =>
      `  repository  ${name} (${path}), ${check ? `checked by \`${check}\`` : "whose check is found at first use"}`,
  );
  console.log(
    lines(
      `Drover is listening on ${app.url}`,
      `  home        ${app.home}`,
      `  model       ${app.model ?? "none"}`,
      ...(repos.length > 0 ? repos : ["  repository  none: add one with --repo PATH, or in the chat"]),
      `Open the console, with a link that works once: ${app.signInLink}`,
      "Or talk to it from another terminal with `drover chat`.",
    ),
  );
  await Promise.race(["SIGINT", "SIGTERM"].map((signal) => once(process, signal)));
  // Under npm, one Ctrl-C arrives twice.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
  setTimeout(() => process.exit(1), STOP_WITHIN_MS);
  await app.stop();
  process.exit(0);
}
