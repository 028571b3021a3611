import { type ReactNode, useState } from "react";
import { api, type Status, useAction } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";
import { plural, useTitle } from "../../format.ts";
import { ConnectModel } from "./ConnectModel.tsx";

export function FirstRun({ status, onSkip }: { status: Status; onSkip(): void }): ReactNode {
  useTitle("Set up");
  return (
    <main id="main" className="page narrow first-run">
      <div>
        <p className="quiet">Step {status.model ? 2 : 1} of 2</p>
        <h1>{status.model ? "Add a repository" : "Connect a model"}</h1>
        {status.unhandled > 0 && !status.model && (
          <p className="quiet">{plural(status.unhandled, "earlier message")} will be handled once you have.</p>
        )}
      </div>
      {status.model ? <AddRepo onSkip={onSkip} /> : <ConnectModel />}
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
