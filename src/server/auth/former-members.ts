// All that acts in the name of somebody who is taken out of `people` ends, and adding the name again brings none of it back.

import { sql } from "kysely";
import { removeHost } from "../../cluster/moving.ts";
import { listHosts } from "../../cluster/roster.ts";
import { mayRead, OWNER, privateTo } from "../../core/authority.ts";
import { isId } from "../../core/ids.ts";
import { FORGOTTEN } from "../../core/messages.ts";
import { type People, personNamed } from "../../core/team-config.ts";
import { listed } from "../../core/text.ts";
import { isOpen, OPEN_STATES, type Work } from "../../core/work.ts";
import { closeDecision, openDecisions } from "../../decisions/decisions.ts";
import { updateEvent } from "../../intake/common/events.ts";
import { intakeHooks } from "../../intake/common/hooks.ts";
import { dropPairingCodes, unlinkAll } from "../../intake/people.ts";
import { postNotice } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import { finishAction, queuedActions } from "../../permissions/actions.ts";
import { record } from "../../store/audit.ts";
import { getEvent } from "../../store/events.ts";
import { RESUMES_WITH_EVERYTHING } from "../../store/filters.ts";
import { readSetting, saveSetting } from "../../store/settings.ts";
import type { Tx } from "../../store/store.ts";
import { getWork, selectWork } from "../../store/work.ts";
import { stopWork } from "../../work/ending.ts";
import { kindOf } from "../../work/kinds.ts";
import { getReport } from "../../work/reports.ts";
import { markRouterItems, routerItems } from "../../work/router-mail.ts";
import { leaveStopped } from "../../work/writer.ts";
import { revokeAll } from "./sessions.ts";

/** The names at the last start. `former` ones stay until they are forgotten, or added again. */
type Roll = Record<"owners" | "members" | "former", string[]>;

const SENDER = sql<string>`sender ->> 'id'`;

/** At each start, before anything runs. A node with the older settings may have served them since the last one. */
export async function seeOffFormerMembers(tx: Tx, people: People): Promise<void> {
  const before = (await readRoll(tx)) ?? { owners: [], members: await membersInTables(tx), former: [] };
  const named = (role: "owner" | "member"): string[] =>
    Object.keys(people).filter((name) => people[name]?.role === role);
  const former = [...before.former, ...before.members].filter((name) => !personNamed(people, name));
  for (const name of former) await seeOff(tx, name, !before.former.includes(name));
  // All owners are one person, so nothing tells whose browser is whose.
  if (before.owners.some((name) => !named("owner").includes(name))) {
    await revokeAll(tx, OWNER.id);
    await dropPairingCodes(tx, OWNER.id);
  }
  await saveRoll(tx, { owners: named("owner"), members: named("member"), former });
}

export async function formerMembers(tx: Tx): Promise<string[]> {
  return (await readRoll(tx))?.former ?? [];
}

export async function strikeFormerMember(tx: Tx, name: string): Promise<void> {
  const roll = await readRoll(tx);
  if (roll) await saveRoll(tx, { ...roll, former: roll.former.filter((each) => each !== name) });
}

async function seeOff(tx: Tx, person: string, isNews: boolean): Promise<void> {
  await revokeAll(tx, person);
  await dropPairingCodes(tx, person);
  await unlinkAll(tx, person);
  const stopped = await stopWorkOf(tx, person, isNews);
  await dropRequestsOf(tx, person);
  const devices = (await listHosts(tx)).filter((host) => host.person === person);
  for (const { name } of devices) await removeHost(tx, name);
  const ended = [...stopped.map(({ number }) => `work #${number}`), ...devices.map(({ name }) => `the device ${name}`)];
  for (const hooks of intakeHooks.in(tx)) ended.push(...((await hooks.onPersonRemoved?.(tx, person)) ?? []));
  if (!isNews && ended.length === 0) return;

  await record(tx, "override", { person: OWNER.id }, `${person} was taken out of the settings.`);
  const all = listed(["their sign-ins", "linked accounts", ...ended]);
  const lead = `${person} is no longer under \`people\`, so Drover has ended ${all}. What they said is kept: \`drover forget ${person}\` erases it.`;
  await postNotice(tx, { kind: "abandoned", to: await findPerson(tx, OWNER), lead });
}

/** What the owner can see, and has taken up again since they left, goes on. */
async function stopWorkOf(tx: Tx, person: string, isNews: boolean): Promise<Work[]> {
  const isToEnd = (work: Work): boolean =>
    work.origin.person.id === person && (isNews || !mayRead(privateTo(OWNER), work.audience));
  const live = selectWork(tx).where(({ or, eb }) => or([eb("state", "in", OPEN_STATES), RESUMES_WITH_EVERYTHING]));
  const theirs = (await live.orderBy("seq").execute()).filter(isToEnd);
  const stopped = theirs.filter(isOpen);
  for (const { id } of theirs) {
    const work = await getWork(tx, id);
    if (isOpen(work)) await kindOf(tx, work).giveUp?.(tx, work);
    if (isOpen(work)) await stopWork(tx, work);
    else await leaveStopped(tx, new Date(), id);
  }
  for (const decision of await openDecisions(tx))
    if (decision.person === person && (!decision.work || isToEnd(await getWork(tx, decision.work))))
      await closeDecision(tx, decision);
  for (const action of await queuedActions(tx))
    if (action.origin.person.id === person && isNews && !action.hasBegun)
      await finishAction(tx, action, { ok: false, text: "Whoever asked for it is no longer a member." });
  return stopped;
}

/** A report of their work would let the Router start more in their name. */
async function dropRequestsOf(tx: Tx, person: string): Promise<void> {
  const untriaged = tx.db.selectFrom("events").select("id").where("verdict", "=", "pending");
  for (const { id } of await untriaged.where(SENDER, "=", person).execute())
    await updateEvent(tx, await getEvent(tx, id), { verdict: "ignore", reason: "its sender is no longer a member" });
  for (const { source } of await routerItems(tx, "waiting", "taken", "handled")) {
    const from = isId("evt", source)
      ? (await getEvent(tx, source)).sender
      : (await getWork(tx, (await getReport(tx, source)).work)).origin.person;
    if (from.id === person) await markRouterItems(tx, [source], "closed");
  }
}

/** For a database with no roll: an older one, or a restored one. */
async function membersInTables({ db }: Tx): Promise<string[]> {
  const { rows } = await sql<{ person: string }>`
    select ${SENDER} as person from events where sender ->> 'trust' = 'member' and sender_name <> ${FORGOTTEN}
    union select person from sessions union select person from pairings union select person from identities
    union select person from hosts where person is not null`.execute(db);
  return rows.map(({ person }) => person);
}

async function readRoll(tx: Tx): Promise<Roll | undefined> {
  const saved = await readSetting(tx, "people");
  return saved ? JSON.parse(saved) : undefined;
}

function saveRoll(tx: Tx, roll: Roll): Promise<void> {
  return saveSetting(tx, "people", JSON.stringify(roll));
}
