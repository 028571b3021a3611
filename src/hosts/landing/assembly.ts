// A repository that lasts for one job, in which changes are laid on top of their target's tip.

import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { newId, type WorkId } from "../../core/ids.ts";
import { git } from "../git/git.ts";
import { copyLargeFiles } from "../git/lfs.ts";
import { gitFolderOf } from "../git/repository.ts";
import type { Tip } from "../git/target.ts";
import { treeOf } from "../git/three-way.ts";
import { Merger, type Resolved } from "../merging/merger.ts";
import { removeTrees } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import { type Assignment, cloneOf } from "../workspace/assignment.ts";
import type { Member } from "./members.ts";

/** A change, and the tree that it and all before it make. */
export interface Step {
  member: Member;
  tree: string;
}

export interface Stack {
  steps: Step[];
  /** Those with conflicts, and the files that have them. Those that stand on one are in neither list. */
  conflicts: Map<Member, string[]>;
}

export class Assembly {
  readonly folder: string;
  readonly tip: Tip;
  readonly tipTree: string;
  /** Those whose commits this host has, each with the commit of its branch where that is here. */
  readonly members: Member[];
  readonly #merger: Merger;
  readonly #merges = new Map<string, Promise<Resolved>>();

  static async with<Result>(
    assignment: Assignment,
    tip: Tip,
    wanted: Member[],
    use: (assembly: Assembly) => Promise<Result>,
  ): Promise<Result> {
    const { source } = cloneOf(assignment);
    const folder = join(dirname(assignment.workspace.site.folder), newId("try"));
    try {
      await source.lend(folder, "bare");
      const members = await gather(folder, assignment, tip.tip, wanted);
      const merger = await Merger.open(folder, source, tip.tip);
      return await use(new Assembly(merger, tip, await treeOf(folder, tip.tip), members));
    } finally {
      void orNothing(removeTrees(folder));
    }
  }

  private constructor(merger: Merger, tip: Tip, tipTree: string, members: Member[]) {
    this.folder = merger.repo;
    this.#merger = merger;
    this.tip = tip;
    this.tipTree = tipTree;
    this.members = members;
  }

  async stack(members: Member[]): Promise<Stack> {
    const stack: Stack = { steps: [], conflicts: new Map() };
    const placed = new Set<WorkId>();
    for (const member of members) {
      if (!member.parents.every((parent) => placed.has(parent))) continue;
      const { tree, conflicts } = await this.lay(member, stack.steps.at(-1)?.tree ?? this.tipTree);
      if (conflicts.length > 0) stack.conflicts.set(member, conflicts);
      else {
        stack.steps.push({ member, tree });
        placed.add(member.work);
      }
    }
    return stack;
  }

  lay({ base, commit, mayResolve }: Member, onto: string): Promise<Resolved> {
    const key = `${base} ${commit} ${onto}`;
    const merged = this.#merges.get(key) ?? this.#merger.merge({ base, commit, onto }, mayResolve);
    this.#merges.set(key, merged);
    return merged;
  }

  /** Those whose very commits are in the target's history. */
  async alreadyIn(): Promise<Member[]> {
    const input = [...this.members.map(({ commit }) => commit), `^${this.tip.tip}`, ""].join("\n");
    const outside = new Set((await git(this.folder, ["rev-list", "--stdin"], { input })).split("\n"));
    return this.members.filter(({ commit }) => !outside.has(commit));
  }
}

/** The commits are copied, so that a check's sandbox is shown these and nothing else of each work item. */
async function gather(folder: string, assignment: Assignment, tip: string, wanted: Member[]): Promise<Member[]> {
  if (wanted.length === 0) return [];
  const results = wanted.map(({ work }) => assignment.workspace.resultsOf(work)).filter((each) => existsSync(each));
  const lenders = [...results, await gitFolderOf(cloneOf(assignment).repo.path)].map((each) => `${each}/objects\n`);
  const alternates = join(folder, "objects/info/alternates");
  const usual = await readFile(alternates, "utf8");
  await writeFile(alternates, usual + lenders.join(""));
  const ids = wanted.flatMap(({ commit, delivered }) => [commit, delivered?.head ?? commit]);
  const listing = await git(folder, ["cat-file", "--batch-check=%(objectname)"], { input: `${ids.join("\n")}\n` });
  const here = new Set(listing.split("\n"));
  const members = wanted.flatMap((member) => {
    const { head, base = member.base } = member.delivered ?? {};
    if (head && here.has(head)) return { ...member, commit: head, base };
    return here.has(member.commit) ? member : [];
  });
  const input = [...members.map(({ commit }) => commit), `^${tip}`, ""].join("\n");
  await git(folder, ["pack-objects", "--quiet", "--revs", "--non-empty", "objects/pack/pack"], { input });
  await writeFile(alternates, usual);
  for (const each of results) await copyLargeFiles(each, folder);
  return members;
}
