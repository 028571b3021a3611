// Checks changes together on their target: to land them, or only to know.

import { Refusal } from "../../core/errors.ts";
import type { WorkId } from "../../core/ids.ts";
import type { FindingOf, HostTask } from "../../core/jobs.ts";
import { changedFiles, mergeWhole } from "../git/three-way.ts";
import { orNothing } from "../system/program.ts";
import { type Assignment, cloneOf } from "../workspace/assignment.ts";
import { Assembly, type Step } from "./assembly.ts";
import { compose, findHabit } from "./compose.ts";
import type { Member } from "./members.ts";
import { Prober } from "./prober.ts";
import { findReverted } from "./reverts.ts";
import { sift } from "./sift.ts";

type Assembled = FindingOf<"assemble"> & { kind: "assembled" };
type Tried = FindingOf<"try-together">;
type LeftOut = Assembled["left"][number];

/** Nothing moves: `advance` does that, once the server has stored what is about to land. */
export async function assemble(assignment: Assignment, task: HostTask & { kind: "assemble" }): Promise<Assembled> {
  return withSifted(assignment, task, async (assembly, _, steps, left) => {
    const { tip, branch } = assembly.tip;
    const habit = task.habit ?? (await findHabit(assembly, cloneOf(assignment).author));
    // A forge makes the commits itself.
    const heads = assignment.work.repo?.forge ? [] : await compose(assignment, assembly, steps, habit);
    const passed = steps.map(({ member }, index) => ({
      work: member.work,
      from: heads[index - 1] ?? tip,
      to: heads[index] ?? tip,
    }));
    const [first] = assignment.work.repo?.forge ? steps : [];
    const mergesAsItIs =
      first !== undefined && (await mergeWhole(assembly.folder, tip, first.member.commit)) === first.tree;
    const reverted = await orNothing(findReverted(assembly.folder, tip, task.watched));
    return { kind: "assembled", branch, tip, habit, passed, left, mergesAsItIs, reverted };
  });
}

export function tryTogether(assignment: Assignment, task: HostTask & { kind: "try-together" }): Promise<Tried> {
  return withSifted(assignment, task, async (assembly, prober, steps, left) => {
    const filesOf = new Map<WorkId, string[]>();
    for (const { member } of left.some(({ why }) => why === "conflicts") ? steps : [])
      filesOf.set(member.work, await changedFiles(assembly.folder, member.base, member.commit));
    const others: Tried["left"] = [];
    for (const each of left) {
      const member = assembly.members.find(({ work }) => work === each.work);
      const [alone] = member && each.why === "fails" ? (await assembly.stack([member])).steps : [];
      const rivals = [...filesOf].flatMap(([work, files]) =>
        files.some((file) => each.files.includes(file)) ? work : [],
      );
      others.push({
        ...each,
        rivals,
        failsAlone: alone !== undefined && (await prober.confirm(alone.tree)) === "fails",
      });
    }
    return {
      kind: "tried-together",
      tip: assembly.tip.tip,
      passed: steps.map(({ member }) => member.work),
      left: others,
    };
  });
}

async function withSifted<Result>(
  assignment: Assignment,
  { branch, members }: { branch: string | null; members: Member[] },
  use: (assembly: Assembly, prober: Prober, steps: Step[], left: LeftOut[]) => Promise<Result>,
): Promise<Result> {
  const { repo, source } = cloneOf(assignment);
  const tip = await source.tipOf(repo, branch);
  return Assembly.with(assignment, tip, members, async (assembly) => {
    if (!assembly.members.some(({ work }) => work === assignment.work.id))
      throw new Refusal(
        "not_found",
        "Its commits are not on this host. Merge its branch by hand, or ask for it again.",
      );
    const merged = (await assembly.alreadyIn()).map(({ work }) => work);
    const candidates = assembly.members
      .filter(({ work }) => !merged.includes(work))
      .map((member) => ({ ...member, parents: member.parents.filter((parent) => !merged.includes(parent)) }));
    return Prober.with(assignment, assembly, tip.tip, async (prober) => {
      const { steps, rejected } = await sift<Member, Step>(candidates, {
        stack: async (some) => (await assembly.stack(some)).steps,
        probe: ({ tree }) => prober.probe(tree),
        confirm: ({ tree }) => prober.confirm(tree),
        acceptsDoubt: ({ acceptsDoubt }) => acceptsDoubt === true,
      });
      const { conflicts } = await assembly.stack(candidates.filter((each) => !rejected.has(each)));
      return use(assembly, prober, steps, [
        ...merged.map((work): LeftOut => ({ work, why: "merged", files: [] })),
        ...[...conflicts].map(([{ work }, files]): LeftOut => ({ work, why: "conflicts", files })),
        ...[...rejected].map(([{ work }, why]): LeftOut => ({ work, why, files: [] })),
      ]);
    });
  });
}
