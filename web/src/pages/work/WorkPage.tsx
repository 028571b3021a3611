import type { ReactNode } from "react";
import { Link } from "wouter";
import { describeMerge } from "../../../../src/core/api/describe-changes.ts";
import { describeOrder, describeProgress } from "../../../../src/core/api/describe-plans.ts";
import { pathOf, useApi, type WorkDetail } from "../../api.ts";
import { Anchor } from "../../components/Anchor.tsx";
import { ChangeActions } from "../../components/ChangeActions.tsx";
import { Decision } from "../../components/Decision.tsx";
import { Fold } from "../../components/Fold.tsx";
import { Markdown } from "../../components/Markdown.tsx";
import { Problem } from "../../components/Problem.tsx";
import { SteadyList } from "../../components/SteadyList.tsx";
import { State } from "../../components/WorkLine.tsx";
import { costAgainst, size, useTitle } from "../../format.ts";
import { PlanGraph } from "../works/PlanGraph.tsx";
import { Checks } from "./Checks.tsx";
import { Controls, isGoInAdvance, Steer } from "./Controls.tsx";
import { Diff } from "./Diff.tsx";
import { Evidence } from "./Evidence.tsx";
import { BeforeAndAfter, TryIt } from "./Seen.tsx";
import { Timeline } from "./Timeline.tsx";
import { Transcript } from "./Transcript.tsx";

export function WorkPage({ id }: { id: string }): ReactNode {
  const { data: work, error } = useApi("GET /work/:id", { params: { id } });
  useTitle(work && `#${work.number} ${work.title}`);
  if (!work) {
    return (
      <main id="main" className="page">
        {error && <h1>Task</h1>}
        <Problem error={error} />
      </main>
    );
  }
  return (
    <main id="main" className="page work">
      <div className="work-head">
        <h1>
          {work.title} <span className="number">#{work.number}</span>
        </h1>
        <div className="actions">
          {work.isYours && <Controls work={work} />}
          <ChangeActions work={work} without={["resume", work.decisions.some(({ mayMerge }) => mayMerge) && "merge"]} />
        </div>
      </div>
      <div className="work-body">
        {work.changesRequested && !work.decisions.some(({ warnings }) => warnings) && (
          <p className="problem">{work.changesRequested}</p>
        )}
        <SteadyList items={work.decisions.filter((decision) => !isGoInAdvance(decision))}>
          {(decision, standing) => <Decision decision={decision} isOnItsPage {...standing} />}
        </SteadyList>
        {work.failure && <Prose title="What went wrong" text={work.failure} />}
        {work.result && <Prose title={work.failure ? "What the Worker had said" : "Result"} text={work.result} />}
        {work.tasks && (
          <Fold summary={describeProgress(work.tasks)} isOpenAtFirst>
            <PlanGraph plan={work} />
          </Fold>
        )}
        <BeforeAndAfter work={work} />
        {work.commit && <TryIt work={work} />}
        <Prose title="Brief" text={work.brief} />
        <Files id={work.id} files={work.files.filter(({ taken }) => !taken)} />
        {work.isSuperseded && <p className="quiet">The checks and changes below are those of its earlier delivery.</p>}
        {work.checks && work.intent === "execute" && <Checks checks={work.checks} />}
        {work.evidence && <Evidence evidence={work.evidence} />}
        {work.isYours && work.merge !== "merged" && <Steer work={work} />}
        {work.timeline.length > 0 && (
          <Fold summary="The Worker's transcript and live output">
            <Transcript work={work} />
          </Fold>
        )}
        {work.commit && <Diff id={work.id} commit={work.commit} />}
      </div>
      <div className="work-side">
        <Facts work={work} />
        <Timeline moments={work.timeline} />
      </div>
    </main>
  );
}

function Prose({ title, text }: { title: string; text: string }): ReactNode {
  return (
    <section>
      <h2>{title}</h2>
      <Markdown text={text} />
    </section>
  );
}

function Files({ id, files }: Pick<WorkDetail, "id" | "files">): ReactNode {
  if (files.length === 0) return null;
  const addressOf = (path: string): string => pathOf("GET /work/:id/files/:path", { params: { id, path } });
  return (
    <section>
      <h2>
        Files <span className="quiet">from its Worker</span>
      </h2>
      {files.map(
        ({ path, bytes, caption, isImage }) =>
          isImage && (
            <figure key={`${path} ${bytes}`} className="shown">
              <img src={addressOf(path)} alt={caption ?? path} loading="lazy" />
              {caption && <figcaption aria-hidden>{caption}</figcaption>}
            </figure>
          ),
      )}
      <div className="chips">
        {files.map(({ path, bytes, caption, isImage }) => (
          <a key={path} className="chip" href={addressOf(path)}>
            {path} <span className="quiet">{[!isImage && caption, size(bytes)].filter(Boolean).join(", ")}</span>
          </a>
        ))}
      </div>
    </section>
  );
}

function Facts({ work }: { work: WorkDetail }): ReactNode {
  const { repo, host, base, branch, pullRequest, spent, limit } = work;
  const facts: [string, ReactNode][] = [
    ["State", <State key="state" work={work} />],
    ["Merge", describeMerge(work)],
    ["Plan", work.plan && <Link href={`/work/${work.plan}`}>The plan that it is part of</Link>],
    ["Order", describeOrder(work)],
    ["Revert", work.revertedBy && <Link href={`/work/${work.revertedBy}`}>The change that undoes it</Link>],
    ["Repository", repo],
    ["Host", host],
    ["From", base && `${base.commit.slice(0, 10)} ${base.description}`],
    ["Branch", branch && work.merge !== "merged" && <code>{branch}</code>],
    ["Pull request", pullRequest && <Anchor href={pullRequest}>{pullRequest.replace(/^https?:\/\//, "")}</Anchor>],
    ["Cost", costAgainst(spent, limit)],
  ];
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
