// How the changes under a change stand: its parents, and its libraries in other repositories.

import { isDeepStrictEqual } from "node:util";
import { hasEnded, revisionOf } from "../core/changes.ts";
import type { WorkId } from "../core/ids.ts";
import type { Link } from "../core/libraries.ts";
import { foundationOf, type Stacking } from "../core/stacks.ts";
import { canDeliver, isOpen, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { selectWork } from "../store/work.ts";

/** From the worst to the best. */
export type Support =
  /** One of them has been given up. */
  | "stranded"
  /** One of them is being changed, or soon will be. */
  | "moving"
  /** One of them has another commit than this one was made on. */
  | "changed"
  /** One of them has been merged. */
  | "merged"
  | "undelivered"
  | "firm";

/** Work items, and all that they stand on. */
export class Stacks {
  readonly #items: Map<WorkId, Work>;
  readonly #supports = new Map<WorkId, Support>();

  /** Takes one query for each level. */
  static async under(tx: Tx, tops: Work[], alsoWanted: WorkId[] = []): Promise<Stacks> {
    const items = new Map(tops.map((work) => [work.id, work]));
    const parentsAmong = (level: Work[]): WorkId[] =>
      level.flatMap(({ change }) => (change.status.name === "merged" ? [] : [...change.parents, ...change.libraries]));
    for (let wanted = [...parentsAmong(tops), ...alsoWanted]; ; ) {
      const missing = wanted.filter((id) => !items.has(id));
      if (missing.length === 0) return new Stacks(items);
      const level = await selectWork(tx).where("id", "in", missing).execute();
      for (const work of level) items.set(work.id, work);
      wanted = parentsAmong(level);
    }
  }

  private constructor(items: Map<WorkId, Work>) {
    this.#items = items;
  }

  /** The oldest first. */
  get(ids: Iterable<WorkId>): Work[] {
    return [...new Set(ids)].flatMap((id) => this.#items.get(id) ?? []).sort((a, b) => a.number - b.number);
  }

  /** All the unmerged changes that these stand on, however far down. */
  below(items: Work[]): Work[] {
    const found = new Set(this.#unmergedAmong(items.flatMap(({ change }) => change.parents)));
    for (const { change } of found) for (const parent of this.#unmergedAmong(change.parents)) found.add(parent);
    return [...found].sort((a, b) => a.number - b.number);
  }

  /** Its own and those of the unmerged changes that it stands on, merged or not. */
  librariesOf(work: Work): Work[] {
    return this.get([work, ...this.below([work])].flatMap(({ change }) => change.libraries));
  }

  /** All the unmerged changes that must land before it, in any repository. */
  before(work: Work): Work[] {
    const next = ({ change }: Work): Work[] => this.#unmergedAmong([...change.parents, ...change.libraries]);
    const found = new Set(next(work));
    for (const each of found) for (const earlier of next(each)) found.add(earlier);
    return [...found].sort((a, b) => a.number - b.number);
  }

  supportOf(work: Work): Support {
    const support = this.#supports.get(work.id) ?? this.#findSupport(work);
    this.#supports.set(work.id, support);
    return support;
  }

  /** It has a result that is checked on what is under it now, so other work can go on from it. */
  isSettled(work: Work): boolean {
    if (work.change.status.name === "merged") return true;
    return (
      isFinished(work) && !this.isBlocker(work) && ["merged", "undelivered", "firm"].includes(this.supportOf(work))
    );
  }

  /** Of those that it follows, the ones that it cannot start from yet. */
  awaitedBy(work: Work): Work[] {
    return this.get(work.after).filter(
      (each) => !this.isSettled(each) || (isOpen(each) && isBuiltOnByBranch(work, each)),
    );
  }

  /** Its commit holds those of its parents, so it may go out only after them. */
  isOnDelivered({ change }: Work): boolean {
    return this.#unmergedAmong(change.parents).every(
      (parent) => parent.change.status.name === "delivered" && !isOpen(parent),
    );
  }

  /** Nothing can go on from it unless somebody takes it, or what is under it, up again. */
  isBlocker(work: Work): boolean {
    return isGivenUp(work) || this.supportOf(work) === "stranded";
  }

  #findSupport(work: Work): Support {
    const { base, change } = work;
    if (!change.target || hasEnded(change)) return "firm";
    const parents = this.#unmergedAmong(change.parents);
    if ([...parents, ...this.#unmergedAmong(change.libraries)].some((each) => this.isBlocker(each))) return "stranded";
    const checkedAgainst: Link["commits"] = Object.assign({}, ...change.links.map(({ commits }) => commits));
    const linked = this.librariesOf(work).filter(
      ({ id, change }) => checkedAgainst[id] && change.status.name !== "merged",
    );
    if (![...parents, ...linked].every((each) => this.isSettled(each) || isLeftDelivered(each))) return "moving";
    // It has ended with no change of its own, so there is nothing to bring up to date.
    if (!change.delivered && (work.state === "done" || work.state === "abandoned")) return "firm";
    if (linked.some((library) => revisionOf(library.change)?.commit !== checkedAgainst[library.id])) return "changed";
    if (parents.some((parent) => revisionOf(parent.change)?.commit !== base?.stack?.under[parent.id])) return "changed";
    const merged = this.get(change.parents).filter((parent) => !parents.includes(parent));
    const isOnWhatLanded = merged.every(({ id, change }) => change.delivered?.commit === base?.stack?.under[id]);
    if (!isOnWhatLanded && change.status.name !== "delivered") return "changed";
    if (merged.length > 0) return "merged";
    return this.isOnDelivered(work) ? "firm" : "undelivered";
  }

  #unmergedAmong(ids: WorkId[]): Work[] {
    return this.get(ids).filter(({ change }) => change.status.name !== "merged");
  }
}

export async function supportOf(tx: Tx, work: Work): Promise<Support> {
  return (await Stacks.under(tx, [work])).supportOf(work);
}

/** Those that another of them stands on are left out, since its commit holds theirs. `commits` are taken in place of their current ones. */
export async function stackingOn(tx: Tx, parents: WorkId[], commits: Record<WorkId, string> = {}): Promise<Stacking> {
  const stacks = await Stacks.under(tx, [], parents);
  const unmerged = stacks.get(parents).filter(({ change }) => change.status.name !== "merged");
  const below = stacks.below(unmerged);
  const parts = unmerged
    .filter((parent) => !below.includes(parent))
    .map(({ id, base, change }) => {
      const commit = commits[id] ?? revisionOf(change)?.commit;
      if (!base || !commit) throw new Error(`${id} has no checked commit to stand on`);
      return { work: id, commit, foundation: foundationOf(base) };
    });
  return { parts, withTip: parts.length === 0 || unmerged.length < new Set(parents).size };
}

/** It has ended with nothing that anybody can use. What it had delivered before still counts. */
export function isGivenUp(work: Work): boolean {
  const { state, change } = work;
  if (change.status.name === "merged") return false;
  return change.status.name === "dropped" || ((state === "failed" || state === "stopped") && !isLeftDelivered(work));
}

/** A mend of its delivered commit has come to nothing, so code tries no other by itself. */
export function isLeftUnmended({ state, change }: Work): boolean {
  return state === "done" && change.mended?.gaveUpOn === revisionOf(change)?.commit;
}

/** Work that was told to start somewhere else only hears of the other. */
export function mayBuildOn({ repo, start, plan, isPublic }: Work, earlier: Work): boolean {
  const isSameStart =
    start.kind === "default" ||
    (start.kind === "branch" && start.name === earlier.change.target?.branch) ||
    (start.kind !== "pull" && isDeepStrictEqual(start, earlier.start)) ||
    (plan !== null && plan === earlier.plan);
  return repo?.path === earlier.repo?.path && isSameStart && (!isPublic || earlier.isPublic);
}

/** A change that lands nowhere is no part of a stack, so it must be delivered first. */
export function isBuiltOnByBranch(work: Work, earlier: Work): boolean {
  return (
    revisionOf(earlier.change) !== null && !earlier.change.target && canDeliver(earlier) && mayBuildOn(work, earlier)
  );
}

/** A follow-up has come to nothing, and its change is as it was delivered. */
function isLeftDelivered(work: Work): boolean {
  const { status, mend, mended } = work.change;
  return !isOpen(work) && status.name === "delivered" && !mend && mended?.gaveUpOn !== status.revision.commit;
}

function isFinished(work: Work): boolean {
  const { state, result, change } = work;
  if (change.mend) return false;
  return isOpen(work) ? result !== null && revisionOf(change) !== null : state === "done" || state === "abandoned";
}
