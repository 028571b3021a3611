// From the Router's `start_work` to work items.

import type { Cause, Origin } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import type { RepoRef } from "../../core/repos.ts";
import type { Start, Work } from "../../core/work.ts";
import { titleFrom } from "../../core/work.ts";
import type { NewWork } from "../../requests/start.ts";
import { startWork } from "../../requests/start.ts";
import type { Tx } from "../../store/store.ts";
import { findWork } from "../../work/items.ts";
import { listRepos, pickRepo, refOf, repoOfRoom, reposFor } from "../../work/repos.ts";
import type { NamedStart, WorkRequest } from "../common/slots.ts";
import { adopters } from "../common/slots.ts";

export async function order(
  tx: Tx,
  cause: Cause,
  request: WorkRequest,
  shape: Partial<NewWork>,
): Promise<Pick<Work, "id" | "number">[]> {
  const { intent, urgent = false, alsoIn = [] } = request;
  const after = request.after ? (await findWork(tx, request.after, cause.origin.audience)).id : null;
  const title = titleFrom(request.title);
  const repos = reposFor(await listRepos(tx), cause.origin.audience, [cause.origin.address]);
  const orderOf = (name: string | undefined, brief: string, from?: string): NewWork => {
    const repo = name === "none" ? null : refOf(pickRepo(repos, name || repoOfRoom(repos, cause.origin.address)?.name));
    const named = alsoIn.length > 0 && repo ? `${title} (${repo.name})` : title;
    return { title: named, brief, intent, urgent, after, repo, start: startOf(from, repo, cause.origin), ...shape };
  };
  const orders: [NewWork, ...NewWork[]] = [
    orderOf(request.repo, request.brief, request.from),
    ...alsoIn.map(({ repo, brief }) => orderOf(repo, brief)),
  ];
  if (new Set(orders.map(({ repo }) => repo?.path)).size < orders.length)
    throw new Refusal("invalid", "`alsoIn` is for other repositories, each named once.");

  // A model that is asked again, after one of its other calls failed, may repeat this one.
  const [first] = orders;
  const earlier = await tx.db
    .selectFrom("work")
    .select(["id", "number", "repo"])
    .where("cause", "=", cause.id)
    .where("title", "=", first.title)
    .where("brief", "=", first.brief)
    .execute();
  const same = earlier.filter(({ repo }) => repo?.path === first.repo?.path);
  if (same.length > 0) return same;
  for (const adopt of orders.length === 1 ? adopters.in(tx) : []) {
    const adopted = await adopt(tx, cause, first);
    if (adopted) return [adopted];
  }
  return startWork(tx, cause, orders);
}

/** Nothing for a plain task. With no feature that has pipelines, every task is one. */
export function namedStartFor(
  starts: readonly NamedStart[],
  { pipeline, intent }: WorkRequest,
): NamedStart | undefined {
  const named = starts.find(({ name }) => name === pipeline);
  if (named || !pipeline || (pipeline === "none" && intent === "think") || !starts.some((each) => "shape" in each))
    return named;
  throw new Refusal("invalid", `The pipelines are ${starts.map(({ name }) => name).join(", ")}.`);
}

function startOf(from: string | undefined, repo: RepoRef | null, { audience }: Origin): Start {
  if (!from || !repo) return { kind: "default" };
  const [, room, number] =
    /^(?:https?:\/\/\S+\/([^/]+\/[^/]+)\/pulls?\/|(?:pr|pull request) ?#?|#)(\d{1,9})(?:[/#?]\S*)?$/i.exec(from) ?? [];
  if (number) {
    if (!repo.forge || (room && room.toLowerCase() !== repo.forge.room))
      throw new Refusal("invalid", `That is no pull request of ${repo.name}. Name its repository.`);
    return { kind: "pull", number: Number(number) };
  }
  if (audience === "public")
    throw new Refusal(
      "forbidden",
      "Work that is asked for in public starts from the default branch or a pull request.",
    );
  return from === "uncommitted" ? { kind: "uncommitted" } : { kind: "branch", name: from };
}
