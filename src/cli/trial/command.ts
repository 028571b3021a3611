// `drover doctor --trial`.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Trial } from "../../core/api/shapes.ts";
import { describeOutcome } from "../../core/api/trial-outcome.ts";
import { Refusal } from "../../core/errors.ts";
import { type Home, homeOf } from "../../core/home.ts";
import { lockHome } from "../../core/lock.ts";
import { forTerminal, lines } from "../../core/text.ts";
import { TRIAL_STEPS } from "../../core/trial.ts";
import { TrialRun } from "../../server/trial/run.ts";
import { namesModel } from "../../server/trial/settings.ts";
import type { Client } from "../common/client.ts";
import { showProgress } from "../common/progress.ts";
import type { Report } from "../common/report.ts";
import { openSavedModel, savedModelIn } from "../common/saved-model.ts";

const LOOK_EVERY_MS = 250;
const STOPS = ["SIGINT", "SIGTERM", "SIGHUP"];
const NAME_WIDTH = Math.max(...TRIAL_STEPS.map(({ length }) => length));
const MARKS = { passed: "ok  ", failed: "FAIL", skipped: "--  " };

/** A trial that has begun, here or in the server. */
interface Begun {
  look(): Promise<Trial>;
  stop(): Promise<Trial>;
}

/** Without `json`, it prints each step as it ends, and its report is only the rest. */
export async function trial(client: Client, { json = false }: { json?: boolean } = {}): Promise<Report> {
  const begun = await begin(client, homeOf(process.env));
  let isStopped = false;
  const stop = (): void => {
    isStopped = true;
    showProgress("Cleaning up…");
  };
  for (const signal of STOPS) process.on(signal, stop);
  try {
    for (let shown = 0; ; await sleep(LOOK_EVERY_MS)) {
      const now = await (isStopped ? begun.stop() : begun.look());
      const rows = now.steps.flatMap((step) => describeStep(step) ?? []);
      showProgress("");
      if (!json) for (const row of rows.slice(shown)) console.log(forTerminal(row));
      shown = rows.length;
      const ok = now.state === "passed";
      if (now.state !== "running") return { data: { ok, ...now }, text: describeEnd(now), isBad: !ok };
      showProgress(`      ${now.steps[shown]?.name ?? "cleaning up"}…`);
    }
  } finally {
    for (const signal of STOPS) process.off(signal, stop);
  }
}

async function begin(client: Client, home: Home): Promise<Begun> {
  // A fault in the settings is the trial's to report.
  const isNamed = await namesModel(home).catch(() => true);
  // A running server alone knows a model that is in its own environment, or in the database that it holds.
  if (!isNamed && (await client.isRunning())) return beginInServer(client);
  const run = new TrialRun(home, () => readSavedModel(home));
  return {
    look: async () => run.trial,
    stop() {
      run.stop();
      return run.ended;
    },
  };
}

async function beginInServer({ api }: Client): Promise<Begun> {
  await api("POST /setup/trial");
  return {
    async look() {
      const { trial: latest } = await api("GET /setup/trial");
      if (!latest) throw new Refusal("unavailable", "The server has restarted, which ended the trial. Run it again.");
      return latest;
    },
    stop: () => api("DELETE /setup/trial"),
  };
}

export async function readSavedModel(home: Home): Promise<string | undefined> {
  const { placeOf, readAsItIs } = await import("../../store/store.ts");
  const place = placeOf(process.env, home);
  if ("folder" in place && !existsSync(place.folder)) return undefined;
  const unlock = lockHome(home);
  return openSavedModel(home, await readAsItIs(place, savedModelIn).finally(unlock));
}

function describeStep({ name, state, text = "", seconds }: Trial["steps"][number]): string | undefined {
  if (state === "waiting" || state === "running") return undefined;
  const time = seconds !== undefined && seconds >= 1 ? ` (${Math.round(seconds)} s)` : "";
  return `${MARKS[state]}  ${name.padEnd(NAME_WIDTH)}  ${text}${time}`.trimEnd();
}

function describeEnd(ended: Trial): string {
  const { failure, trace } = ended;
  const details = failure ? [`Cause:  ${failure.cause}`, `Remedy: ${failure.remedy}`] : [];
  return `\n${lines(describeOutcome(ended), ...details, trace && `Trace:  ${trace} (it holds no secrets)`)}`;
}
