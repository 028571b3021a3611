import type { ReactNode } from "react";
import { api, useAction, type WorkDetail } from "../../api.ts";
import { LineForm } from "../../components/LineForm.tsx";
import { Problem } from "../../components/Problem.tsx";

type Verb = "pause" | "resume" | "stop" | "hold" | "draft";
type Control = [label: string, verb: Verb];

function controlsOfChange({ state, hasGo, repo, intent, result, merge }: WorkDetail): Control[] {
  if (!repo || intent !== "execute" || merge === "queued") return [];
  if (state === "failed" || state === "abandoned") return result === undefined ? [["Take as a draft", "draft"]] : [];
  return hasGo && state !== "done" && state !== "stopped" ? [["Take back the go", "hold"]] : [];
}

function controlsFor({ state, waitingOn }: WorkDetail): Control[] {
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
        {[...controlsFor(work), ...controlsOfChange(work)].map(([label, verb]) => (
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
  const steering = useAction((text: string) =>
    api("POST /work/:id/steer", { params: { id: work.id }, body: { text } }),
  );
  return (
    <div>
      <LineForm label="Steer the Worker" placeholder="Tell the Worker what to change" verb="Steer" action={steering} />
      <p className="quiet outcome" role="status">
        {steering.data?.text ??
          (work.hasGo && work.repo && "It has your go, which also covers what it changes for this.")}
      </p>
      <Problem error={steering.error} />
    </div>
  );
}
