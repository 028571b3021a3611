// A person's own checkout, from which they put commits on main.
import { quote } from "shell-quote";
import { secondsToAnswer } from "../experiment/provider.ts";
import { CHECK, logging, mustRun, patching, RESOLVE, SHOW_CONFLICTS, shell, tokensToResolve } from "./project.ts";

export class Checkout {
  /** It shares the packages that are installed in the repository's own folder. */
  static async add(repo, folder, start = "main") {
    await mustRun(repo.path, `git worktree add -q --detach '${folder}' ${start} && ln -s "$PWD/.venv" '${folder}'`);
    return Object.assign(new Checkout(), { folder });
  }

  run(script) {
    return mustRun(this.folder, script);
  }

  commit({ patch, entry, title }) {
    const commit = `git add --all && git commit -qm ${quote([title])}`;
    return this.#advanceMain(() => this.run([patching(patch), entry && logging(entry), commit].join("\n")));
  }

  /** The person resolves a conflict as quickly as the model would. */
  merge(commit, person) {
    return this.#advanceMain(async () => {
      if ((await shell(this.folder, `git merge --no-edit ${commit}`)).ok) return;
      const tokens = tokensToResolve(await this.run(SHOW_CONFLICTS));
      await person.act("conflict");
      await person.spend(secondsToAnswer(0, tokens));
      await this.run(`${RESOLVE}\ngit commit -q --no-edit`);
    });
  }

  /** Only to a commit that passes the check. If somebody else has moved main meanwhile, it starts again. */
  async #advanceMain(change) {
    for (;;) {
      const tip = (await this.run("git checkout -q --detach main && git rev-parse HEAD")).trim();
      await change();
      await this.run(CHECK);
      if ((await shell(this.folder, `git update-ref refs/heads/main HEAD ${tip}`)).ok) return;
    }
  }
}
