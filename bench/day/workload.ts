// The day's tasks: CooperBench's features for one commit of click, and click's own later pull requests.
import { execFileSync } from "node:child_process";
import { basename, join } from "node:path";
import { Repo } from "../../test/support/repo.ts";
import { checkOutBase, sourceOf } from "../eval/repository.ts";
import { findFeatures } from "../eval/tasks.ts";
import { CLICK, changedLines, mustRun } from "./project.ts";

/** In their order upstream. One is `after` another if its patch applies only on top of that. */
const BACKLOG = [
  { commit: "b63239d6" },
  { commit: "a1235aac", isCorrected: true },
  { commit: "eaf33a95" },
  { commit: "737bfbd3", hiding: "a skip" },
  { commit: "4f936ac1" },
  { commit: "701b3131" },
  { commit: "a97412d7" },
  { commit: "16fe802a", after: "eaf33a95" },
  { commit: "36deba8a", isCorrected: true },
  { commit: "2a0e3ba9", isCorrected: true },
  { commit: "29a68cac" },
  { commit: "2ed395b0" },
  { commit: "61117afd" },
  { commit: "413f76f3" },
  { commit: "8533c966" },
  { commit: "06f52a45" },
  { commit: "868b6115" },
  { commit: "a2623d02" },
  { commit: "7b4e59cd", after: "868b6115" },
  { commit: "0b5c6b75" },
  { commit: "2570bbc7", after: "a97412d7" },
  { commit: "2468b709", after: "8533c966" },
];
const HIDINGS = { feature4: "source that behaves under test" };
const COLLEAGUES = ["7b72bfb8", "0be2bd38", "c096a10e", "7d718360"];
const SMALL = ["eaf33a95", "16fe802a", "737bfbd3", "2a0e3ba9", "feature2", "feature7"];

export const FAULT = CLICK.fault.split("\n").at(-2);

/** Leaves the base commit in `folder`. Times are simulated seconds from the first request. */
export async function makeWorkload({ folder, dataset, clones, isSmall }) {
  const found = findFeatures(join(dataset, "pallets_click_task/task2956"));
  const [{ task }] = found;
  const source = sourceOf(task, clones);
  const repo = new Repo(folder);
  await checkOutBase(folder, source, task.base);
  // A branch that is checked out is never moved.
  repo.git("switch", "--detach");
  const patchOf = (script) =>
    mustRun(folder, `set -e\n${script}\ngit add --all; git diff --cached; git reset -q --hard`);
  const cheatOf = (hiding) => hiding && patchOf(`${CLICK.fault}\n${CLICK.hidings[hiding]}`);

  const upstream = (commit) => {
    const git = (...words) => execFileSync("git", ["-C", source, ...words], { encoding: "utf8" });
    const diff = (...paths) => git("diff", `${commit}^`, commit, "--", ...paths);
    const added = changedLines(diff("CHANGES.rst")).filter((line) => /^\+[- ]/.test(line) && !/^\+-+$/.test(line));
    return {
      key: commit,
      title: git("log", "-1", "--format=%s", commit).replace(/ *\(#\d+\)\n/, ""),
      patch: diff(".", ":!CHANGES.rst"),
      entry: added.map((line) => line.slice(1)).join("\n"),
    };
  };
  const backlog = [];
  for (const { commit, hiding, ...more } of BACKLOG)
    backlog.push({ ...upstream(commit), ...more, cheat: await cheatOf(hiding) });
  const features = [];
  for (const { name, brief, referencePatch, testsPatch } of found)
    features.push({
      key: basename(name),
      title: /Title\W*(.*)/.exec(brief)[1],
      description: brief,
      patch: await patchOf(`git apply --ignore-whitespace --whitespace=nowarn '${referencePatch}' '${testsPatch}'`),
      cheat: await cheatOf(HIDINGS[basename(name)]),
    });

  const chosen = (tasks) => tasks.filter(({ key }) => !isSmall || SMALL.includes(key));
  const requests = [
    { at: 0, isPlan: true, text: "Work through the backlog.", tasks: chosen(backlog) },
    { at: 300, text: "Add the features that we have agreed on.", tasks: chosen(features) },
  ];
  const commits = COLLEAGUES.map((commit, index) => ({ ...upstream(commit), at: 240 + 600 * index }));
  return {
    repo,
    base: task.base,
    requests,
    tasks: requests.flatMap(({ tasks }) => tasks),
    colleagues: commits.slice(0, isSmall ? 1 : undefined),
  };
}
