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
  const items = [];
  for (const work of await startAll(drover, tasks)) {
    await drover.offerOf(work);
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

/** Starts them in one message. Each is a script or a command, or else `{ task }` with more arguments for `start_work`. */
export async function startAll(drover, tasks) {
  const lines = Object.entries(tasks).map(([title, given]) => {
    const { task = given, ...order } = given.task ? given : {};
    drover.model.script(title, typeof task === "string" ? maker(task) : task);
    return `start ${encodeURIComponent(JSON.stringify(order))}: ${title}`;
  });
  await drover.say(lines.join("\n"));
  return Promise.all(Object.keys(tasks).map((title) => drover.workTitled(title)));
}

export const after = (earlier, task) => ({ after: earlier, task });
