// What code does with the Router's mail when the Router cannot. Nothing ends in silence.

import { halt, updateAgent } from "../agent/agents.ts";
import { append, skipCalls } from "../agent/transcript.ts";
import type { Agent } from "../core/agents.ts";
import { isId, ROUTER } from "../core/ids.ts";
import { isTimers, originOf } from "../core/messages.ts";
import { clip, oneLine } from "../core/text.ts";
import { postNotice } from "../notices/notices.ts";
import { getEvent } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import { getReport, passOn } from "./reports.ts";
import type { RouterItem } from "./router-mail.ts";
import { markRouterItems, routerItems } from "./router-mail.ts";
import { mayGoUntold } from "./silence.ts";

/** Passes each report on as it is, and tells each sender that their request failed. */
export async function handleInCode(tx: Tx, items: RouterItem[], reason: string): Promise<void> {
  for (const { source } of items) {
    if (isId("rpt", source)) {
      await passOn(tx, await getReport(tx, source));
      continue;
    }
    const event = await getEvent(tx, source);
    const lead = `Your ${isTimers(event) ? "timer" : "request"} "${clip(oneLine(event.text), 80)}" failed: ${reason}. ${event.kind === "recurring-timer" ? "It runs again at its next time." : "Nothing more happens with it unless you ask again."}`;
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

/** Ends the Router's turn at once, and gives up on the messages that it has not handled, so that they start nothing. */
export async function dropRequests(tx: Tx, reason: string): Promise<number> {
  const router = await halt(tx, ROUTER);
  await skipCalls(tx, router, reason);
  await updateAgent(tx, router, { due: false });
  const requests = (await routerItems(tx, "taken", "waiting")).filter(({ source }) => isId("evt", source));
  if (requests.some(({ state }) => state === "taken")) await noteGivenUp(tx, router, reason);
  await handleInCode(tx, requests, reason);
  tx.wake(ROUTER);
  return requests.length;
}

export async function mayGoUnanswered(tx: Tx, { source }: RouterItem): Promise<boolean> {
  if (isId("evt", source)) return (await getEvent(tx, source)).kind === "recurring-timer";
  const report = await getReport(tx, source);
  return mayGoUntold(await getWork(tx, report.work), report);
}
