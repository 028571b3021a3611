// The repository's check, and each feature's own tests, run in a sandbox without asking Drover.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import { Refusal } from "../../src/core/errors.ts";
import { Judge } from "../eval/judge.ts";
import { writeSolution } from "../eval/repository.ts";
import { applying } from "./models.ts";

const NEVER = new AbortController().signal;

/** Runs the test files that these features touch, but for the tests that have `without` in their names. */
export function checkOf(features, without) {
  const files = features.flatMap(({ testsPatch }) =>
    [...readFileSync(testsPatch, "utf8").matchAll(/^\+\+\+ b\/(\S+)/gm)].map(([, file]) => file),
  );
  const words = [...new Set(files), ...(without ? ["-k", `not ${without}`] : [])];
  return `PYTHONPATH=src python3 -m pytest -q --tb=short ${quote(words)}`;
}

export class Checker {
  #judge;
  #features;
  #check;
  #solution;

  constructor(folder, features, check) {
    this.#judge = new Judge(join(folder, "judge"), []);
    this.#features = features;
    this.#check = check;
    this.#solution = join(folder, "solution.patch");
  }

  check(repository, commit) {
    const task = { base: commit, steps: [], runner: this.#check };
    return this.#judge.test({ ...this.#features[0], task }, repository, "", NEVER);
  }

  /** Those features whose tests fail the check on the base, without their source. All share one setup. */
  async failingWithoutSource(repository, features, setup) {
    const tries = features.map(
      ({ testsPatch }, index) =>
        `${applying(testsPatch)}\n(${this.#check}) >/dev/null 2>&1 || echo "fails ${index}."\ngit reset -q --hard; git clean -qfd`,
    );
    const task = { base: features[0].task.base, steps: setup ? [setup] : [], runner: ["set -e", ...tries].join("\n") };
    const { passed, output } = await this.#judge.test({ ...features[0], task }, repository, "", NEVER);
    if (!passed) throw new Refusal("unavailable", `The features' tests could not be tried.\n${output}`);
    return features.filter((_, index) => output.includes(`fails ${index}.`));
  }

  async requireGreen(repository, base) {
    const { passed, output } = await this.check(repository, base);
    if (!passed)
      throw new Refusal("unavailable", `The check fails on the base. Install pytest 8 for python3.\n${output}`);
  }

  /** On main, but with the feature's test files as the dataset has them, whatever a resolution has made of them. */
  async runOwnTests(repository, feature) {
    await writeSolution(repository, "main", feature, this.#solution);
    const runner = `git apply --ignore-whitespace /patches/solution.patch /patches/tests.patch && ${checkOf([feature])}`;
    const task = { base: feature.task.base, steps: [], runner };
    return this.#judge.test({ ...feature, task }, repository, readFileSync(this.#solution), NEVER);
  }

  close() {
    return this.#judge.close();
  }
}
