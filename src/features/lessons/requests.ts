// From "teach me about…" to a lesson, which always takes place in private.

import type { Cause } from "../../core/authority.ts";
import { privateTo } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { keywordsOf } from "../../core/keywords.ts";
import { titleFrom } from "../../core/work.ts";
import { postNotice } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { WorkRequest } from "../../roles/common/slots.ts";
import { nextNumber } from "../../store/numbers.ts";
import type { Tx } from "../../store/store.ts";
import { chooseRepo } from "../../work/repos.ts";
import { study } from "./sitting.ts";
import type { Topic } from "./tables.ts";
import { listTopics, saveTopic } from "./topics.ts";
import { commissionLesson } from "./writing.ts";

export async function startLesson(tx: Tx, cause: Cause, request: WorkRequest): Promise<void> {
  const { person, audience, event } = cause.origin;
  if (cause.kind !== "event" || cause.tainted) throw new Refusal("forbidden", "A lesson needs a person's own message.");
  const isPrivate = audience === privateTo(person);
  const origin = isPrivate ? cause.origin : { ...(await findPerson(tx, person)), event };
  const topic =
    closestTo(request.title, await listTopics(tx, origin.audience)) ?? (await makeTopic(tx, origin.audience, request));
  const said = await study(tx, origin, { word: "learn", topic }, (wanted) =>
    commissionLesson(tx, { ...cause, origin }, wanted),
  );
  await postNotice(tx, { kind: "answer", to: { ...origin, event: isPrivate ? event : undefined }, lead: said ?? "" });
  if (!isPrivate)
    await postNotice(tx, {
      kind: "answer",
      to: cause.origin,
      lead: "The lesson is in your private conversation with Drover.",
    });
}

function closestTo(title: string, topics: Topic[]): string | undefined {
  const asked = keywordsOf(title);
  const isClose = (topic: Topic): boolean => {
    const own = keywordsOf(topic.title).difference(new Set(["decision", "proposal"]));
    return own.size > 0 && own.intersection(asked).size > 0.6 * own.size;
  };
  return (topics.find(({ id }) => id === title.toLowerCase()) ?? topics.find(isClose))?.id;
}

async function makeTopic(tx: Tx, audience: Topic["audience"], { title, brief, repo }: WorkRequest): Promise<string> {
  const { path } = await chooseRepo(tx, repo || undefined);
  const id = `topic-${await nextNumber(tx)}`;
  await saveTopic(tx, { id, title: `"${titleFrom(title)}"`, repo: path, audience, subject: brief, edition: "1" });
  return id;
}
