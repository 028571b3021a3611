// A person's verdict replaces that of the rules or of triage.

import { lineOf } from "../context/window/threads.ts";
import type { Person } from "../core/authority.ts";
import { mayDecide, privateTo } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { newId } from "../core/ids.ts";
import type { Event } from "../core/messages.ts";
import { clip } from "../core/text.ts";
import { CONSOLE } from "../notices/whereabouts.ts";
import { record } from "../store/audit.ts";
import type { Tx } from "../store/store.ts";
import { insertEvents, updateEvent } from "./common/events.ts";
import { intakeHooks } from "./common/hooks.ts";
import { leaveHints, usualHint } from "./hints.ts";
import { route, withdrawRequest } from "./routing.ts";

export type Overruling = "request" | "candidate" | "ignore";

/** Returns a line that says what was done. */
export async function overrule(tx: Tx, event: Event, verdict: Overruling, by: Person, name: string): Promise<string> {
  const { id, verdict: before } = event;
  if (event.kind !== "message" && event.kind !== "review" && verdict === "request")
    throw new Refusal("invalid", `${id} is no message, so it cannot be a request.`);
  if (before === verdict && !event.isShadow) return `That is its verdict already.`;
  const wasActedOn = !event.isShadow && ["request", "command", "passed"].includes(before);
  if (wasActedOn && !mayDecide(by, { person: event.sender.id }))
    throw new Refusal("forbidden", `${id} is somebody else's request. Only they or the owner can take it back.`);
  if (wasActedOn && !(await withdrawRequest(tx, event))) {
    throw new Refusal("conflict", `${id} has been acted on already. Stop or steer its work instead.`);
  }
  const reason = `${name} overruled "${before}" (${clip(event.reason, 200)})`;
  await updateEvent(tx, event, { verdict, reason, isShadow: false });
  await record(tx, "override", { person: by.id }, `Changed the verdict on ${id} from ${before} to ${verdict}.`);
  if (verdict === "candidate") await leaveHints(tx, [usualHint(event)]);
  if (verdict === "ignore") for (const hooks of intakeHooks.in(tx)) await hooks.onIgnored?.(tx, id, name);
  if (verdict !== "request") return `It is now ${verdict === "ignore" ? "ignored" : "a candidate"}.`;
  if (event.sender.id === by.id) {
    await route(tx, event);
    return "It goes to the Router now.";
  }

  // The order is the overruler's own, and an outsider's words stay out of it.
  const { thread, url, audience } = event;
  // Somebody else's email in their private view: the answer is not for its sender, and goes where they are acting.
  const isElsewhere = audience === privateTo(by);
  const {
    address,
    roomName = null,
    post = null,
  }: Pick<Event, "address"> & Partial<Event> = isElsewhere ? { address: CONSOLE } : event;
  const passedOn: Event = {
    id: newId("evt"),
    key: null,
    kind: "message",
    partOf: null,
    passesOn: event.tainted ? null : id,
    subject: null,
    address,
    roomName,
    thread,
    post,
    url,
    audience,
    sender: by,
    senderName: name,
    tainted: false,
    go: false,
    isShadow: false,
    at: new Date(),
    text: `Do what this message asks:\n${lineOf(event, Infinity)}`,
    verdict: "request",
    reason: `${name} passed on ${id}`,
  };
  await insertEvents(tx, [passedOn]);
  await route(tx, passedOn);
  return "It goes to the Router now, as your request.";
}
