import { type FormEvent, type ReactNode, useState } from "react";
import { Link } from "wouter";
import { api, type MemoryView, useAction } from "../../api.ts";
import { Erase } from "../../components/Erase.tsx";
import { Problem } from "../../components/Problem.tsx";

const READERS: Record<string, string> = { public: "the public", team: "the team" };

export function Memory({
  memory: { id, kind, text, repo, audience, by, source, at, supersededBy },
}: {
  memory: MemoryView;
}): ReactNode {
  const [isEditing, setIsEditing] = useState(false);
  const correcting = useAction((typed: string) => api("POST /memories/:id", { params: { id }, body: { text: typed } }));
  const save = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    correcting.mutate(String(new FormData(event.currentTarget).get("text")), { onSuccess: () => setIsEditing(false) });
  };
  return (
    <article className={supersededBy ? "card editable in-shadow" : "card editable"} aria-label={text}>
      {isEditing ? (
        <form onSubmit={save}>
          <textarea name="text" aria-label="What to remember" defaultValue={text} rows={3} required />
          <div className="actions">
            <button type="submit" disabled={correcting.isPending}>
              Save
            </button>
            <button type="button" className="plain" onClick={() => setIsEditing(false)}>
              Leave as it is
            </button>
          </div>
          <Problem error={correcting.error} />
        </form>
      ) : (
        <p className="as-typed">{text}</p>
      )}
      <p className="quiet">
        A {kind}
        {repo && ` about ${repo}`}, from <Link href={`/objects/${source}`}>{by}</Link> on{" "}
        {new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" })}, for {READERS[audience] ?? "you alone"}.{" "}
        {supersededBy && <Link href={`/objects/${supersededBy}`}>Superseded.</Link>}
      </p>
      {!isEditing && (
        <div className="actions">
          {!supersededBy && (
            <button type="button" onClick={() => setIsEditing(true)}>
              Correct
            </button>
          )}
          <Erase
            label="Delete"
            warning="The memory is also erased from transcripts and summaries."
            erase={() => api("DELETE /memories/:id", { params: { id } })}
          />
        </div>
      )}
    </article>
  );
}
