// Whether a Worker's latest steps are worth a model's look. Time alone never is: a long, quiet build takes no step. Pure.

import { callsIn } from "../../context/window/window.ts";
import type { Passage } from "../../core/agents.ts";

const REPEATS = { calls: 4, errors: 5, among: 12 };
const STEPS_WITHOUT_CHANGE = 40;
const LONG = { ms: 30 * 60_000, steps: 15 };
const CHANGES = ["write", "edit", "reproduce", "open_pull_request"];

export interface Move {
  tool: string;
  input: string;
  ok: boolean;
  result: string;
}

export interface Course {
  /** Since the Watchdog last looked, or a person last spoke. */
  moves: Move[];
  sinceLookMs: number;
  shouldChangeFiles: boolean;
  /** Its last look found nothing wrong, so the next takes more to go on. */
  wasProgressing: boolean;
}

export function movesIn(passages: Passage[]): Move[] {
  const calls = new Map(
    passages.flatMap((each) => (each.kind === "answer" ? callsIn(each.message) : [])).map((call) => [call.id, call]),
  );
  return passages.flatMap((each) =>
    each.kind === "result"
      ? {
          tool: each.found === "agent-edited" ? "edit" : each.tool,
          input: JSON.stringify(calls.get(each.call)?.input ?? {}),
          ok: each.ok,
          result: each.text,
        }
      : [],
  );
}

export function signOfTrouble({ moves, sinceLookMs, shouldChangeFiles, wasProgressing }: Course): string | undefined {
  // Looking at a job that is still running is waiting, however often it is done.
  const acts = moves.filter(({ tool }) => tool !== "job");
  if (wasProgressing && acts.length < LONG.steps) return undefined;
  const latest = acts.slice(-REPEATS.among);
  const sinceChange = latest.slice(latest.findLastIndex(({ tool, ok }) => ok && CHANGES.includes(tool)) + 1);
  const repeats = (some: Move[], sameBy: (move: Move) => string): number =>
    Math.max(0, ...[...Map.groupBy(some, sameBy).values()].map(({ length }) => length));

  if (repeats(sinceChange, ({ tool, input, result }) => tool + input + steady(result)) >= REPEATS.calls)
    return "it repeats a call that gives the same result";
  if (
    repeats(
      latest.filter(({ ok }) => !ok),
      ({ result }) => steady(result),
    ) >= REPEATS.errors
  )
    return "it meets the same error again and again";
  const unchanged = acts.length - 1 - acts.findLastIndex(({ tool }) => CHANGES.includes(tool));
  if (shouldChangeFiles && unchanged >= STEPS_WITHOUT_CHANGE) return "it goes on spending, and has written nothing";
  return sinceLookMs >= LONG.ms && acts.length >= LONG.steps ? "it has been at work for long" : undefined;
}

/** Without what differs from run to run: ids, times and durations. */
function steady(output: string): string {
  return output.replace(/\b[a-z]{3}_[a-z0-9]{10}\b|\d+([.:]\d+)+|\d+ ?m?s\b/g, "");
}
