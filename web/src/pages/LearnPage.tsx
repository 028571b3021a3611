import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { api, type TopicView, useAction, useApi } from "../api.ts";
import { Problem } from "../components/Problem.tsx";
import { useTitle } from "../format.ts";

const WORDS = { learn: "Learn", overview: "Overview", answers: "Read the answers" };

export function LearnPage(): ReactNode {
  const { data, error } = useApi("GET /topics", {});
  useTitle("Learn");
  return (
    <main id="main" className="page narrow">
      <h1>Learn</h1>
      <p className="quiet">
        Only you see this. A lesson asks you about three situations, and takes place in your conversation.
      </p>
      <Problem error={error} />
      <div className="people">
        {data?.items.map((topic) => (
          <Topic key={topic.id} topic={topic} />
        ))}
      </div>
    </main>
  );
}

function Topic({ topic: { id, title, state, score, rating, dueAt } }: { topic: TopicView }): ReactNode {
  const [, navigate] = useLocation();
  const saying = useAction((word: string) => api("POST /messages", { body: { text: `${word} ${id}` } }));
  const name = title.charAt(0).toUpperCase() + title.slice(1);
  return (
    <article className="card editable" aria-label={name}>
      <p>
        {name} <span className={`state ${state === "assessed" ? "done" : "queued"}`}>{state}</span>
      </p>
      {score !== undefined && (
        <p className="quiet">
          Score: {score} of 3. Your own rating: {rating} of 5.
          {dueAt && ` Due again on ${new Date(dueAt).toLocaleDateString()}.`}
        </p>
      )}
      <div className="actions">
        {Object.entries(WORDS).map(([word, label]) => (
          <button
            key={word}
            type="button"
            className={word === "learn" ? "" : "plain"}
            disabled={saying.isPending}
            onClick={() => saying.mutate(word, { onSuccess: () => navigate("/") })}
          >
            {label}
          </button>
        ))}
      </div>
      <Problem error={saying.error} />
    </article>
  );
}
