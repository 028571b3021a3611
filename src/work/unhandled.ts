// What code does with the Router's mail when the Router cannot. Nothing ends in silence.

import { halt, updateAgent } from "../agent/agents.ts";
import { moveMail } from "../agent/mailbox.ts";
import { append, skipCalls } from "../agent/transcript.ts";
import type { Agent } from "../core/agents.ts";
import { isId, ROUTER } from "../core/ids.ts";
import { type Event, isTimers, originOf } from "../core/messages.ts";
import { clip, oneLine } from "../core/text.ts";
import { postNotice } from "../notices/notices.ts";
import { getEvent } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import { getReport, passOn } from "./reports.ts";
import type { RouterItem } from "./router-mail.ts";
import { markRouterItems, routerItems } from "./router-mail.ts";
import { mayGoUntold } from "./silence.ts";

const STOPPED = "everything was stopped before it was handled";

/** Passes each report on as it is, and tells each sender that their request failed. */
export async function handleInCode(tx: Tx, items: RouterItem[], reason: string): Promise<void> {
  for (const { source } of items) {
    if (isId("rpt", source)) {
      await passOn(tx, await getReport(tx, source));
      continue;
    }
    const event = await getEvent(tx, source);
    const lead = `${nameOf(event)} failed: ${reason}. ${event.kind === "recurring-timer" ? "It runs again at its next time." : "Nothing more happens with it unless you ask again."}`;
    await postNotice(tx, { kind: "failure", to: originOf(event), lead });
  }
  await markRouterItems(
    tx,
    items.map(({ source }) => source),
    "closed",
  );
}

/** Keeps the Router from taking a batch that was given up for part of the next one. */
export function noteGivenUp(tx: Tx, router: Agent, reason: string): Promise<void> {
  return append(tx, router, {
    kind: "mail",
    mail: "note",
    text: `[Code closed what was left of the above: ${reason}.]`,
  });
}

/** Gives up on the messages that the Router has not handled, so that they start nothing. */
export async function dropRequests(tx: Tx, reason: string): Promise<void> {
  await handleInCode(tx, await interruptRouter(tx, reason), reason);
}

/** Sets aside the messages that the Router has not handled, and tells each sender. Returns how many. */
export async function keepRequests(tx: Tx): Promise<number> {
  const requests = await interruptRouter(tx, STOPPED);
  const sources = requests.map(({ source }) => source);
  await moveMail(tx, ROUTER, sources, { from: ["waiting", "taken"], to: "kept" });
  for (const source of sources.filter((each) => isId("evt", each))) {
    const event = await getEvent(tx, source);
    const lead = `${nameOf(event)} is on hold: ${STOPPED}. It continues when the owner resumes everything.`;
    await postNotice(tx, { kind: "blocked", to: originOf(event), lead });
  }
  return requests.length;
}

/** Returns how many. */
export async function takeUpKeptRequests(tx: Tx): Promise<number> {
  const sources = (await routerItems(tx, "kept")).map(({ source }) => source);
  await moveMail(tx, ROUTER, sources, { from: ["kept"], to: "waiting" });
  tx.wake(ROUTER);
  tx.signal("messages");
  return sources.length;
}

export async function dropKeptRequests(tx: Tx): Promise<void> {
  await handleInCode(tx, await routerItems(tx, "kept"), STOPPED);
}

/** Ends its turn at once, and returns the messages that it has not handled. */
async function interruptRouter(tx: Tx, reason: string): Promise<RouterItem[]> {
  const router = await halt(tx, ROUTER);
  await skipCalls(tx, router, reason);
  await updateAgent(tx, router, { due: false });
  const requests = (await routerItems(tx, "taken", "waiting")).filter(({ source }) => isId("evt", source));
  if (requests.some(({ state }) => state === "taken")) await noteGivenUp(tx, router, reason);
  tx.wake(ROUTER);
  return requests;
}

function nameOf(event: Event): string {
  return `Your ${isTimers(event) ? "timer" : "request"} "${clip(oneLine(event.text), 80)}"`;
}

export async function mayGoUnanswered(tx: Tx, { source }: RouterItem): Promise<boolean> {
  if (isId("evt", source)) return (await getEvent(tx, source)).kind === "recurring-timer";
  const report = await getReport(tx, source);
  return mayGoUntold(await getWork(tx, report.work), report);
}
