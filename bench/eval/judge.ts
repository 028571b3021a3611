// Runs the hidden tests on a solution, in a new sandbox of Drover's each time.
import { mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../src/core/errors.ts";
import { homeOf } from "../../src/core/home.ts";
import { clipMiddle } from "../../src/core/text.ts";
import { runCheckCommand, runSetupCommand } from "../../src/hosts/sandbox/command.ts";
import { findRegistries } from "../../src/hosts/sandbox/registries.ts";
import { SandboxRuntime } from "../../src/hosts/sandbox/runtime.ts";
import { Site } from "../../src/hosts/sandbox/site.ts";
import { removeTrees, writePlainFile } from "../../src/hosts/system/folders.ts";
import { checkOutBase } from "./repository.ts";
import { scriptsOf } from "./tasks.ts";

const KEPT_CHARACTERS = 8000;

export class Judge {
  #home;
  #runtime;
  #registries = findRegistries();

  constructor(folder, readable) {
    this.#home = homeOf({ DROVER_HOME: folder });
    mkdirSync(this.#home.workspaces, { recursive: true });
    this.#runtime = new SandboxRuntime({ enabled: true, home: this.#home, readable });
  }

  requireSandbox() {
    return this.#runtime.require();
  }

  /** `repository` has the base commit. An empty `solution` tests the base. Throws if the tests could not be tried. */
  async test({ task, testsPatch }, repository, solution, signal) {
    const site = new Site(mkdtempSync(join(this.#home.workspaces, "tests-")), {
      runtime: this.#runtime,
      registries: this.#registries,
      objects: [],
      hidden: [],
      needs: { env: {}, services: {} },
      hosts: (await this.#registries).hosts,
      onBlocked: () => {},
    });
    try {
      const { install, runner } = scriptsOf(task);
      await site.furnish();
      await checkOutBase(site.files, repository, task.base);
      await writePlainFile(site.home, "patches/runner.sh", runner);
      await writePlainFile(site.home, "patches/tests.patch", readFileSync(testsPatch));
      await writePlainFile(site.home, "patches/solution.patch", solution);
      const run = await site.enter(signal);
      const installed = await runSetupCommand(run, install);
      if (!installed.ok)
        throw new Refusal("unavailable", `The task's install fails here:\n${clipMiddle(installed.text, 2000)}`);
      const patches = solution.length > 0 ? "tests.patch solution.patch" : "tests.patch";
      const { ok, text } = await runCheckCommand(run, `bash ~/patches/runner.sh ${patches}`);
      signal.throwIfAborted();
      return { passed: ok, output: clipMiddle(text, KEPT_CHARACTERS) };
    } finally {
      await site.close();
      await removeTrees(site.folder);
    }
  }

  close() {
    return this.#runtime.close();
  }
}
