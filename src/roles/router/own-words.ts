// Everybody waits while the Router writes, so a request that is a good brief as it stands is not copied out.

import type { Step } from "../../agent/tool.ts";
import { recentEntries } from "../../agent/transcript.ts";
import { callsWithResults } from "../../context/window/window.ts";
import type { Cause } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { type Event, FORGOTTEN } from "../../core/messages.ts";
import { getEvent } from "../../store/events.ts";

/** The Router may have been shown only a part of a longer message. */
const MOST_CHARACTERS = 2000;

/** Why a message cannot be the brief, if it cannot. `tasks` is how many the Router makes of it. Pure. */
export function whyNoBrief({ text, tainted }: Pick<Event, "text" | "tainted">, tasks: number): string | undefined {
  if (tainted) return "the message holds an outsider's text";
  if (tasks > 1) return "the message starts several tasks, and each Worker would do them all";
  if (text.length > MOST_CHARACTERS) return "the message is long";
  return text.trim() === "" || text === FORGOTTEN ? "the message has no text" : undefined;
}

/** The brief of a `start_work` that has none. */
export async function ownWordsOf(step: Step, cause: Cause): Promise<string> {
  if (cause.kind !== "event") throw new Refusal("invalid", "Give a `brief`: a report cannot stand for one.");
  const event = await getEvent(step.tx, cause.id);
  const problem = whyNoBrief(event, await countTasks(step, cause));
  if (problem) throw new Refusal("invalid", `Give a \`brief\`: ${problem}.`);
  return event.text.trim();
}

/** In this turn, with the calls that have yet to run. A call that is made again counts once. */
async function countTasks({ tx, agent }: Step, { id }: Cause): Promise<number> {
  const calls = callsWithResults(await recentEntries(tx, agent, agent.steps)).flat();
  const titles = calls.flatMap(({ call }) => {
    const { cause, title } = (call.input ?? {}) as { cause?: unknown; title?: unknown };
    return call.tool === "start_work" && (cause === id || `evt_${cause}` === id) ? [title] : [];
  });
  return new Set(titles).size;
}
