// A change's life cycle. Pure: `writer.ts` stores what comes of it, and carries out its effects.
//
//   draft → checked → approved → delivered → merged
//     ▲─────── a correction ─────────┘          or dropped
//
// Code delivers a revision once it has both its approval and passed checks, in either order. One that is delivered and
// has a `merge` is queued.

import type { Approvals, ChangeLife, Delivered, RevisionRef } from "../core/changes.ts";
import { revisionOf } from "../core/changes.ts";
import type { EventId } from "../core/ids.ts";
import { type Clearance, clearance, isUndelivered, type Judged } from "./clearance.ts";

/** A go for the whole task, for the one commit that its approver was shown, or for one that a standing rule lets land. */
export type Approval = { scope: "task" } | { scope: "commit" | "gate" | "merge" | "rule"; commit: string };

export type ChangeEvent =
  /** With `isFinal`, its Worker has said `done`, and the work will say when it is ready. A `merge` holds for a contained mend. */
  | { type: "checked"; revision: RevisionRef; isFinal: boolean; mended?: "contained" | "beyond" }
  /** Its revision no longer stands: a correction has come, or a later check has failed. */
  | { type: "outdated" }
  /** `unread` is what the approver has written before, which may yet change it. */
  | ({ type: "approved"; unread: EventId[] } & Approval)
  | { type: "approval-lost"; scope: keyof Approvals }
  /** The messages that held it have been handled. */
  | { type: "released" }
  | { type: "delivered"; delivered: Delivered }
  | { type: "merged" | "dropped" }
  | { type: "pull-reopened" }
  /** Something about its work has changed, so it may be able to go on. */
  | { type: "work-changed" }
  | { type: "work-ended" };

export interface ChangeFacts {
  /** The revision that it has once the event is taken in. */
  revision: Judged | undefined;
  /** Its work is open and not paused, and nobody else is still to have a say. */
  mayProceed: boolean;
  isTainted: boolean;
  hasResult: boolean;
  isWaitingForGo: boolean;
  isWaitingForStack: boolean;
  /** Whether the changes under it let it be delivered, only be offered, or neither. */
  stackAllows: "delivery" | "offer" | "nothing";
  /** It no longer fits its target, and is to be mended before anybody sees it. */
  isDueForMend: boolean;
  /** What its requester has written that the Router has yet to handle. */
  unread: EventId[];
}

export type ChangeEffect =
  | { type: "resume-work" | "await-go" | "await-stack" | "refresh-go" | "ask-at-gate" | "mend" }
  | { type: "merge-lost"; why: "corrected" | "replaced" | "resolved" | "dropped" | "taken-back" }
  | { type: "ask-go-on-commit"; reason: string }
  | { type: "deliver"; commit: string }
  /** Nothing is left to deliver: its pull request is brought up to date, and finished work ends. */
  | { type: "conclude" };

export interface ChangeStep {
  state: ChangeLife;
  effects: ChangeEffect[];
}

export function transition(state: ChangeLife, event: ChangeEvent, facts: ChangeFacts): ChangeStep {
  const { status, approvals } = state;
  const current = revisionOf(state);
  const isMerged = status.name === "merged";
  const rest = (changes: Partial<ChangeLife>, ...effects: ChangeEffect[]): ChangeStep => ({
    state: { ...state, ...changes },
    effects,
  });

  switch (event.type) {
    case "checked": {
      if (isMerged) return rest({});
      const { revision, mended } = event;
      const isCovered = mended ? mended === "contained" : approvals.merge?.commit === revision.commit;
      const taken = rest({
        status: { name: "checked", revision },
        approvals: { ...approvals, ...(approvals.merge && { merge: revision }) },
      });
      // Only a rule's `merge` comes without the task's go, which would deliver the mend.
      if (isCovered && approvals.merge && !approvals.task) taken.state.approvals.commit = revision;
      const checked = isCovered ? taken : withoutMerge(taken, mended ? "resolved" : "replaced");
      if (event.isFinal) return checked;
      const next = proceed(checked.state, facts);
      return { state: next.state, effects: [...checked.effects, ...next.effects] };
    }
    case "outdated":
      return isMerged
        ? rest({})
        : withoutMerge(rest({ status: { name: "draft" } }, { type: "refresh-go" }), "corrected");
    case "approved": {
      if (event.scope !== "task" && event.commit !== current?.commit) return proceed(state, facts);
      const given = approvalsFrom(event, current);
      const holds = current ? joined(state.holds, event.unread) : state.holds;
      return proceed({ ...state, approvals: { ...approvals, ...given }, holds }, facts);
    }
    case "approval-lost":
      if (event.scope === "merge") return withoutMerge(rest({}), "taken-back");
      return rest({
        approvals: { ...approvals, [event.scope]: undefined },
        status: status.name === "approved" ? { ...status, name: "checked" } : status,
      });
    case "released":
      // Messages that have come since do not hold it again, or a busy person would get nothing.
      return proceed({ ...state, holds: null }, { ...facts, unread: [] });
    case "delivered": {
      const isCurrent = current?.commit === event.delivered.commit;
      const delivered = { ...event.delivered, revision: isCurrent ? current.id : null };
      const isOnItsWay = isCurrent && (status.name === "checked" || status.name === "approved");
      return proceed(
        { ...state, delivered, status: isOnItsWay ? { name: "delivered", revision: current } : status },
        facts,
      );
    }
    case "merged":
      return isMerged ? rest({}) : rest({ status: { name: "merged", revision: current } });
    case "dropped":
      return isMerged ? rest({}) : withoutMerge(rest({ status: { name: "dropped", revision: current } }), "dropped");
    case "pull-reopened":
      if (status.name !== "dropped") return rest({});
      if (!current) return rest({ status: { name: "draft" } });
      return rest({
        status: { name: state.delivered?.commit === current.commit ? "delivered" : "checked", revision: current },
      });
    case "work-changed":
      return proceed(state, facts);
    case "work-ended": {
      // What it had delivered before can still be merged.
      const { revision: id, commit } = state.delivered ?? {};
      const earlier =
        status.name === "draft" && id && commit ? ({ name: "delivered", revision: { id, commit } } as const) : status;
      return rest({ status: earlier, holds: null }, { type: "refresh-go" });
    }
  }
}

function approvalsFrom({ scope }: Approval, current: RevisionRef | null): Approvals {
  if (!current || scope === "task") return { task: current ?? "in advance" };
  // Nobody has looked, so a later commit has no go.
  if (scope === "rule") return { commit: current, merge: current };
  // A go on a commit is the task's go too, and what a gate has approved needs no go on its commit.
  return { task: current, commit: current, [scope]: current };
}

function withoutMerge(step: ChangeStep, why: (ChangeEffect & { type: "merge-lost" })["why"]): ChangeStep {
  const { merge, ...approvals } = step.state.approvals;
  return merge
    ? { state: { ...step.state, approvals }, effects: [{ type: "merge-lost", why }, ...step.effects] }
    : step;
}

/** The next step that the change allows. Taking it twice is the same as once. */
function proceed(state: ChangeLife, facts: ChangeFacts): ChangeStep {
  const current = revisionOf(state);
  const { revision } = facts;
  if (!current || !revision || !facts.mayProceed) return { state, effects: [] };
  if (state.status.name === "merged") return { state, effects: [{ type: "conclude" }] };
  if (!isUndelivered(state, revision)) {
    const status = { name: state.delivered ? "delivered" : "checked", revision: current } as const;
    return { state: state.status.name === "dropped" ? state : { ...state, status }, effects: [{ type: "conclude" }] };
  }
  if (facts.isDueForMend && !state.approvals.merge) return { state, effects: [{ type: "mend" }] };
  const verdict = clearance(state.approvals, revision, facts.isTainted);
  const isCleared = verdict.verdict === "deliver";
  if (facts.stackAllows === "nothing" || (isCleared && facts.stackAllows === "offer"))
    return { state, effects: [...(facts.hasResult ? [{ type: "await-stack" } as const] : []), { type: "refresh-go" }] };
  // What has been offered already is not taken back for a new message.
  const holds = isCleared || !facts.isWaitingForGo ? joined(state.holds, facts.unread) : state.holds;
  const goesOn = facts.isWaitingForStack || (isCleared && facts.isWaitingForGo);
  const effects: ChangeEffect[] = goesOn ? [{ type: "resume-work" }] : [];
  if (!holds)
    effects.push(...(isCleared ? [{ type: "deliver", commit: current.commit } as const] : asking(verdict, facts)));
  return {
    state: { ...state, holds, status: { name: isCleared ? "approved" : "checked", revision: current } },
    effects,
  };
}

function asking(verdict: Clearance, { hasResult, isWaitingForGo }: ChangeFacts): ChangeEffect[] {
  if (!hasResult || isWaitingForGo) return [{ type: "refresh-go" }];
  const effects: ChangeEffect[] = [{ type: "await-go" }, { type: "refresh-go" }];
  if (verdict.verdict === "needs-go-on-commit") effects.push({ type: "ask-go-on-commit", reason: verdict.reason });
  if (verdict.verdict === "needs-gate") effects.push({ type: "ask-at-gate" });
  return effects;
}

function joined(holds: EventId[] | null, more: EventId[]): EventId[] | null {
  return more.length > 0 ? [...new Set([...(holds ?? []), ...more])] : holds;
}
