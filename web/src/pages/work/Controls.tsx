import type { ReactNode } from "react";
import { api, type DecisionView, useAction, type WorkDetail } from "../../api.ts";
import { Buttons } from "../../components/Buttons.tsx";
import { LineForm } from "../../components/LineForm.tsx";
import { Problem } from "../../components/Problem.tsx";

type Verb = "pause" | "resume" | "stop" | "hold" | "draft" | "go";
type Control = [label: string, verb: Verb];

const GO_IN_ADVANCE: Control = ["Go in advance", "go"];

/** With no commit to look at yet, a go is a control, not a card. */
export function isGoInAdvance({ canWait, commit }: DecisionView): boolean {
  return canWait === true && commit === undefined;
}

function controlsOfChange({ state, hasGo, repo, intent, result, merge }: WorkDetail): Control[] {
  if (!repo || intent !== "execute" || merge === "queued") return [];
  if (state === "failed" || state === "abandoned") return result === undefined ? [["Take as a draft", "draft"]] : [];
  return hasGo && state !== "done" && state !== "stopped" ? [["Take back the go", "hold"]] : [];
}

function controlsFor({ state, waitingOn, merge }: WorkDetail): Control[] {
  if (merge === "merged" && state !== "running") return [];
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
  const inAdvance = work.decisions.find(isGoInAdvance);
  const acting = useAction((verb: Verb) =>
    verb === "go"
      ? api("POST /decisions/:id", { params: { id: inAdvance?.id ?? "" }, body: { answer: "go" } })
      : api(`POST /work/:id/${verb}`, { params: { id: work.id } }),
  );
  const controls = [...controlsFor(work), ...controlsOfChange(work), ...(inAdvance ? [GO_IN_ADVANCE] : [])];
  return (
    <div>
      <Buttons
        buttons={controls.map(([label, verb]) => ({ label, press: () => acting.mutate(verb) }))}
        isBusy={acting.isPending}
      />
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
      <LineForm
        label="Steer the Worker"
        placeholder="Tell the Worker what to change"
        verb="Steer"
        keptAs={`drover.steer.${work.id}`}
        action={steering}
      />
      <p className="quiet outcome" role="status">
        {steering.data?.text ??
          (work.hasGo && work.repo && "This task has your go, which also covers the changes made for this correction.")}
      </p>
      <Problem error={steering.error} />
    </div>
  );
}
