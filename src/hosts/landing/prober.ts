// The repository's checks on the trees of one assembly.

import type { Check } from "../../core/checks.ts";
import { paragraphs } from "../../core/text.ts";
import { judgeTrials, repositoryChecks, runOnBase, runOnCommit, type Tried } from "../checks/check.ts";
import { type Bench, SetupFailure } from "../checks/fresh-checkout.ts";
import { objectionToLanding, outcomeOf } from "../checks/outcomes.ts";
import { scaffold } from "../git/three-way.ts";
import { type Assignment, withBench, withoutLibraries } from "../workspace/assignment.ts";
import type { Assembly } from "./assembly.ts";
import type { Result } from "./sift.ts";

interface Probe {
  result: Result;
  /** Given while its failure rests on one run. */
  unconfirmed?: Tried[];
}

export class Prober {
  readonly #bench: Bench;
  readonly #checks: Check[];
  readonly #probes = new Map<string, Promise<Probe>>();
  readonly #baseRuns = new Map<string, Promise<Tried>>();

  /** Failures are held against the commit `base`. */
  static with<Outcome>(
    assignment: Assignment,
    { folder }: Assembly,
    base: string,
    use: (prober: Prober) => Promise<Outcome>,
  ): Promise<Outcome> {
    // No one work item is to be asked for a host that a combined tree wants.
    // A target moves only to a tree that passes by itself, so nothing is linked.
    return withBench(
      withoutLibraries(assignment),
      (bench) => use(new Prober({ ...bench, results: folder, onBlocked: () => {} })),
      {
        commit: base,
      },
    );
  }

  private constructor(bench: Bench) {
    this.#bench = bench;
    this.#checks = repositoryChecks(bench);
  }

  async probe(tree: string): Promise<Result> {
    return (await this.#probeOf(tree)).result;
  }

  async confirm(tree: string): Promise<Result> {
    const { result, unconfirmed } = await this.#probeOf(tree);
    if (!unconfirmed) return result;
    const judged = await this.#judge(tree, unconfirmed);
    // That failure was chance, and so may others be.
    if (judged.result === "passes")
      for (const [other, probe] of this.#probes) if ((await probe).unconfirmed) this.#probes.delete(other);
    this.#probes.set(tree, Promise.resolve(judged));
    return judged.result;
  }

  /** By one run, and whatever the base commit does. */
  async isGreen(tree: string): Promise<boolean> {
    return (await this.#tryOnce(tree)).every(({ ok, isMissing }) => ok || isMissing);
  }

  /** How the base commit fails, if it does twice. */
  async failureOfBase(): Promise<string | undefined> {
    for (const { command } of this.#checks) {
      const first = await this.#onBase(command);
      if (first.ok || first.isMissing) continue;
      const second = await runOnBase(this.#bench, command);
      if (!second.ok) return paragraphs(command, second.text);
    }
    return undefined;
  }

  #probeOf(tree: string): Promise<Probe> {
    const probe = this.#probes.get(tree) ?? this.#run(tree);
    this.#probes.set(tree, probe);
    return probe;
  }

  async #run(tree: string): Promise<Probe> {
    try {
      const trials = await this.#tryOnce(tree);
      for (const [index, { command }] of this.#checks.entries())
        if (!trials[index]?.ok && (await this.#onBase(command)).ok) return { result: "fails", unconfirmed: trials };
      return await this.#judge(tree, trials);
    } catch (error) {
      if (error instanceof SetupFailure) return { result: "fails" };
      throw error;
    }
  }

  async #tryOnce(tree: string): Promise<Tried[]> {
    return runOnCommit(
      this.#bench,
      await this.#commitOf(tree),
      this.#checks.map(({ command }) => command),
    );
  }

  async #judge(tree: string, trials: Tried[]): Promise<Probe> {
    const checked = await judgeTrials(this.#bench, await this.#commitOf(tree), this.#checks, trials);
    if (checked.some(objectionToLanding)) return { result: "fails" };
    return { result: checked.some((each) => outcomeOf(each).doubt) ? "in-doubt" : "passes" };
  }

  #onBase(command: string): Promise<Tried> {
    const run = this.#baseRuns.get(command) ?? runOnBase(this.#bench, command);
    this.#baseRuns.set(command, run);
    return run;
  }

  #commitOf(tree: string): Promise<string> {
    return scaffold(this.#bench.results, tree, this.#bench.recipe.commit);
  }
}
