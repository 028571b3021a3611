import type { ReactNode } from "react";
import { Link } from "wouter";
import { describeProgress } from "../../../../src/core/api/describe-plans.ts";
import type { ListedWork } from "../../../../src/core/api/managing-routes.ts";
import { Fold } from "../../components/Fold.tsx";
import { when } from "../../format.ts";
import { PlanGraph } from "./PlanGraph.tsx";
import { costOf, Standing } from "./Standing.tsx";

export function Row({ work }: { work: ListedWork }): ReactNode {
  const { id, number, title, repo, person, at, spent, tasks } = work;
  return (
    <li>
      <Link href={`/work/${id}`} className="works-row">
        <span className="number">#{number}</span>
        <span className="title">{title}</span>
        <Standing work={work} />
        <span className="facts-line quiet">
          <span>{[repo, person].filter(Boolean).join(" · ")}</span>
          <span>{costOf(spent)}</span>
          <time dateTime={at}>{when(at)}</time>
        </span>
      </Link>
      {tasks && (
        <Fold summary={describeProgress(tasks)} isOpenAtFirst={work.waitingOn === "tasks"}>
          <PlanGraph plan={work} />
        </Fold>
      )}
    </li>
  );
}
