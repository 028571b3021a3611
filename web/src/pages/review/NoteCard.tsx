import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef } from "react";
import { showHidden } from "../../../../src/core/hidden-characters.ts";
import { shortCommit } from "../../../../src/core/short-commit.ts";
import { api } from "../../api.ts";
import { Markdown } from "../../components/Markdown.tsx";
import { Problem } from "../../components/Problem.tsx";
import type { EditNotes, Note } from "./use-notes.ts";

export function placeOf({ commit, place }: Note): string {
  const what = place
    ? `${showHidden(place.path)}, ${place.removedFrom ? "removed " : ""}line ${place.line}`
    : "The whole change";
  return `${what}, at ${shortCommit(commit)}`;
}

export function NoteCard({ id, note, edit }: { id: string; note: Note; edit: EditNotes }): ReactNode {
  const { key, kind, commit, place, text, answer } = note;
  const field = useRef<HTMLTextAreaElement>(null);
  const update = (fields: Partial<Note>): void =>
    edit((notes) => notes.map((each) => (each.key === key ? { ...each, ...fields } : each)));
  const remove = (): void => edit((notes) => notes.filter((each) => each.key !== key));
  const asking = useMutation({
    async mutationFn() {
      const { answer } = await api("POST /work/:id/questions", { params: { id }, body: { commit, place, text } });
      update({ kind: "question", answer });
    },
  });
  // Its key is when it was begun. An old draft must not take the keys that move through the queue.
  useEffect(() => {
    if (Date.now() - key < 1000) field.current?.focus();
  }, [key]);

  if (kind !== "draft")
    return (
      <div className="note">
        <div className="actions">
          <span className="quiet">{kind === "comment" ? "Your comment, not sent yet" : "Your question"}</span>
          <button type="button" className="plain aside" onClick={() => update({ kind: "draft" })}>
            Edit
          </button>
          <button type="button" className="plain" onClick={remove}>
            Remove
          </button>
        </div>
        <p className="typed">{text}</p>
        {kind === "question" && answer && (
          <div className="answer" role="status">
            <p className="quiet">A model's answer, from the brief and the diff</p>
            <Markdown text={answer} />
          </div>
        )}
      </div>
    );

  const isReady = text.trim() !== "" && !asking.isPending;
  return (
    <div className="note">
      <textarea
        ref={field}
        aria-label={`Comment or question: ${placeOf(note)}`}
        placeholder="Say what to change, or ask a question"
        rows={2}
        maxLength={10_000}
        readOnly={asking.isPending}
        value={text}
        onChange={({ target }) => update({ text: target.value })}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
          if (key === "Enter" && (ctrlKey || metaKey) && isReady) update({ kind: "comment" });
          if (key === "Escape") text ? currentTarget.blur() : remove();
        }}
      />
      <div className="actions">
        <button type="button" disabled={!isReady} onClick={() => update({ kind: "comment" })}>
          Add comment
        </button>
        <button type="button" disabled={!isReady} onClick={() => asking.mutate()}>
          {asking.isPending ? "Asking…" : "Ask"}
        </button>
        <button type="button" className="plain aside" onClick={remove}>
          Discard
        </button>
      </div>
      <Problem error={asking.error} />
    </div>
  );
}
