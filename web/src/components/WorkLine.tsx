import type { ReactNode } from "react";
import { Link } from "wouter";
import type { WorkView } from "../api.ts";
import { when } from "../format.ts";

const WAITING: Record<NonNullable<WorkView["waitingOn"]>, string> = {
  go: "Needs a go",
  question: "Needs an answer",
  cap: "At its cap",
  repository: "Needs set-up",
  preview: "Needs a look",
  work: "Follows other work",
  stack: "Waits for its stack",
  tasks: "Tasks under way",
  host: "Host is away",
  pause: "Paused",
};

export function State({ work: { state, waitingOn, setupSince } }: { work: WorkView }): ReactNode {
  if (setupSince) return <span className="state">Waits for setup since {when(setupSince)}</span>;
  return (
    <span className={`state ${waitingOn === "pause" || waitingOn === "host" ? "queued" : state}`}>
      {waitingOn ? WAITING[waitingOn] : state}
    </span>
  );
}

export function WorkLine({ work }: { work: WorkView }): ReactNode {
  return (
    <li>
      <Link href={`/work/${work.id}`} className="work-line">
        <span className="number">#{work.number}</span>
        <span className="title">{work.title}</span>
        <State work={work} />
      </Link>
    </li>
  );
}
