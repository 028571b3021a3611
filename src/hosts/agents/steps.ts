// Each call that another coding agent makes ends one job, so its transcript, its page and the Watchdog see it step by step.

import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { AgentLaunch } from "../../core/coding-agents.ts";
import type { FindingOf, HostTask, JobResult } from "../../core/jobs.ts";
import { clip, clipMiddle, lines, oneLine, paragraphs } from "../../core/text.ts";
import { inClone } from "../clone/clone.ts";
import type { Run } from "../sandbox/command.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Assignment } from "../workspace/assignment.ts";
import { handOut } from "./handouts.ts";
import { Prompts } from "./prompts.ts";
import { AgentSession, type Step } from "./session.ts";

const OUTPUT_CHARACTERS = 2000;
const FAILURES = {
  "cut-off": "Its model's answer went on without end, and was cut off.",
  broken: "Its model answers other requests, but always breaks off at this one.",
};

interface Started {
  session: AgentSession;
  launch: AgentLaunch;
  prompts: Prompts;
  /** The folders of the handouts that it has been told of. */
  given: Set<string>;
}

const agents = new WeakMap<Sandbox, { name: string; started: Promise<Started> }>();

export async function nextStep(
  run: Run,
  assignment: Assignment,
  task: HostTask & { kind: "agent" },
): Promise<JobResult<FindingOf<"agent">>> {
  const earlier = agents.get(run.sandbox);
  const known = earlier?.name === task.name ? await earlier.started.catch(() => undefined) : undefined;
  if (known && task.text !== undefined) await known.session.interrupt();
  const isInStep = known && (task.text === undefined ? known.session.hasMore : known.session.isAlive);
  if (!isInStep && task.opening === undefined) return { ok: false, text: "It is no longer running." };
  const started = isInStep ? known : await start(run, assignment, task.name);
  const { session, launch, prompts, given } = started;
  const handouts = task.text === undefined ? [] : await launch.handouts(given);
  const listing = await handOut(run, assignment.workspace.site.seen.temporary, handouts);
  // A newer job may have come while it was starting.
  run.signal.throwIfAborted();
  const text = session.hasBegun ? task.text : task.opening;
  const isOnlyNudge = task.isNudge && session.hasBegun && !listing;
  if (text !== undefined) session.prompt(isOnlyNudge ? prompts.nudge() : prompts.tell(paragraphs(text, listing)));
  for (const { folder } of handouts) given.add(folder);

  const step = await outlastHoldups(started, run.signal);
  // No failure of its own, so it is started afresh as often as it takes.
  if (!step) return { ok: true, text: "It has quit while its model was unavailable." };
  if (step.kind === "failed") return { ok: false, text: step.text };
  if (step.kind === "acted") {
    const finding = step.call.kind === "edit" ? ({ kind: "agent-edited" } as const) : undefined;
    return { ok: true, text: `It goes on, having called ${describeCall(step.call)}`, finding };
  }
  const kind = (await hasChanges(run, assignment)) ? "turn-ended" : "turn-ended-unchanged";
  return { ok: true, text: step.text || "It said nothing.", finding: { kind } };
}

function start(run: Run, { work, workspace, launchAgent }: Assignment, name: string): Promise<Started> {
  const started = launchAgent(work.id, name).then(async (launch) => ({
    session: await AgentSession.start(run, workspace.site, launch),
    launch,
    prompts: new Prompts(),
    given: new Set<string>(),
  }));
  agents.set(run.sandbox, { name, started });
  return started;
}

/**
 * An agent gives up on its model long before a person may come. A turn that ends so is neither a failure nor a result.
 * Undefined if the agent has quit altogether.
 */
async function outlastHoldups({ session, launch, prompts }: Started, signal: AbortSignal): Promise<Step | undefined> {
  for (;;) {
    const step = await session.next(signal);
    const setback = step.kind === "acted" ? undefined : launch.takeSetback();
    prompts.note(setback ? "failed" : step.kind);
    if (!setback) return step;
    if (setback !== "held-up") return { kind: "failed", text: FAILURES[setback] };
    if (!session.isAlive) return undefined;
    session.prompt(prompts.nudge());
  }
}

function describeCall({ kind, title, status, rawInput, content }: ToolCallUpdate): string {
  const texts = (content ?? []).map((part) =>
    part.type === "content" && part.content.type === "text" ? part.content.text : undefined,
  );
  return lines(
    `${kind ?? "a tool"}${status === "failed" ? ", which failed" : ""}: ${clip(oneLine(title ?? ""), 200)}`,
    rawInput !== undefined && clip(JSON.stringify(rawInput), 500),
    clipMiddle(lines(...texts), OUTPUT_CHARACTERS),
  );
}

async function hasChanges(run: Run, { work }: Assignment): Promise<boolean> {
  return (
    !work.base || (await inClone(run, 'git status --porcelain; git rev-list -1 "$1..HEAD"', [work.base.commit])) !== ""
  );
}
