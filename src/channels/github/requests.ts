// Assignments, labels and review requests. Their webhooks lack the id that the API gives them, so both are keyed by time.
import PQueue from "p-queue";
import { z } from "zod";
import type { Arrival } from "../../core/channel.ts";
import { repoPath } from "../forges/addresses.ts";
import type { Api } from "../forges/api.ts";
import { isDrover, isGivenByLabel, type RequestKind, requestMessage, type Scene } from "../forges/arrivals.ts";
import type { Memory } from "../forges/dialect.ts";
import { Issue, Label, NOBODY, Time, User } from "../forges/shapes.ts";

// A webhook has the time when the issue changed and the API that of the event, which may be a little apart.
const SAME_WITHIN_MS = 15_000;
const REMEMBERED = 100;

const IssueEvent = z.object({
  event: z.string(),
  created_at: Time,
  issue: Issue.nullish(),
  actor: User,
  label: Label,
  assignee: User,
  assigner: User,
  requested_reviewer: User,
  review_requester: User,
});

const Remembered = z.array(z.tuple([z.string(), z.number()]));

interface Request {
  kind: RequestKind;
  issue: Issue;
  by: User;
  at: Date;
}

export class Requests {
  readonly label: string | undefined;
  private readonly api: Api;
  private readonly oneAtATime = new PQueue({ concurrency: 1 });

  constructor(api: Api, label?: string) {
    this.label = label;
    this.api = api;
  }

  async since(scene: Scene, since: Date, memory: Memory): Promise<Arrival[]> {
    const arrivals: Arrival[] = [];
    // The newest come first.
    for await (const event of this.api.each(`${repoPath(scene.room)}/issues/events`, IssueEvent.array())) {
      const { event: kind, issue, created_at: at } = event;
      if (at < since) break;
      if (issue && kind === "labeled" && isGivenByLabel(issue, event.label, this.label))
        arrivals.push(await this.arrival(scene, { kind, issue, by: event.actor, at }, memory));
      if (!issue || (kind !== "assigned" && kind !== "review_requested")) continue;
      // The `actor` of an assignment has long been the assignee, so it only stands in.
      const [of, by] =
        kind === "assigned" ? [event.assignee, event.assigner] : [event.requested_reviewer, event.review_requester];
      if (!isDrover(scene, of)) continue;
      arrivals.push(await this.arrival(scene, { kind, issue, by: by === NOBODY ? event.actor : by, at }, memory));
    }
    return arrivals;
  }

  /** Whichever comes first, webhook or poll, sets the time in the key. */
  arrival(scene: Scene, request: Request, memory: Memory): Promise<Arrival> {
    const cursor = `requests:${scene.room}`;
    const name = `${request.kind}:${request.issue.number}:${request.by.login.toLowerCase()}`;
    const time = request.at.getTime();
    return this.oneAtATime.add(async () => {
      const known = Remembered.parse(JSON.parse((await memory.cursor(cursor)) ?? "[]"));
      const same = known.find(([other, at]) => other === name && Math.abs(at - time) <= SAME_WITHIN_MS);
      if (!same) await memory.saveCursor(cursor, JSON.stringify([...known, [name, time]].slice(-REMEMBERED)));
      return requestMessage(scene, { ...request, key: `${name}:${same?.[1] ?? time}` });
    });
  }
}
