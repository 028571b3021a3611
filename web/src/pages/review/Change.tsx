import { type ReactNode, useCallback, useState } from "react";
import { Link } from "wouter";
import { describeMerge } from "../../../../src/core/api/describe-changes.ts";
import { shortCommit } from "../../../../src/core/short-commit.ts";
import { api, useAction, type WorkDetail } from "../../api.ts";
import type { Line } from "../../components/diff/Block.tsx";
import { LazyViewer } from "../../components/diff/lazy.tsx";
import { Fold } from "../../components/Fold.tsx";
import { Markdown } from "../../components/Markdown.tsx";
import { Problem } from "../../components/Problem.tsx";
import { plural } from "../../format.ts";
import { Checks } from "../work/Checks.tsx";
import { Evidence } from "../work/Evidence.tsx";
import { BeforeAndAfter, TryIt } from "../work/Seen.tsx";
import { NoteCard, placeOf } from "./NoteCard.tsx";
import { useLineKeys, useShortcuts } from "./use-keys.ts";
import { type Note, useNotes } from "./use-notes.ts";
import { type Entry, keyOf } from "./use-queue.ts";
import { Verdict, type Word } from "./Verdict.tsx";

interface Props {
  work: WorkDetail;
  person: string;
  /** Its row, unless it is not in the queue. */
  entry: Entry | undefined;
  /** By `keyOf`. */
  said: Record<string, Word | undefined>;
  onSaid(key: string, word: Word | undefined): void;
  /** A merge of it with others is on its way. */
  isInBatch: boolean;
  /** The way to the other changes. */
  steps: ReactNode;
}

export function Change({ work, person, entry, said, onSaid, isInBatch, steps }: Props): ReactNode {
  const { id } = work;
  // A new commit never replaces the one that is being read.
  const [commit, setCommit] = useState(work.commit);
  if (!commit && work.commit) setCommit(work.commit);
  const isCurrent = commit === work.commit;

  const [notes, edit] = useNotes(person, id);
  const comments = notes.filter(({ kind }) => kind === "comment");
  const sending = useAction(async () => {
    const { text } = await api("POST /work/:id/comments", {
      params: { id },
      body: { comments: comments.map(({ commit, place, text }) => ({ commit, place, text })) },
    });
    edit((all) => all.filter(({ key }) => !comments.some((sent) => sent.key === key)));
    // Whoever comments on a commit has looked at it.
    if (commit) await api("POST /work/:id/looks", { params: { id }, body: { commit } });
    return text;
  });
  const mayComment = work.isYours && work.merge !== "merged";
  const begin = useCallback(
    (place?: Line): void =>
      commit ? edit((all) => [...all, { key: Date.now(), kind: "draft", commit, place, text: "" }]) : undefined,
    [commit, edit],
  );
  useShortcuts({ c: mayComment && (() => begin()) });
  useLineKeys();

  const card = (note: Note): ReactNode => <NoteCard key={note.key} id={id} note={note} edit={edit} />;
  const under = ({ path, line, removedFrom }: Line): ReactNode => {
    const here = notes.filter(
      ({ place, ...note }) =>
        note.commit === commit && place?.path === path && place.line === line && place.removedFrom === removedFrom,
    );
    return here.length > 0 ? here.map(card) : undefined;
  };
  // A comment on a line is listed too, since its file may be folded, and it is sent all the same.
  const listed = notes.filter((note) => !note.place || note.commit !== commit || note.kind === "comment");
  const offer = work.decisions.find((decision) => decision.commit === commit);
  return (
    <article className="opened" aria-label={`Change ${work.number}`}>
      <div className="change-body">
        <header>
          <h2 className="change-title">
            {work.title} <span className="number">#{work.number}</span>
          </h2>
          <p className="quiet">
            {[work.repo, describeMerge(work)].filter(Boolean).join(" · ")} · <Link href={`/work/${id}`}>Its page</Link>
          </p>
        </header>
        <div className="case">
          <div>
            {isCurrent && work.result && <Markdown text={work.result} />}
            {isCurrent && work.evidence && <Evidence evidence={work.evidence} />}
          </div>
          <div className="background">
            {isCurrent && work.checks && <Checks checks={work.checks} />}
            <Fold summary="The brief">
              <Markdown text={work.brief} />
            </Fold>
            {offer && (
              <Fold summary="The offer in full" isOpenAtFirst={!["delivery", "merge"].includes(offer.kind)}>
                <Markdown text={offer.text} />
              </Fold>
            )}
          </div>
        </div>
        {isCurrent && <BeforeAndAfter work={work} />}
        {commit && isCurrent && <TryIt work={work} />}
        {commit ? (
          <LazyViewer
            key={commit}
            id={id}
            commit={commit}
            annotations={mayComment ? { onLine: begin, under } : undefined}
          />
        ) : (
          <p className="quiet">This task has no checked commit at the moment.</p>
        )}
        {mayComment && commit && (
          <section aria-label="Your notes" className="notes">
            {listed.map((note) =>
              note.place && note.commit === commit ? (
                <p key={note.key}>
                  <span className="quiet">{placeOf(note)}:</span> {note.text}
                </p>
              ) : (
                <div key={note.key}>
                  <p className="quiet">{placeOf(note)}</p>
                  {card(note)}
                </div>
              ),
            )}
            <div className="actions">
              <button type="button" onClick={() => begin()}>
                Comment or ask
              </button>
              <span className="quiet">Or press a line's number.</span>
            </div>
          </section>
        )}
      </div>
      <div className="verdict-bar">
        <div className="verdict-news actions">
          {comments.length > 0 && (
            <button type="button" disabled={sending.isPending} onClick={() => sending.mutate()}>
              Send {plural(comments.length, "comment")} as one correction
            </button>
          )}
          {!isCurrent && work.commit && (
            <button type="button" onClick={() => setCommit(work.commit)}>
              Show the new commit, {shortCommit(work.commit)}
            </button>
          )}
          {commit && (!work.commit || work.isSuperseded) && (
            <span role="status">{sending.data} This commit is no longer on offer.</span>
          )}
          <Problem error={sending.error} />
        </div>
        {steps}
        {commit && (
          <Verdict
            key={commit}
            {...{ work, commit, isInBatch }}
            warnings={offer?.warnings ?? (entry?.commit === commit ? entry.warnings : undefined)}
            said={said[keyOf({ id, commit })]}
            onSaid={(word) => onSaid(keyOf({ id, commit }), word)}
            unsent={comments.length}
          />
        )}
      </div>
    </article>
  );
}
