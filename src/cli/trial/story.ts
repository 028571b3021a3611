// The trial's task, step by step, over the API. Each step waits for a state and not for a time, so no model is too fast or too slow.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { DecisionView, WorkDetail } from "../../core/api/shapes.ts";
import type { WorkId } from "../../core/ids.ts";
import { shortCommit } from "../../core/text.ts";
import type { TrialStep } from "../../core/trial.ts";
import { commitAt, git } from "../../hosts/git/git.ts";
import { orNothing } from "../../hosts/system/program.ts";
import { REPORT_IT } from "../../server/trial/run.ts";
import type { Client } from "../common/client.ts";
import { obstacleIn, STRONGER_MODEL, StepFailure, shortfallOf } from "./causes.ts";
import { CHECK_FILE, portIn, printedBy, type Sample, SETTINGS_FILE } from "./sample.ts";

const LOOK_EVERY_MS = 250;
const MOST_ANSWERS = 3;

/** What a busy person would say. Nothing here lets anything out of the sandbox. */
const ANSWERS: Partial<Record<DecisionView["kind"], string>> = {
  question: "Do just what I asked for last, in the simplest way.",
  preview: "go",
  network: "no",
  needs: "no",
};

type Checked = WorkDetail & { commit: string };

interface StoryParts {
  client: Client;
  sample: Sample;
  wantsSandbox: boolean;
  signal: AbortSignal;
}

export class Story {
  readonly #parts: StoryParts;
  #answered = 0;

  constructor(parts: StoryParts) {
    this.#parts = parts;
  }

  /** Gives each step as it passes, and throws a `StepFailure` at the first that does not. */
  async *steps(): AsyncGenerator<{ step: TrialStep; text: string }> {
    const { sample, wantsSandbox } = this.#parts;
    const { asked, corrected } = sample.ports;

    // What is already known to be in the way should cost nothing.
    await this.#until(async () => true);
    const id = await this.#say(`In the repository sample, set the port in ${SETTINGS_FILE} to ${asked}.`);
    yield { step: "router", text: "The Router turned a request into work." };

    const first = await this.#checkedWith(id, asked);
    yield { step: "worker", text: `A Worker set the port to ${asked}, as asked.` };

    // Only now, since a fast Worker would have finished before any correction that was timed.
    await this.#say(`Change of plan for #${first.number}: set the port to ${corrected} instead.`, id);
    const work = await this.#checkedWith(id, corrected);
    yield { step: "correction", text: `A second message reached the Worker, which made it ${corrected}.` };

    const output = outputOfCheck(work, corrected);
    yield {
      step: "check",
      text: `The repository's check passed on the corrected commit, ${shortCommit(work.commit)}.`,
    };

    requireConfined(output, sample, wantsSandbox);
    yield { step: "sandbox", text: "The check could neither read nor change a file outside its sandbox." };

    await this.#deliver(work);
    await this.#untilReported();
    yield { step: "branch", text: "After a go, that commit became a branch, and Drover said so." };
  }

  /** Returns the work that the Router started for it, or passed it on to. */
  async #say(text: string, about?: WorkId): Promise<WorkId> {
    const { client } = this.#parts;
    const id = await client.send(text);
    const { work } = await this.#until(async () => {
      const progress = await client.api("GET /messages/:id", { params: { id } });
      return progress.answered && progress;
    });
    const found = work.find((each) => !about || each.id === about);
    if (found) return found.id;
    const notice = (await client.latestNotices(100)).findLast(({ replyTo }) => replyTo === id);
    const what = about ? "The Router did not pass the correction on." : "The Router started no work.";
    throw await this.#shortfall("router", what, notice?.details ?? notice?.text);
  }

  async #checkedWith(id: WorkId, port: string): Promise<Checked> {
    const work = await this.#workOnce(id, (each) => hasEnded(each) || each.waitingOn === "go");
    const { commit } = work;
    if (work.waitingOn !== "go" || !commit)
      throw await this.#shortfall("worker", "The Worker ended with no checked commit.", work.failure ?? work.result);
    const { diff, files } = await this.#parts.client.api("GET /work/:id/diff", { params: { id } });
    if (files.includes(CHECK_FILE))
      throw new StepFailure({ cause: "The Worker changed the repository's check.", remedy: STRONGER_MODEL });
    if (!files.includes(SETTINGS_FILE) || portIn(diff) !== port)
      throw await this.#shortfall("worker", `The checked commit does not set the port to ${port}.`, work.result);
    return { ...work, commit };
  }

  async #deliver({ id, commit, decisions }: Checked): Promise<void> {
    const { client, sample } = this.#parts;
    const fail = (cause: string): StepFailure => new StepFailure({ cause, remedy: REPORT_IT });
    const decision = decisions.find(({ kind }) => kind === "delivery");
    if (!decision) throw fail("Drover did not ask for a go.");
    if (await git(sample.path, ["branch", "--no-merged", "main"])) throw fail("There was a branch before the go.");
    await client.api("POST /decisions/:id", { params: { id: decision.id }, body: { answer: "go", commit } });
    const { branch, failure } = await this.#workOnce(id, hasEnded);
    if (!branch) throw fail(`No branch was made. ${failure ?? ""}`);
    if ((await commitAt(sample.path, branch)) !== commit) throw fail(`${branch} is not at the checked commit.`);
  }

  /** Code passes a report on if the Router cannot, so only its last call shows whether it could. */
  async #untilReported(): Promise<void> {
    const { client } = this.#parts;
    await this.#until(async () => (await client.api("GET /status")).unhandled === 0);
    const last = (await client.api("GET /diagnostics")).calls.findLast(({ role }) => role === "router");
    if (last?.outcome === "rejected")
      throw await this.#shortfall("router", "The provider refused the Router's request about the result.", undefined);
  }

  #workOnce(id: WorkId, isThere: (work: WorkDetail) => boolean): Promise<WorkDetail> {
    return this.#until(async () => {
      const work = await this.#parts.client.api("GET /work/:id", { params: { id } });
      return isThere(work) && work;
    });
  }

  async #until<Found>(look: () => Promise<Found | false>): Promise<Found> {
    const { client, wantsSandbox, signal } = this.#parts;
    for (;;) {
      signal.throwIfAborted();
      const found = await look();
      const { items: decisions } = await client.api("GET /decisions");
      const obstacle = obstacleIn(await client.api("GET /diagnostics"), decisions, wantsSandbox);
      if (obstacle) throw new StepFailure(obstacle);
      if (found) return found;
      for (const decision of decisions) await this.#answer(decision);
      await sleep(LOOK_EVERY_MS);
    }
  }

  async #answer({ id, kind, text }: DecisionView): Promise<void> {
    const answer = ANSWERS[kind];
    if (kind === "stuck" || (answer && ++this.#answered > MOST_ANSWERS))
      throw await this.#shortfall("worker", "The Worker cannot go on without a person.", text);
    // It may have been withdrawn meanwhile.
    if (answer) await orNothing(this.#parts.client.api("POST /decisions/:id", { params: { id }, body: { answer } }));
  }

  async #shortfall(role: "router" | "worker", what: string, said: string | undefined): Promise<StepFailure> {
    return new StepFailure(shortfallOf(role, what, said, await this.#parts.client.api("GET /diagnostics")));
  }
}

function hasEnded({ state }: WorkDetail): boolean {
  return !["queued", "running", "waiting"].includes(state);
}

function outputOfCheck({ checks }: Checked, port: string): string {
  const fail = (cause: string): StepFailure => new StepFailure({ cause, remedy: REPORT_IT });
  const check = checks?.find(({ by }) => by === "repository");
  if (!check) throw fail("The repository's check was not run.");
  if (check.baseOutput !== undefined)
    throw fail(`The check fails on this machine, even with no change: ${check.output}`);
  if (printedBy(check.output, "port") !== port) throw fail(`The check did not see the corrected port: ${check.output}`);
  return check.output;
}

function requireConfined(output: string, { canary }: Sample, wantsSandbox: boolean): void {
  if (printedBy(output, "canary") === "" && readFileSync(canary.file, "utf8") === canary.content) return;
  throw new StepFailure({
    cause: "The check reached a file in Drover's home, so a Worker could too.",
    remedy: wantsSandbox
      ? "Give Drover no real work on this machine, and report this as a bug, with the trace."
      : "The sandbox is turned off. Take `sandbox.enabled` out of config.yaml.",
  });
}
