// Everybody waits while the Router writes, so a request that is a good brief as it stands is not copied out.

import type { Step } from "../../agent/tool.ts";
import { recentEntries } from "../../agent/transcript.ts";
import { callsWithResults } from "../../context/window/window.ts";
import type { Cause } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { type Event, FORGOTTEN } from "../../core/messages.ts";
import { getEvent } from "../../store/events.ts";
import { cites } from "./acting.ts";

/** The Router may have been shown only a part of a longer message. */
const MOST_CHARACTERS = 2000;

/** Why a message cannot be the brief, if it cannot. `acts` is how many things the Router does about it. Pure. */
export function whyNoBrief({ text, tainted }: Pick<Event, "text" | "tainted">, acts: number): string | undefined {
  if (tainted) return "the message holds an outsider's text";
  if (acts > 1) return "the message asks for several things, and a Worker would do them all";
  if (text.length > MOST_CHARACTERS) return "the message is long";
  return text.trim() === "" || text === FORGOTTEN ? "the message has no text" : undefined;
}

/** The brief of a `start_work` that has none. */
export async function ownWordsOf(step: Step, cause: Cause): Promise<string> {
  if (cause.kind !== "event") throw new Refusal("invalid", "Give a `brief`: a report cannot stand for one.");
  const event = await getEvent(step.tx, cause.id);
  const problem = whyNoBrief(event, await countActs(step, cause));
  if (problem) throw new Refusal("invalid", `Give a \`brief\`: ${problem}.`);
  return event.text.trim();
}

/** In this turn, with the calls that have yet to run. A call that is made again counts once. */
async function countActs({ tx, agent }: Step, { id }: Cause): Promise<number> {
  const calls = callsWithResults(await recentEntries(tx, agent, agent.steps)).flat();
  const acts = calls.flatMap(({ call }) => {
    const { cause, title, repo } = (call.input ?? {}) as Record<string, unknown>;
    return cites(cause, id) ? JSON.stringify([call.tool, title, repo]) : [];
  });
  return new Set(acts).size;
}
