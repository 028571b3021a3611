// What a line comment needs around it to be understood: the lines, and what was said there before.

import { defuse } from "../context/window/inline.ts";
import { OUTSIDERS_TEXT } from "../context/window/threads.ts";
import { DROVER, mayRead } from "../core/authority.ts";
import type { OnLines } from "../core/channel.ts";
import type { Event, Notice } from "../core/messages.ts";
import { clipMiddle, fenced, lines } from "../core/text.ts";
import type { Tx } from "../store/store.ts";
import { findByPost } from "./common/events.ts";
import type { Intake } from "./intake.ts";
import { FOR_COLLEAGUE } from "./rules.ts";

const LATEST_QUOTED = 4;
const QUOTED_CHARACTERS = 1500;

/** `answers` are the notices that it replies to. */
export async function isForColleague({ tx, log, arrival }: Intake, event: Event, answers: Notice[]): Promise<boolean> {
  const { onLines } = arrival;
  if (/^\s*@\w/.test(onLines?.words ?? event.text)) return true;
  const previous = onLines?.earlier.at(-1);
  if (!previous || answers.length > 0) return false;
  await log.flush();
  return (await findByPost(tx, event.address, previous))[0]?.reason === FOR_COLLEAGUE;
}

export function hunkOf(onLines: OnLines | undefined): string {
  return onLines?.hunk ? lines("The diff, down to the last line that it is about:", fenced(onLines.hunk)) : "";
}

/** The thread's first comment and its latest. An outsider's stands there by its id alone. */
export async function earlierInThread(tx: Tx, event: Event, onLines: OnLines | undefined): Promise<string> {
  const [first, ...replies] = onLines?.earlier ?? [];
  const quotes: string[] = [];
  for (const post of first ? [first, ...replies.slice(-LATEST_QUOTED)] : []) {
    const [said] = await findByPost(tx, event.address, post);
    if (!said || !mayRead(event.audience, said.audience)) continue;
    const text = defuse(clipMiddle(said.text, QUOTED_CHARACTERS)).replaceAll("\n", "\n> ");
    const whose = said.sender.id === DROVER.id ? "Drover's own answer" : OUTSIDERS_TEXT;
    quotes.push(said.tainted ? `(${said.id}, ${whose}.)` : `> ${said.senderName}: ${text}`);
  }
  return quotes.length > 0 ? lines("Before it in that review thread:", ...quotes) : "";
}
