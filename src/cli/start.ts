import { flushCompileCache } from "node:module";
import { setFlagsFromString } from "node:v8";
import type { Recast } from "../app.ts";
import { log } from "../core/log.ts";
import { lines } from "../core/text.ts";
import type { RepoFlags } from "../hosts/declared-repos.ts";
import { runProgramsByLauncher } from "../hosts/system/program.ts";

/** Stopping loses nothing however it is done, so a tidy stop is not worth a long wait. */
const STOP_WITHIN_MS = 10_000;

export async function start(flags: RepoFlags, recast?: Recast): Promise<void> {
  // On a large machine, V8 would let the heap grow to four times what is alive before it collects.
  setFlagsFromString("--heap-growing-percent=100");
  runProgramsByLauncher();
  process.on("unhandledRejection", (error) => log.error("Unhandled", error));
  // From the very beginning, and for good: under npm, one Ctrl-C arrives twice.
  const [interrupted, terminated] = [arrivalOf("SIGINT"), arrivalOf("SIGTERM")];
  const starting = import("../app.ts").then(({ startApp }) => startApp(process.env, flags, recast));
  const app = await Promise.race([starting, interrupted, terminated]);
  if (!app) {
    // A start that waits for its database may never end.
    setTimeout(() => process.exit(0), STOP_WITHIN_MS);
    await (await starting).stop();
    process.exit(0);
  }
  // Node would write it only at a tidy exit, and a start after a crash is the one that should be quick.
  flushCompileCache();
  const repos = app.repos.map(
    ({ name, path, check }) =>
      `  repository  ${name} (${path}), ${check ? `checked by \`${check}\`` : "whose check is found at first use"}`,
  );
  const listening = `Drover is listening on ${app.url}`;
  // A log that is collected somewhere gets no link that signs its reader in.
  if (process.env.DROVER_LOG === "json") log.info(`${listening} as ${app.node}`);
  else
    console.log(
      lines(
        listening,
        `  home        ${app.home}`,
        `  model       ${app.model ?? "none"}`,
        ...(repos.length > 0 ? repos : ["  repository  none: add one with --repo PATH, or in the chat"]),
        `Open the console, with a link that works once: ${await app.makeSignInLink()}`,
        "Or talk to it from another terminal with `drover chat`.",
      ),
    );

  const refusal = await Promise.race([app.fatal, interrupted, terminated.then(app.drain)]);
  setTimeout(() => process.exit(1), STOP_WITHIN_MS);
  await app.stop();
  if (refusal) throw refusal;
  process.exit(0);
}

function arrivalOf(signal: NodeJS.Signals): Promise<undefined> {
  return new Promise((resolve) => process.on(signal, () => resolve(undefined)));
}
