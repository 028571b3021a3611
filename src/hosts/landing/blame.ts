// A target is red after changes have landed on it. Which of them did it?

import type { FindingOf, HostTask } from "../../core/jobs.ts";
import { clipMiddle } from "../../core/text.ts";
import { mergeTrees, scaffold } from "../git/three-way.ts";
import { orNothing } from "../system/program.ts";
import { type Assignment, cloneOf } from "../workspace/assignment.ts";
import { Assembly } from "./assembly.ts";
import { Prober } from "./prober.ts";
import { firstFailing } from "./sift.ts";

/** `landed` has the oldest first. A change is blamed only if the target passes with just that one reverted. */
export async function blame(
  assignment: Assignment,
  { branch, landed }: HostTask & { kind: "blame" },
): Promise<FindingOf<"blame">> {
  const { repo, source } = cloneOf(assignment);
  const tip = await source.tipOf(repo, branch);
  const search = async ({ folder, tipTree }: Assembly, prober: Prober): Promise<FindingOf<"blame">["culprit"]> => {
    const failure = await prober.failureOfBase();
    if (!failure) return undefined;
    const revert = async ({ from, to }: (typeof landed)[number], onto: string): Promise<string | undefined> => {
      for (const commit of [from, to]) await source.obtain(repo, commit);
      const { tree, conflicts } = await mergeTrees(folder, {
        base: to,
        commit: await scaffold(folder, from, to),
        onto,
      });
      return conflicts.length === 0 ? tree : undefined;
    };
    // Each suspect with the tree that lacks it and all later ones.
    const suspects: { change: (typeof landed)[number]; without: string }[] = [];
    for (const change of landed.toReversed()) {
      const without = await orNothing(revert(change, suspects[0]?.without ?? tipTree));
      if (without) suspects.unshift({ change, without });
    }
    const passes = async (tree: string | undefined): Promise<boolean> =>
      tree !== undefined && (await prober.isGreen(tree));
    if (!(await passes(suspects[0]?.without))) return undefined;
    const { change } =
      suspects[(await firstFailing(0, suspects.length, (count) => passes(suspects[count]?.without))) - 1] ?? {};
    return change && (await passes(await revert(change, tipTree)))
      ? { work: change.work, failure: clipMiddle(failure, 2000) }
      : undefined;
  };
  const culprit = await Assembly.with(assignment, tip, [], (assembly) =>
    Prober.with(assignment, assembly, tip.tip, (prober) => search(assembly, prober)),
  );
  return { kind: "blamed", tip: tip.tip, culprit };
}
