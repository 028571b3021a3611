import { readFile } from "node:fs/promises";
import { Refusal } from "../../core/errors.ts";
import { TrialRun } from "../trial/run.ts";
import { asDownload, type Handlers, type ServerParts } from "./handlers.ts";

export function trialRoutes({ home, modelConnection }: ServerParts) {
  let run: TrialRun | undefined;
  return {
    async "POST /setup/trial"() {
      if (run?.trial.state !== "running") run = new TrialRun(home, () => modelConnection.readSaved());
      return run.trial;
    },

    "GET /setup/trial": async () => ({ trial: run?.trial }),

    async "DELETE /setup/trial"() {
      if (!run) throw new Refusal("not_found", "No trial has been started.");
      run.stop();
      return run.ended;
    },

    async "GET /setup/trial/trace"({ context }) {
      const file = run?.trial.trace;
      const trace = file && (await readFile(file).catch(() => undefined));
      if (!file || !trace) throw new Refusal("not_found", "There is no trace. Only a trial that fails writes one.");
      return asDownload(context, file, trace);
    },
  } satisfies Partial<Handlers>;
}
