import type { ReactNode } from "react";
import { describeOutcome } from "../../../../src/core/api/trial-outcome.ts";
import { TRIAL_OFFER } from "../../../../src/core/trial.ts";
import { api, pathOf, type Trial as TrialView, useAction, useApi } from "../../api.ts";
import { Markdown } from "../../components/Markdown.tsx";
import { Problem } from "../../components/Problem.tsx";

const LOOK_EVERY_MS = 1000;
const LOOKS = { waiting: "", running: "running", passed: "done", failed: "failed", skipped: "" };

export function Trial({ onLeave }: { onLeave(): void }): ReactNode {
  const { data, error } = useApi("GET /setup/trial", {}, { everyMs: LOOK_EVERY_MS });
  const starting = useAction(() => api("POST /setup/trial"));
  const stopping = useAction(() => api("DELETE /setup/trial"));
  const trial = data?.trial;
  return (
    <div className="card form">
      <p className="quiet">{TRIAL_OFFER}</p>
      {trial && <Steps steps={trial.steps} />}
      {trial && trial.state !== "running" && <Outcome trial={trial} />}
      <Problem error={starting.error ?? stopping.error ?? error} />
      <div className="actions">
        {trial?.state === "running" ? (
          <button type="button" disabled={stopping.isPending} onClick={() => stopping.mutate()}>
            {stopping.isPending ? "Stopping…" : "Stop"}
          </button>
        ) : trial?.state === "passed" ? (
          <button type="button" className="primary" onClick={onLeave}>
            Start working
          </button>
        ) : (
          <>
            <button type="button" className="primary" disabled={starting.isPending} onClick={() => starting.mutate()}>
              {trial ? "Run it again" : "Run the trial"}
            </button>
            <button type="button" className="plain" onClick={onLeave}>
              Skip the trial
            </button>
          </>
        )}
      </div>
    </div>
  );
}

function Steps({ steps }: Pick<TrialView, "steps">): ReactNode {
  return (
    <ol className="trial-steps">
      {steps.map(({ name, state, text }) => (
        <li key={name}>
          <span className={`state ${LOOKS[state]}`}>{name}</span>
          <span className={text ? undefined : "quiet"}>{text ?? state}</span>
        </li>
      ))}
    </ol>
  );
}

function Outcome({ trial }: { trial: TrialView }): ReactNode {
  const { failure, trace } = trial;
  return (
    <>
      <p role="status">{describeOutcome(trial)}</p>
      {failure && <p className="problem">{failure.cause}</p>}
      {failure && <Markdown text={failure.remedy} />}
      {trace && (
        <a href={pathOf("GET /setup/trial/trace", {})}>Save the trace for a bug report. It holds no secrets.</a>
      )}
    </>
  );
}
