// The acceptance notice: what the Workers were told, where they start, and how to say go. One for a whole request.

import { sql } from "kysely";
import { isSpeculative } from "../core/guesses.ts";
import type { Decision } from "../core/messages.ts";
import { isBeforePreview, stageOf, TEACHER } from "../core/pipelines.ts";
import { citeRecord } from "../core/records.ts";
import { lines, listed, paragraphs, shortCommit } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { isOpen, labelOf } from "../core/work.ts";
import { about, GO_OR_NO, howToAnswer, openDecision, openDecisions } from "../decisions/decisions.ts";
import { offerLesson } from "../features/lessons/offers.ts";
import { postNotice } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { groupOf } from "../work/items.ts";
import { isRoutine } from "../work/silence.ts";
import { canDeliver } from "./clearance.ts";

const WHAT_A_GO_IS = "Nothing leaves the sandbox without your go, now or once you see the diff.";

/** It names the commits that the work starts from, so it waits until the hosts have chosen them. */
export async function briefOncePinned(tx: Tx, work: Work, offersPerDay = 0): Promise<void> {
  const group = (await groupOf(tx, work)).filter(isOpen);
  const [first] = group;
  if (!first || isRoutine(first) || isSpeculative(first) || stageOf(first)?.role === TEACHER) return;
  if (group.some(({ repo, base, waitingOn }) => repo && !base && waitingOn !== "work" && waitingOn !== "host")) return;
  const sent = tx.db.selectFrom("notices").select("id").where("work", "=", work.group).where("kind", "=", "acceptance");
  if (await sent.executeTakeFirst()) return;

  const decision =
    first.pipeline?.isHurried && isBeforePreview(first) && !first.go
      ? await offerToSkip(tx, first)
      : (await openDecisions(tx, { work: work.group, kinds: ["delivery"] }))[0];
  const explains = first.origin.address.channel === "api" || !(await hasOrderedBefore(tx, first));
  await postNotice(tx, {
    kind: "acceptance",
    to: first.origin,
    work: work.group,
    decision: decision?.id,
    lead: `On it: ${listed(group.map(labelOf))}`,
    // The briefing that counts is still to come.
    body:
      isBeforePreview(first) && !first.go
        ? undefined
        : paragraphs(...group.map(({ repo, brief }) => (group.length > 1 ? `In ${repo?.name}: ${brief}` : brief))),
    closing: lines(
      [
        ...group.map((each) => describeStart(each, explains)),
        ...group.map(describeRecords),
        describeGo(first, decision, explains),
      ]
        .filter(Boolean)
        .join(" "),
      await offerLesson(tx, first, offersPerDay),
    ),
  });
}

/** How a change is delivered in a repository is the same every time, so a chat or a forge tells each person once. */
async function hasOrderedBefore({ db }: Tx, { number, origin, repo }: Work): Promise<boolean> {
  const earlier = db
    .selectFrom("work")
    .select("id")
    .where("intent", "=", "execute")
    .where("guess", "is", null)
    .where("number", "<", number)
    .where(sql`origin -> 'person' ->> 'id'`, "=", origin.person.id)
    .where(sql`repo ->> 'path'`, "=", repo?.path ?? "");
  return (await earlier.limit(1).executeTakeFirst()) !== undefined;
}

/** Drover pushes back once, and their go then overrides it. */
function offerToSkip(tx: Tx, work: Work): Promise<Decision> {
  const text = `Skip the preview of ${labelOf(work)}, and deliver it once it has passed?`;
  return openDecision(tx, {
    ...about(work),
    number: work.number,
    subject: { kind: "preview", contradicts: [] },
    text,
    options: GO_OR_NO,
  });
}

function describeGo(work: Work, decision: Decision | undefined, explains: boolean): string | false {
  if (work.go) return "It has your go.";
  if (!isBeforePreview(work))
    return decision !== undefined && `${explains ? `${WHAT_A_GO_IS} ` : ""}${howToAnswer(decision)}`;
  if (!decision) return "It starts with homework, and you get its briefing before anything is changed.";
  const reason = work.records.some(({ isTouched }) => isTouched)
    ? "it may go against a decision of the team's"
    : "a wrong assumption would waste all its stages";
  return `It is worth its preview: ${reason}. To skip that all the same, say "go ${decision.number}".`;
}

function describeRecords({ records }: Work): string | false {
  const touched = records.filter(({ isTouched }) => isTouched).slice(0, 3);
  return touched.length > 0 && `It touches the accepted ${listed(touched.map(citeRecord))}.`;
}

function describeStart(work: Work, explains: boolean): string {
  const { repo, base, start } = work;
  if (work.waitingOn === "work") return "It starts once the work that it follows is done.";
  if (work.waitingOn === "host") return `It starts once ${work.host} is connected, which it is not now.`;
  if (!repo || !base) return "In a scratch folder.";
  const goal =
    explains && repo.forge && canDeliver(work) && start.kind !== "pull"
      ? `, for a pull request on ${repo.forge.room}`
      : "";
  return `In ${repo.name}, from commit ${shortCommit(base.commit)} ${base.description}${goal}.`;
}
