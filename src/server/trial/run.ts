// One trial, as seen by whoever asked for it. Its Drover runs in a process of its own, which cleans up when this one goes.

import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import type { Trial } from "../../core/api/shapes.ts";
import { awakeTimeout } from "../../core/awake.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { type Home, homeOf } from "../../core/home.ts";
import { listed } from "../../core/text.ts";
import { TRIAL_MINUTES, TRIAL_STEPS, type TrialStep } from "../../core/trial.ts";
import { removeTrees } from "../../hosts/system/folders.ts";
import { type SavedModel, settingsForTrial, type TrialSettings } from "./settings.ts";
import { withoutSecrets, writeTrace } from "./trace.ts";

/** What a tidy stop is given, before the process is killed. */
const STOP_WITHIN_MS = 20_000;
const STDERR_KEPT = 20_000;

export const REPORT_IT = "If it happens again, report it as a bug, with the trace.";

export interface Failure {
  /** If it is not the one that was running. */
  step?: TrialStep;
  cause: string;
  remedy: string;
}

/** From the trial's process. */
export type News =
  | { kind: "folder"; folder: string; home: string }
  | { kind: "passed"; step: TrialStep; text: string }
  | { kind: "failed"; failure: Failure }
  | ({ kind: "spent" } & Pick<Trial, "spent" | "cachedShare">)
  | { kind: "records"; records: object };

export class TrialRun {
  readonly trial: Trial = {
    state: "running",
    steps: TRIAL_STEPS.map((name, index) => ({ name, state: index === 0 ? "running" : "waiting" })),
    spent: { usd: 0, tokens: 0 },
  };
  /** Resolves once its processes and folders have gone. */
  readonly ended: Promise<Trial>;
  readonly #stopping = new AbortController();
  readonly #traced: { settings?: object; records?: object; stderr: string } = { stderr: "" };
  #place: { folder: string; home: string } | undefined;
  #failure: Failure | undefined;
  #stepBegan = performance.now();

  constructor(home: Home, savedModel: SavedModel) {
    this.ended = this.#run(home, savedModel);
  }

  stop(): void {
    this.#stopping.abort();
  }

  async #run(home: Home, savedModel: SavedModel): Promise<Trial> {
    try {
      const settings = await settingsForTrial(home, savedModel);
      this.trial.model = settings.models[0];
      this.#traced.settings = { models: settings.config.models, sandbox: settings.config.sandbox.enabled };
      this.#hear({ kind: "passed", step: "model", text: `It uses ${listed(settings.models)}.` });
      if (!this.#stopping.signal.aborted) await this.#runProcess(settings);
    } catch (error) {
      const isOfSettings = error instanceof Refusal && !this.trial.model;
      const remedy = isOfSettings ? "`drover init` sets up a model, and tries it." : REPORT_IT;
      this.#failure ??= { cause: messageOf(error), remedy };
    }
    return this.#conclude(home);
  }

  async #runProcess(settings: TrialSettings): Promise<void> {
    // Detached, it gets no Ctrl-C of its own, and leads a group that can be killed as one.
    const child = fork(process.argv[1] ?? "", ["doctor", "--trial-process"], {
      cwd: "/",
      detached: true,
      execArgv: process.execArgv.filter((flag) => !flag.startsWith("--inspect")),
      // It is given its variables with its settings. These only keep it from reading anybody's secrets.env.
      env: { ...settings.env, DROVER_HOME: "/dev/null/none" },
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    child.stderr?.on("data", (data) => {
      this.#traced.stderr = `${this.#traced.stderr}${data}`.slice(-STDERR_KEPT);
    });
    child.on("message", (news: News) => this.#hear(news));
    // If it has ended already, that is reported below.
    child.send(settings.config, () => {});

    const limit = awakeTimeout(TRIAL_MINUTES * 60_000);
    limit.signal.addEventListener("abort", () => {
      const remedy = "The model is too slow for Drover, or does not finish. The trace has the time of each call.";
      this.#failure ??= { cause: `The trial took over ${TRIAL_MINUTES} minutes.`, remedy };
      this.stop();
    });
    let killing: NodeJS.Timeout | undefined;
    const askToStop = (): void => {
      child.kill("SIGTERM");
      // A start cannot be cut short from within, and has nothing to tell yet.
      killing = setTimeout(() => killGroup(child), this.#running() === "start" ? 1000 : STOP_WITHIN_MS);
    };
    this.#stopping.signal.addEventListener("abort", askToStop);
    child.once("exit", () => killGroup(child));
    try {
      const [code, signal] = await once(child, "close");
      if (!this.#stopping.signal.aborted && this.#running())
        this.#failure ??= {
          cause: `The trial's process ended with ${signal ?? `exit code ${code}`}.`,
          remedy: REPORT_IT,
        };
    } finally {
      this.#stopping.signal.removeEventListener("abort", askToStop);
      clearTimeout(killing);
      limit.clear();
      await this.#removeLeftovers();
    }
  }

  /** Only a process that was killed leaves any. */
  async #removeLeftovers(): Promise<void> {
    if (!this.#place) return;
    const { run } = homeOf({ DROVER_HOME: this.#place.home });
    await removeTrees(...(existsSync(run) ? [realpathSync(run)] : []), this.#place.folder);
  }

  #hear(news: News): void {
    switch (news.kind) {
      case "folder":
        this.#place = news;
        break;
      case "passed": {
        const [step, next] = this.trial.steps.slice(TRIAL_STEPS.indexOf(news.step));
        const seconds = Math.round((performance.now() - this.#stepBegan) / 100) / 10;
        if (step) Object.assign(step, { state: "passed", text: withoutSecrets(news.text), seconds });
        if (next) next.state = "running";
        this.#stepBegan = performance.now();
        break;
      }
      case "failed":
        this.#failure ??= news.failure;
        break;
      case "spent":
        Object.assign(this.trial, { spent: news.spent, cachedShare: news.cachedShare });
        break;
      case "records":
        this.#traced.records = news.records;
        break;
    }
  }

  #running(): TrialStep | undefined {
    return this.trial.steps.find(({ state }) => state === "running")?.name;
  }

  #conclude(home: Home): Trial {
    const { trial } = this;
    const failure = this.#failure;
    const failed = failure && (failure.step ?? this.#running());
    trial.state = failure ? "failed" : this.#running() ? "stopped" : "passed";
    for (const step of trial.steps)
      if (step.state !== "passed") step.state = step.name === failed ? "failed" : "skipped";
    if (!failure) return trial;
    trial.failure = { cause: withoutSecrets(failure.cause), remedy: failure.remedy };
    try {
      trial.trace = writeTrace(home, { trial, ...this.#traced });
    } catch (error) {
      trial.failure.remedy += ` No trace could be written (${messageOf(error)}).`;
    }
    return trial;
  }
}

function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid) process.kill(-pid, "SIGKILL");
  } catch {
    // All of it has ended.
  }
}
