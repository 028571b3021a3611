// Changes that are ready to land, and a person who commits beside them.
import { bash, done } from "./scripted-model.ts";
import { until } from "./until.ts";

/** Each script in tests/ must pass. */
export const CHECKED_FILES = {
  "check.sh": 'for test in tests/*.sh; do sh "$test" || { echo "FAIL $test"; exit 1; }; done\n',
  "tests/always.sh": "true\n",
};

export const KEEP_BOTH = "sed -i -E '/^(<{7}|={7}|>{7})/d' $(git diff --name-only --diff-filter=U)";

/** A Worker that runs `command`, and `onConflict` whenever code tells it of one. That may also be a whole answer. */
export function maker(command, onConflict = KEEP_BOTH) {
  return ({ step, news, results }) => {
    if (step === 0) return bash(command);
    if (
      !/Your change (has a|is in) conflict|conflict with the revert/.test(news) ||
      results.at(-1)?.includes("is refused")
    )
      return done();
    return typeof onConflict === "string" ? bash(onConflict) : onConflict;
  };
}

/** Takes scripts or commands by their titles, and resolves to the work items once each has been offered. */
export async function offer(drover, tasks) {
  const entries = Object.entries(tasks);
  for (const [title, task] of entries) drover.model.script(title, typeof task === "string" ? maker(task) : task);
  await drover.say(entries.map(([title]) => `start: ${title}`).join("\n"));
  const items = [];
  for (const [title] of entries) {
    const work = await drover.workTitled(title);
    await drover.notice(({ work: id, kind }) => id === work.id && kind === "decision");
    items.push(await drover.reaches(work, "go"));
  }
  return items;
}

/** Resolves to the work item once its `merge` is as wanted, and it is not being mended. */
export function stands(drover, { id, title }, wanted, isWanted = () => true) {
  return until(`"${title}" to be ${wanted}`, async () => {
    const work = await drover.get(`/work/${id}`);
    return work.merge === wanted && !work.isMending && isWanted(work) && work;
  });
}

/** As a person does, who then leaves main so that it can move. */
export function onMain(repo, act) {
  repo.git("switch", "--quiet", "main");
  const result = act();
  repo.git("switch", "--quiet", "--detach");
  return result;
}

export const commitToMain = (repo, files) => onMain(repo, () => repo.commit(files, "A colleague's commit"));

/** Returns the path of a bare clone, which is now its origin. */
export function addOrigin(repo) {
  const origin = `${repo.path}-origin.git`;
  repo.git("clone", "--quiet", "--bare", ".", origin);
  repo.git("-C", origin, "symbolic-ref", "HEAD", "refs/heads/main");
  repo.git("remote", "add", "origin", origin);
  return origin;
}
