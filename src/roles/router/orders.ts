// From the Router's `start_work` to work items.

import type { Cause, Origin } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import type { Pipeline } from "../../core/pipelines.ts";
import { CRITIC } from "../../core/pipelines.ts";
import type { RepoRef } from "../../core/repos.ts";
import type { Start, Work } from "../../core/work.ts";
import { titleFrom } from "../../core/work.ts";
import { adopt, findAdoptable } from "../../features/guesses/adoption.ts";
import { beginPipeline } from "../../features/pipelines/turning.ts";
import type { NewWork } from "../../requests/start.ts";
import { startWork } from "../../requests/start.ts";
import type { Tx } from "../../store/store.ts";
import { findWork } from "../../work/items.ts";
import { listRepos, pickRepo, refOf, repoOfRoom, reposFor } from "../../work/repos.ts";
import type { Team } from "../team/team.ts";
import { LESSON } from "./intent.ts";

export interface Request {
  title: string;
  brief: string;
  intent: NewWork["intent"];
  repo?: string;
  from?: string;
  urgent?: boolean;
  pipeline?: string;
  after?: string;
  skipPreview?: boolean;
  alsoIn?: { repo: string; brief: string }[];
}

/** Whom the Router can call. */
export interface Secretary {
  team: Team;
  offersPerDay: number;
  describeIndependence(): string;
}

export async function order(
  tx: Tx,
  cause: Cause,
  request: Request,
  secretary: Secretary,
): Promise<Pick<Work, "id" | "number">[]> {
  const { urgent = false, alsoIn = [] } = request;
  const pipeline = pipelineFor(request, secretary);
  // With no stage that writes, it can only think, whatever else the call says.
  const intent = pipeline && !pipeline.stages.some(({ writes }) => writes) ? "think" : request.intent;
  const after = request.after ? (await findWork(tx, request.after, cause.origin.audience)).id : null;
  const title = titleFrom(request.title);
  const repos = reposFor(await listRepos(tx), cause.origin.audience, [cause.origin.address]);
  const orderOf = (name: string | undefined, brief: string, from?: string): NewWork => {
    const repo = name === "none" ? null : refOf(pickRepo(repos, name || repoOfRoom(repos, cause.origin.address)?.name));
    const named = alsoIn.length > 0 && repo ? `${title} (${repo.name})` : title;
    return { title: named, brief, intent, urgent, pipeline, after, repo, start: startOf(from, repo, cause.origin) };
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
  const guess = orders.length === 1 && (await findAdoptable(tx, cause, first));
  if (!guess) return startWork(tx, cause, orders);
  await adopt(tx, guess, cause, first);
  return [guess];
}

function pipelineFor(
  { pipeline: name, intent, alsoIn = [], skipPreview = false }: Request,
  secretary: Secretary,
): Pipeline | null {
  const { pipelines } = secretary.team;
  if (
    !name ||
    (name === "none" && intent === "think") ||
    (name === "quick" && (intent === "think" || alsoIn.length > 0))
  )
    return null;
  const stages = pipelines.get(name)?.stages;
  if (!stages) throw new Refusal("invalid", `The pipelines are ${[...pipelines.keys(), LESSON].join(", ")}.`);
  if (alsoIn.length > 0)
    throw new Refusal("invalid", "`alsoIn` goes only with `quick`. Otherwise start one task in each repository.");
  if (intent === "think" && stages.some(({ writes }) => writes))
    throw new Refusal("invalid", `\`${name}\` makes a change. For thinking aloud use \`design\`.`);
  const independence = stages.some(({ role }) => role === CRITIC) ? secretary.describeIndependence() : undefined;
  return beginPipeline({ name, stages, independence, offersPerDay: secretary.offersPerDay }, skipPreview);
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
