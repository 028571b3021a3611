import { type ReactNode, useState } from "react";
import { api, type Status, useAction } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";
import { plural, useTitle } from "../../format.ts";
import { ConnectModel } from "./ConnectModel.tsx";
import { Trial } from "./Trial.tsx";
import { STEPS, type Step } from "./use-first-run.ts";

const TITLES: Record<Step, string> = { model: "Connect a model", repository: "Add a repository", trial: "Run a trial" };

export function FirstRun({ status, step, onLeave }: { status: Status; step: Step; onLeave(): void }): ReactNode {
  useTitle("Set up");
  return (
    <main id="main" className="page narrow first-run">
      <div>
        <p className="quiet">
          Step {STEPS.indexOf(step) + 1} of {STEPS.length}
        </p>
        <h1>{TITLES[step]}</h1>
        {status.unhandled > 0 && step === "model" && (
          <p className="quiet">
            {plural(status.unhandled, "earlier message")} will be handled once a model is connected.
          </p>
        )}
      </div>
      {step === "model" && <ConnectModel />}
      {step === "repository" && <AddRepo onSkip={onLeave} />}
      {step === "trial" && <Trial onLeave={onLeave} />}
    </main>
  );
}

function AddRepo({ onSkip }: { onSkip(): void }): ReactNode {
  const [location, setLocation] = useState("");
  const adding = useAction(() => api("POST /repos", { body: { location } }));
  return (
    <form
      className="card form"
      onSubmit={(event) => {
        event.preventDefault();
        adding.mutate();
      }}
    >
      <label>
        Path or clone URL
        <input
          required
          placeholder="~/code/shop"
          value={location}
          onChange={(event) => setLocation(event.target.value)}
        />
      </label>
      <p className="quiet">
        Workers get clones of their own, so your checkout is never touched. Drover finds the setup and test commands
        itself.
      </p>
      <Problem error={adding.error} />
      <div className="actions">
        <button type="submit" className="primary" disabled={adding.isPending}>
          {adding.isPending ? "Adding…" : "Add it"}
        </button>
        <button type="button" className="plain" onClick={onSkip}>
          Not now
        </button>
      </div>
    </form>
  );
}
