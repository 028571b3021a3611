// Plans, as people read them. The console shares this, so it imports nothing that needs Node.

import type { WorkView } from "./shapes.ts";

const STAGES = [
  "merged",
  "delivered",
  "ready",
  "at work",
  "waiting",
  "failed",
  "stopped",
  "needless",
  "dropped",
] as const;

/** Such as "12 tasks: 3 merged, 5 ready, 4 at work". */
export function describeProgress(tasks: WorkView[]): string {
  const stages = tasks.map(stageOf);
  const counts = STAGES.flatMap((stage) => {
    const { length } = stages.filter((each) => each === stage);
    return length > 0 ? `${length} ${stage}` : [];
  });
  return `${tasks.length} ${tasks.length === 1 ? "task" : "tasks"}: ${counts.join(", ")}`;
}

/** Such as "on #3, #4". */
export function describeOrder({ after, standsOn }: WorkView): string | undefined {
  const numbers = (after ?? standsOn)?.map((number) => `#${number}`).join(", ");
  return numbers && `${after ? "after" : "on"} ${numbers}`;
}

function stageOf({ state, waitingOn, merge, branch, isDropped }: WorkView): (typeof STAGES)[number] {
  if (merge === "merged") return merge;
  if (isDropped) return "dropped";
  if (state === "waiting") return waitingOn === "go" ? "ready" : state;
  if (state === "queued" || state === "running") return "at work";
  return state === "failed" || state === "stopped" ? state : branch ? "delivered" : "needless";
}
