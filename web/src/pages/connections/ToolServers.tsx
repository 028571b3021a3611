import { type ReactNode, useState } from "react";
import { type AnswerOf, api, useAction, useApi } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";

type Trial = AnswerOf<"GET /tool-servers/:name">;

const LABELS = { ready: "connected", "needs-sign-in": "disconnected", failed: "failed" };

export function ToolServers(): ReactNode {
  const { data, error } = useApi("GET /tool-servers", {});
  return (
    <section className="people">
      <h2>Trackers and other tool servers</h2>
      <p className="quiet">
        {data?.items.length === 0 ? (
          <>
            No tool server is set up. Name Linear, Jira, Sentry or Notion under <code>mcpServers</code> in config.yaml,
            start Drover again, and sign in here.
          </>
        ) : (
          "Every member's tasks can read everything that the signed-in account can read."
        )}
      </p>
      <Problem error={error} />
      {data?.items.map(({ name }) => (
        <ToolServer key={name} name={name} />
      ))}
    </section>
  );
}

function ToolServer({ name }: { name: string }): ReactNode {
  const params = { name };
  // Each look connects to the server, so it is not repeated at every change.
  const [version, setVersion] = useState(() => String(Date.now()));
  const lookAgain = (): void => setVersion(String(Date.now()));
  const { data: trial, error } = useApi("GET /tool-servers/:name", { params }, { version });
  const signingIn = useAction(async () =>
    location.assign((await api("POST /tool-servers/:name/sign-in", { params })).url),
  );
  const signingOut = useAction(() => api("DELETE /tool-servers/:name/sign-in", { params }).then(lookAgain));
  return (
    <article className="card editable" aria-label={name}>
      <div className="byline">
        <span className="who">{name}</span>
        {trial && <span className={`state ${trial.state === "ready" ? "done" : "failed"}`}>{LABELS[trial.state]}</span>}
      </div>
      {!error && <p className="as-typed quiet">{trial ? describe(trial) : "Connecting…"}</p>}
      <div className="actions">
        <button type="button" disabled={signingIn.isPending} onClick={() => signingIn.mutate()}>
          {trial?.hasSignIn ? "Sign in again" : "Sign in"}
        </button>
        {trial?.hasSignIn && (
          <button type="button" className="plain" disabled={signingOut.isPending} onClick={() => signingOut.mutate()}>
            Sign out
          </button>
        )}
        {(error || trial?.state === "failed") && (
          <button type="button" className="plain" onClick={lookAgain}>
            Try again
          </button>
        )}
      </div>
      <Problem error={error ?? signingIn.error ?? signingOut.error} />
    </article>
  );
}

function describe({ state, hasSignIn, text }: Trial): string {
  if (state === "needs-sign-in") return hasSignIn ? "The sign-in no longer works." : "It needs a sign-in.";
  return state === "ready" && !hasSignIn ? `${text} It works without a sign-in.` : text;
}
