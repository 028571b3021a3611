// A change's life cycle. Pure: `writer.ts` stores what comes of it, and carries out its effects.
//
//   draft → checked → approved → delivered → merged
//     ▲─────── a correction ─────────┘          or dropped
//
// Code delivers a revision once it has both its approval and passed checks, in either order.

import type { Approvals, ChangeLife, Delivered, RevisionRef } from "../core/changes.ts";
import { revisionOf } from "../core/changes.ts";
import type { EventId } from "../core/ids.ts";
import { type Clearance, clearance, isUndelivered, type Judged } from "./clearance.ts";

/** A go for the whole task, or for the one commit that its approver was shown. */
export type Approval = { scope: "task" } | { scope: "commit" | "gate"; commit: string };

export type ChangeEvent =
  /** With `isFinal`, its Worker has said `done`, and the work will say when it is ready. */
  | { type: "checked"; revision: RevisionRef; isFinal: boolean }
  /** Its revision no longer stands: a correction has come, or a later check has failed. */
  | { type: "outdated" }
  /**
   * `unread` is what the approver has written before, which may yet change it. A go may cover several changes, so each
   * takes its next step only at the `work-changed` that follows for all of them.
   */
  | ({ type: "approved"; unread: EventId[] } & Approval)
  | { type: "approval-lost"; scope: keyof Approvals }
  /** The messages that held it have been handled. */
  | { type: "released" }
  | { type: "delivered"; delivered: Delivered }
  | { type: "pull-ended"; state: "merged" | "closed" }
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
  /** What its requester has written that the Router has yet to handle. */
  unread: EventId[];
}

export type ChangeEffect =
  | { type: "resume-work" | "await-go" | "refresh-go" | "ask-at-gate" }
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
      const checked = rest({ status: { name: "checked", revision: event.revision } });
      return event.isFinal ? checked : proceed(checked.state, facts);
    }
    case "outdated":
      return isMerged ? rest({}) : rest({ status: { name: "draft" } }, { type: "refresh-go" });
    case "approved": {
      if (event.scope !== "task" && event.commit !== current?.commit) return rest({});
      // A go on a commit is the task's go too, and what a gate has approved needs no go on its commit.
      const given: Approvals = {
        task: current ?? "in advance",
        ...(current && event.scope !== "task" && { commit: current, [event.scope]: current }),
      };
      const holds = current ? joined(state.holds, event.unread) : state.holds;
      return rest({ approvals: { ...approvals, ...given }, holds });
    }
    case "approval-lost":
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
    case "pull-ended":
      return isMerged
        ? rest({})
        : rest({ status: { name: event.state === "merged" ? "merged" : "dropped", revision: current } });
    case "pull-reopened":
      if (status.name !== "dropped") return rest({});
      if (!current) return rest({ status: { name: "draft" } });
      return rest({
        status: { name: state.delivered?.commit === current.commit ? "delivered" : "checked", revision: current },
      });
    case "work-changed":
      return proceed(state, facts);
    case "work-ended":
      return rest({ holds: null }, { type: "refresh-go" });
  }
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
  const verdict = clearance(state.approvals, revision, facts.isTainted);
  const isCleared = verdict.verdict === "deliver";
  // What has been offered already is not taken back for a new message.
  const holds = isCleared || !facts.isWaitingForGo ? joined(state.holds, facts.unread) : state.holds;
  const effects: ChangeEffect[] = isCleared && facts.isWaitingForGo ? [{ type: "resume-work" }] : [];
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
