// A work item's life cycle. Pure: `writer.ts` stores what comes of it, and carries out its effects.
//
//   queued → preparing → working → delivering → done
//      ▲                    ⇅           ⇅        failed, abandoned or stopped, from any open phase
//      └──────────────── waiting(why) ──┘

import type { ReportId } from "../core/ids.ts";
import type { WaitingReason } from "../core/waiting.ts";
import type { Phase, WorkLife } from "../core/work.ts";
import { isOpen, stateOf } from "../core/work.ts";
import type { WorkMoment } from "../decisions/kinds.ts";

export type WorkEvent =
  /** It has been given a place to run. */
  | { type: "admitted" }
  /** It waits for its repository's setup, or without `since`, no longer does. */
  | { type: "setting-up"; since?: string }
  | { type: "prepared" }
  | { type: "asked"; question: ReportId }
  | { type: "blocked"; on: Exclude<WaitingReason, "host" | "pause" | "work"> }
  /** What it was waiting for has come, or it is to start afresh. */
  | { type: "requeued" }
  /** Whatever it is doing ends, and it goes on from there once it has a place again. */
  | { type: "set-back"; why: string }
  /** With `keepsRevision`, it only answers a question about what has been checked. */
  | { type: "corrected"; keepsRevision: boolean }
  /** Its Worker has made its last report. That is the work's result only if nobody else is to have a say. */
  | { type: "reported"; isChecked: boolean }
  /** It has its result, and only delivery is left. */
  | { type: "finished"; result: string }
  /** Its go has come, or the changes under it are as they should be. */
  | { type: "cleared" }
  | { type: "paused"; endsOnCorrection: boolean }
  | { type: "resumed" }
  | { type: "host-left" }
  | { type: "host-returned"; hasRoom: boolean }
  /** To another host, where its workspace must be made anew. */
  | { type: "moved" }
  | { type: "ended"; as: "done" | "failed" | "abandoned" }
  /** Somebody has ended it, and no report follows. */
  | { type: "stopped"; as: (Phase & { name: "stopped" }) | { name: "done" } }
  /** Its result has had words struck out, or goes back to an earlier one. It stays where it is. */
  | { type: "reworded"; result: string | null };

export interface Circumstances {
  isHostAway: boolean;
  /** It follows other work, which is not finished yet. */
  isFollowing: boolean;
  /** It has a repository, and its base commit is not chosen yet. */
  needsBase: boolean;
}

/** What its change is told of. */
export type WorkNews = "corrected" | "answered" | "ready" | "resumed" | "stopped" | "ended";

export type WorkEffect =
  | { type: "find-base" | "prepare" | "wake" | "settle" | "pause" | "drop-checks" }
  | { type: "interrupt" | "wind-up"; why: string }
  | { type: "withdraw"; at: WorkMoment[] }
  | { type: "announce"; news: WorkNews };

export interface WorkStep {
  state: WorkLife;
  effects: WorkEffect[];
}

/** An event that does not apply in a phase changes nothing, since results and answers may come late. */
export function transition(state: WorkLife, event: WorkEvent, facts: Circumstances): WorkStep {
  const { phase, result } = state;
  const isOpenNow = isOpen(stateOf(phase));
  const isRunning = stateOf(phase).state === "running";
  const same: WorkStep = { state, effects: [] };
  const to = (next: Phase, ...effects: WorkEffect[]): WorkStep => ({ state: { ...state, phase: next }, effects });

  switch (event.type) {
    case "admitted":
      if (phase.name !== "queued") return same;
      if (facts.isHostAway) return toQueue(state, facts);
      // Since it last ran, its workspace may have been reclaimed, or a person may have committed to it.
      return to({ name: result === null ? "preparing" : "delivering" }, { type: "prepare" });
    case "setting-up":
      return phase.name === "preparing" ? to({ name: "preparing", setupSince: event.since }) : same;
    case "prepared":
      return phase.name === "preparing" ? to({ name: "working" }, { type: "wake" }) : same;
    case "asked":
      return isOpenNow ? { state: { ...state, question: event.question }, effects: [] } : same;
    case "blocked":
      return isOpenNow && !waitsOn(phase, "pause") ? to({ name: "waiting", on: event.on }) : same;
    case "requeued":
      return followedBy(toQueue(state, facts), result !== null && announce("ready"));
    case "set-back":
      if (!isRunning && !waitsOn(phase, "host")) return same;
      return precededBy(toQueue(state, facts), { type: "interrupt", why: event.why });
    case "corrected":
      return followedBy(afterCorrection(state, facts), announce(event.keepsRevision ? "answered" : "corrected"));
    case "reported": {
      if (!isOpenNow) return same;
      const moot = event.isChecked ? withdraw("reported", "checked") : withdraw("reported");
      return { state: { ...state, question: null }, effects: [{ type: "settle" }, moot] };
    }
    case "finished": {
      if (!isOpenNow) return same;
      const next: Phase = isRunning ? { name: "delivering" } : phase;
      return { state: { ...state, phase: next, result: event.result }, effects: [announce("ready")] };
    }
    case "cleared":
      return waitsOn(phase, "go", "stack") ? to(deliveringOrAway(facts)) : same;
    case "paused":
      if (!canPause(state)) return same;
      return to({ name: "waiting", on: "pause", endsOnCorrection: event.endsOnCorrection }, { type: "pause" });
    case "resumed":
      if (waitsOn(phase, "pause")) return followedBy(toQueue(state, facts), withdraw("resumed"), announce("resumed"));
      // It had been finished and checked, so only its delivery is left, and that needs no model.
      return !isOpenNow && result !== null ? to(deliveringOrAway(facts), announce("resumed")) : same;
    case "host-left":
      if (!isRunning && phase.name !== "queued") return same;
      return to({ name: "waiting", on: "host", resumesInPlace: isRunning && phase.name !== "preparing" });
    case "host-returned":
    case "moved": {
      if (!waitsOn(phase, "host")) return same;
      if (event.type === "moved" || !phase.resumesInPlace || !event.hasRoom)
        return transition(state, { type: "requeued" }, facts);
      return result === null
        ? to({ name: "working" }, { type: "wake" })
        : to({ name: "delivering" }, announce("ready"));
    }
    case "ended":
    case "stopped": {
      if (!isOpenNow) return same;
      const isStop = event.type === "stopped";
      return {
        state: { phase: isStop ? event.as : { name: event.as }, result, question: null },
        effects: [
          isStop ? withdraw("stopped", "ended") : withdraw("ended"),
          announce(event.type),
          { type: "wind-up", why: isStop ? "the work was stopped" : "the work ended" },
        ],
      };
    }
    case "reworded":
      return !isOpenNow || (result !== null && event.result !== null)
        ? { state: { ...state, result: event.result }, effects: [] }
        : same;
  }
}

/** Work that is being delivered needs no model, so there is nothing to pause. */
export function canPause({ phase, result }: WorkLife): boolean {
  const isActive = stateOf(phase).state === "running" || waitsOn(phase, "host");
  return phase.name === "queued" || waitsOn(phase, "work", "tasks") || (isActive && result === null);
}

/** What was made before the change of mind must not be delivered as the answer to it. */
function afterCorrection({ phase, result }: WorkLife, facts: Circumstances): WorkStep {
  const state = { phase, result: null, question: null };
  const isAnswered = waitsOn(phase, "go", "question", "preview", "stack", "tasks");
  const isUnpaused = waitsOn(phase, "pause") && phase.endsOnCorrection;
  // Finished work may have rested meanwhile, so its workspace is prepared anew.
  const wasFinished = result !== null && (phase.name === "delivering" || waitsOn(phase, "host"));
  const startsAgain = isAnswered || isUnpaused || wasFinished || !isOpen(stateOf(phase));
  const step = startsAgain ? toQueue(state, facts) : { state, effects: [] };
  return followedBy(precededBy(step, { type: "drop-checks" }), withdraw("corrected"));
}

/** Work whose host is away is never queued or running: it waits for the host instead. */
function toQueue(state: WorkLife, { isFollowing, isHostAway, needsBase }: Circumstances): WorkStep {
  if (isFollowing) return { state: { ...state, phase: { name: "waiting", on: "work" } }, effects: [] };
  const phase: Phase = isHostAway ? { name: "waiting", on: "host", resumesInPlace: false } : { name: "queued" };
  return { state: { ...state, phase }, effects: needsBase ? [{ type: "find-base" }] : [] };
}

function deliveringOrAway({ isHostAway }: Circumstances): Phase {
  return isHostAway ? { name: "waiting", on: "host", resumesInPlace: true } : { name: "delivering" };
}

function waitsOn<Reason extends WaitingReason>(
  phase: Phase,
  ...reasons: Reason[]
): phase is Phase & { name: "waiting"; on: Reason } {
  return phase.name === "waiting" && reasons.some((reason) => reason === phase.on);
}

function withdraw(...at: WorkMoment[]): WorkEffect {
  return { type: "withdraw", at };
}

function announce(news: WorkNews): WorkEffect {
  return { type: "announce", news };
}

function precededBy({ state, effects }: WorkStep, first: WorkEffect): WorkStep {
  return { state, effects: [first, ...effects] };
}

function followedBy({ state, effects }: WorkStep, ...later: (WorkEffect | false)[]): WorkStep {
  return { state, effects: [...effects, ...later.filter((effect) => effect !== false)] };
}
