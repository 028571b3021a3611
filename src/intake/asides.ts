// What a sender forwards or quotes is still an outsider's text. It is an event of its own, and stands in theirs by its id.

import { OUTSIDERS_TEXT } from "../context/window/threads.ts";
import type { Aside } from "../core/channel.ts";
import { newId } from "../core/ids.ts";
import type { Event } from "../core/messages.ts";
import { MAX_TEXT_CHARACTERS } from "../core/messages.ts";
import { clip, oneLine, paragraphs } from "../core/text.ts";
import { storeAttachment } from "./attachments.ts";
import type { Intake } from "./intake.ts";

/** Shorter quotations match by chance. */
const SHORTEST_QUOTE = 20;

export async function setApartOthersWords(intake: Intake, event: Event): Promise<Event> {
  const { forwarded, asides = [] } = intake.arrival;
  const all: Aside[] = forwarded ? [{ kind: "forwarded", text: forwarded, files: [] }, ...asides] : asides;
  let text = event.tainted ? event.text : await withoutQuotes(intake, event);
  for (const aside of all) {
    const { id } = await keep(intake, event, aside);
    if (aside.kind === "forwarded") text = paragraphs(text, `[Forwards ${id}, ${OUTSIDERS_TEXT}]`);
  }
  return { ...event, text };
}

async function keep({ tx, log }: Intake, event: Event, { kind, text, files }: Aside): Promise<Event> {
  const aside: Event = {
    ...event,
    id: newId("evt"),
    key: null,
    kind,
    partOf: event.id,
    post: null,
    sender: { id: `${event.address.channel}:${kind}`, trust: "outsider" },
    senderName: kind,
    tainted: true,
    text: clip(text, MAX_TEXT_CHARACTERS),
    reason: `it is part of ${event.id}`,
  };
  log.add(aside);
  for (const { name, content } of files) await storeAttachment(tx, name, content, event.audience, aside.id);
  return aside;
}

async function withoutQuotes({ tx, log }: Intake, { text, thread }: Event): Promise<string> {
  if (!/^>/m.test(text)) return text;
  await log.flush();
  const theirs = await tx.db
    .selectFrom("events")
    .select(["id", "text"])
    .where("thread", "=", thread)
    .where("tainted", "=", true)
    .orderBy("seq", "desc")
    .limit(50)
    .execute();
  const wordings = theirs.map(({ id, text: said }) => ({ id, said: oneLine(said.replace(/^[> ]+/gm, "")) }));
  return text.replace(/^>.*(\n>.*)*/gm, (quote) => {
    const quoted = quote
      .split("\n")
      .map((line) => oneLine(line.replace(/^[> ]+/, "")))
      .filter((line) => line.length >= SHORTEST_QUOTE)
      .slice(0, 20);
    const source = wordings.find(({ said }) => quoted.some((line) => said.includes(line)));
    return source ? `[Quotes ${source.id}, ${OUTSIDERS_TEXT}]` : quote;
  });
}
