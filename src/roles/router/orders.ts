// From the Router's `start_work` to a work item.

import { type Cause, mayRead, type Origin } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import type { WorkId } from "../../core/ids.ts";
import type { RepoRef } from "../../core/repos.ts";
import type { Start, Work } from "../../core/work.ts";
import { titleFrom } from "../../core/work.ts";
import type { NewWork } from "../../requests/start.ts";
import { comesWithGo, startWork } from "../../requests/start.ts";
import type { Tx } from "../../store/store.ts";
import { findWork } from "../../work/items.ts";
import { kindOf } from "../../work/kinds.ts";
import { repoFor } from "../../work/repos.ts";
import type { NamedStart, WorkRequest } from "../common/slots.ts";
import { adopters } from "../common/slots.ts";

export async function order(
  tx: Tx,
  cause: Cause,
  request: WorkRequest & { isAsTyped: boolean },
  shape: Partial<NewWork>,
): Promise<Pick<Work, "id" | "number">> {
  const { brief, intent, urgent = false } = request;
  const title = titleFrom(request.title);
  const repo = await repoFor(tx, cause.origin, request.repo);
  const started = await tx.db
    .selectFrom("work")
    .select(["id", "number", "repo", "title", "brief"])
    .where("cause", "=", cause.id)
    .orderBy("seq")
    .execute();
  // A model that is asked again, after one of its other calls failed, may repeat this one.
  const same = started.find((each) => each.title === title && each.brief === brief && each.repo?.path === repo?.path);
  if (same) return same;

  const after = new Set<WorkId>();
  for (const name of [request.after || []].flat())
    after.add((started.findLast((each) => each.title === titleFrom(name)) ?? (await findEarlier(tx, name, cause))).id);
  const start = startOf(request.from, repo, cause.origin);
  const wanted = { title, brief, intent, urgent, after: [...after], repo, start, ...shape };
  // The team reads a brief as soon as its task has a go, and its person would have had no warning.
  if (request.isAsTyped && !mayRead("team", cause.origin.audience) && (await comesWithGo(tx, cause, wanted)))
    throw new Refusal(
      "invalid",
      "Give a `brief`, with only the task: the message is private, and the team reads the brief.",
    );
  for (const adopt of adopters.in(tx)) {
    const adopted = await adopt(tx, cause, wanted);
    if (adopted) return adopted;
  }
  return startWork(tx, cause, wanted);
}

async function findEarlier(tx: Tx, name: string, { origin }: Cause): Promise<Work> {
  const work = await findWork(tx, name, origin.audience).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(
      "not_found",
      `${error.message} In \`after\`, give an id, or the title of a call that has worked.`,
    );
  });
  if (kindOf(tx, work).hasTasks)
    throw new Refusal("invalid", "That is a plan. To add a task to it, call `steer_work` on it.");
  return work;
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
