import type { ReactNode } from "react";
import { Link, Redirect } from "wouter";
import { pathOf, useApi } from "../api.ts";
import { Markdown } from "../components/Markdown.tsx";
import { Problem } from "../components/Problem.tsx";
import { size, useTitle } from "../format.ts";
import { EventCard } from "./why/EventCard.tsx";

const PROSE = ["notice", "report", "decision"];
/** Beyond this, Markdown takes long enough to be felt. */
const LONGEST_PROSE = 100_000;
const KINDS: Record<string, string> = {
  agt: "Transcript",
  dec: "Decision",
  ent: "Entry",
  evt: "Message",
  fil: "Attachment",
  job: "Job",
  mem: "Memory",
  mtg: "Meeting",
  ntc: "Notice",
  rpt: "Report",
  sum: "Summary",
  thr: "Thread",
  tmr: "Timer",
  wrk: "Task",
};

export function ObjectPage({ id }: { id: string }): ReactNode {
  const { data: object, error } = useApi(
    "GET /objects/:id",
    { params: { id } },
    /^(fil|ent|rpt|ntc)_/.test(id) ? { version: id } : {},
  );
  const kind = KINDS[id.slice(0, 3)] ?? "Not found";
  useTitle(kind);
  if (object?.kind === "work") return <Redirect to={`/work/${object.id}`} replace />;
  return (
    <main id="main" className="page narrow">
      <h1>
        {kind} <span className="number">{id}</span>
      </h1>
      <Problem error={error} />
      {object && (
        <>
          {object.kind === "event" ? (
            <EventCard object={object} />
          ) : object.kind === "attachment" ? (
            <Attachment id={id} text={object.text} />
          ) : (
            <section className="card">
              {PROSE.includes(object.kind) && object.text.length < LONGEST_PROSE ? (
                <Markdown text={object.text} />
              ) : (
                <pre className="bare">{object.text}</pre>
              )}
            </section>
          )}
          {object.links.length > 0 && (
            <section>
              <h2>Links</h2>
              <ul className="list">
                {object.links.map((link) => (
                  <li key={link}>
                    <Link href={`/objects/${link}`} className="work-line">
                      <span className="kind quiet">{KINDS[link.slice(0, 3)]}</span>
                      <span className="title">{object.titles[link]?.replaceAll("`", "") ?? link}</span>
                    </Link>
                  </li>
                ))}
              </ul>
            </section>
          )}
        </>
      )}
    </main>
  );
}

function Attachment({ id, text }: { id: string; text: string }): ReactNode {
  const { data: file, error } = useApi("GET /attachments/:id/about", { params: { id } }, { version: id });
  const path = pathOf("GET /attachments/:id", { params: { id } });
  if (!file) return <Problem error={error} />;
  return (
    <section className="card editable shown">
      <div className="actions">
        <bdi>{file.name}</bdi>
        <span className="quiet">{size(file.bytes)}</span>
        <a href={path} className="aside">
          Download it
        </a>
      </div>
      {file.warning && <p className="problem">{file.warning}</p>}
      {file.isImage ? <img src={path} alt={file.name} /> : <pre className="bare">{text}</pre>}
    </section>
  );
}
