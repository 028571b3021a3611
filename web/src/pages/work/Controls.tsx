import { type ReactNode, useState } from "react";
import { api, useAction, type WorkDetail } from "../../api.ts";
import { Problem } from "../../components/Problem.tsx";

type Verb = "pause" | "resume" | "stop";

function controlsFor({ state, waitingOn }: WorkDetail): [label: string, verb: Verb][] {
  switch (state) {
    case "queued":
    case "running":
      return [
        ["Pause", "pause"],
        ["Stop", "stop"],
      ];
    case "waiting":
      return waitingOn === "pause"
        ? [
            ["Resume", "resume"],
            ["Stop", "stop"],
          ]
        : [["Stop", "stop"]];
    case "stopped":
      return [["Resume", "resume"]];
    case "failed":
    case "abandoned":
      return [["Retry", "resume"]];
    case "done":
      return [];
  }
}

export function Controls({ work }: { work: WorkDetail }): ReactNode {
  const acting = useAction((verb: Verb) => api(`POST /work/:id/${verb}`, { params: { id: work.id } }));
  return (
    <div>
      <div className="actions">
        {controlsFor(work).map(([label, verb]) => (
          <button key={label} type="button" disabled={acting.isPending} onClick={() => acting.mutate(verb)}>
            {label}
          </button>
        ))}
      </div>
      <Problem error={acting.error} />
    </div>
  );
}

export function Steer({ work }: { work: WorkDetail }): ReactNode {
  const [text, setText] = useState("");
  const steering = useAction(async () => {
    const said = await api("POST /work/:id/steer", { params: { id: work.id }, body: { text } });
    setText("");
    return said;
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        steering.mutate();
      }}
    >
      <div className="actions">
        <input
          aria-label="Steer the Worker"
          placeholder="Tell the Worker what to change"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <button type="submit" disabled={!text.trim() || steering.isPending}>
          Steer
        </button>
      </div>
      <p className="quiet outcome" role="status">
        {steering.data?.text ??
          (work.hasGo && work.repo && "It has your go, which also covers what it changes for this.")}
      </p>
      <Problem error={steering.error} />
    </form>
  );
}
