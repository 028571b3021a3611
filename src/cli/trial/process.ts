// The trial's own process: a whole Drover in a temporary folder, and a client that drives it. It outlives no parent.

import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { stringify } from "yaml";
import { type App, startApp } from "../../app.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { type Home, homeOf } from "../../core/home.ts";
import { TRIAL_CAP } from "../../core/trial.ts";
import { removeTrees } from "../../hosts/system/folders.ts";
import { orNothing } from "../../hosts/system/program.ts";
import { type News, REPORT_IT } from "../../server/trial/run.ts";
import type { TrialSettings } from "../../server/trial/settings.ts";
import { Client } from "../common/client.ts";
import { StepFailure } from "./causes.ts";
import { recordsOf, spendingOf } from "./records.ts";
import { CHECK, makeSample, type Sample } from "./sample.ts";
import { Story } from "./story.ts";

type Config = TrialSettings["config"];

export async function serveTrial(): Promise<never> {
  if (!process.send) throw new Refusal("invalid", "That option is Drover's own. Run `drover doctor --trial`.");
  const [config] = (await once(process, "message")) as [Config];
  // It is over before optimising the database's code would pay.
  setFlagsFromString("--liftoff-only");
  const stopping = new AbortController();
  for (const ending of ["SIGTERM", "SIGINT", "disconnect"]) process.on(ending, () => stopping.abort());
  // Its parent may have gone, and with it the reader of this.
  process.stderr.on("error", () => {});
  process.on("unhandledRejection", (error) => console.error(error));
  if (!process.connected) process.exit();

  const folder = realpathSync(mkdtempSync(join(tmpdir(), "drover-trial-")));
  try {
    await runIn(folder, config, stopping.signal);
  } finally {
    await removeTrees(folder);
  }
  process.exit();
}

async function runIn(folder: string, config: Config, signal: AbortSignal): Promise<void> {
  const env = Object.assign(process.env, { DROVER_HOME: join(folder, "home"), DROVER_PORT: "0" });
  const home = homeOf(env);
  const client = new Client(env);
  let app: App | undefined;
  await tell({ kind: "folder", folder, home: home.root });
  try {
    mkdirSync(home.root, { mode: 0o700 });
    const sample = await makeSample(folder, home);
    configure(home, config, sample);
    app = await startApp(env, {});
    await tell({ kind: "passed", step: "start", text: "A throwaway Drover runs, with a repository of its own." });
    const story = new Story({ client, sample, wantsSandbox: config.sandbox.enabled, signal });
    for await (const passed of story.steps()) {
      await tell({ kind: "passed", ...passed });
      await tell({ kind: "spent", ...(await spendingOf(client)) });
    }
  } catch (error) {
    const failure = error instanceof StepFailure ? error.failure : { cause: messageOf(error), remedy: REPORT_IT };
    if (!signal.aborted) await tell({ kind: "failed", failure });
    const spending = app && (await orNothing(spendingOf(client)));
    if (spending) await tell({ kind: "spent", ...spending });
    await tell({ kind: "records", records: await recordsOf(client, home) });
  } finally {
    await app?.stop();
  }
}

function configure(home: Home, config: Config, sample: Sample): void {
  const { usd, tokens } = TRIAL_CAP;
  const own = {
    repos: { sample: { path: sample.path, setup: "none", check: CHECK } },
    budget: { dayUsd: usd, workUsd: usd, dayTokens: tokens, workTokens: tokens },
    // Nothing but the task may ask the model.
    speculation: { share: 0 },
    learning: { offersPerDay: 0 },
    watchdog: { everySeconds: 86_400, leastFreeMegabytes: 0 },
    backups: { keep: 0 },
  };
  writeFileSync(home.config, stringify({ ...config, ...own }), { mode: 0o600 });
}

/** Resolves once it is sent, or nobody is there to hear it. */
function tell(news: News): Promise<void> {
  return new Promise((resolve) => process.send?.(news, () => resolve()));
}
