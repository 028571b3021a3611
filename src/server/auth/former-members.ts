// All that acts in the name of somebody who leaves the team ends, and adding the name again brings none of it back.

import { sql } from "kysely";
import { leaveChangesOf } from "../../changes/taking-back.ts";
import { removeHost } from "../../cluster/moving.ts";
import { listHosts } from "../../cluster/roster.ts";
import { mayRead, OWNER, privateTo } from "../../core/authority.ts";
import { isId } from "../../core/ids.ts";
import { FORGOTTEN } from "../../core/messages.ts";
import { type People, personNamed } from "../../core/team-config.ts";
import { listed } from "../../core/text.ts";
import { isOpen, OPEN_STATES, type Work } from "../../core/work.ts";
import { closeDecision, findDecision, openDecisions } from "../../decisions/decisions.ts";
import { kindOfDecision } from "../../decisions/kinds.ts";
import { allRules, describeRule, removeRule } from "../../decisions/standing-rules.ts";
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
import { listRepos } from "../../work/repos.ts";
import { markRouterItems, routerItems } from "../../work/router-mail.ts";
import { unsubscribe } from "../../work/subscriptions.ts";
import { leaveStopped } from "../../work/writer.ts";
import { revokeAll } from "./sessions.ts";

interface Roll {
  owners: string[];
  members: string[];
  /** They stay until they are forgotten, or added again. */
  former: string[];
  /** Whom each node named at its last start, and the members that it has lacked ever since its first. */
  nodes?: Record<string, { names: string[]; lacks: string[] }>;
}

const SENDER = sql<string>`sender ->> 'id'`;

/**
 * At each start, before anything runs. A node removes only those that it has named itself, since its settings may be
 * older than another's.
 */
export async function seeOffFormerMembers(tx: Tx, node: string, people: People): Promise<void> {
  const before = (await readRoll(tx)) ?? { owners: [], members: await membersInTables(tx), former: [] };
  const named = (role: "owner" | "member"): string[] =>
    Object.keys(people).filter((name) => people[name]?.role === role);
  const unnamed = (names: string[]): string[] => names.filter((name) => !personNamed(people, name));
  const last = before.nodes?.[node] ?? { names: [], lacks: before.members };
  const roll = {
    owners: named("owner"),
    members: [...new Set([...unnamed(before.members), ...named("member")])],
    former: unnamed(before.former),
    nodes: { ...before.nodes, [node]: { names: named("member"), lacks: unnamed(last.lacks) } },
  };
  // A node with the older settings may have served them since.
  for (const name of roll.former) await seeOff(tx, name, false);
  // All owners are one person, so nothing tells whose browser is whose.
  if (before.owners.some((name) => !roll.owners.includes(name))) {
    await revokeAll(tx, OWNER.id);
    await dropPairingCodes(tx, OWNER.id);
  }
  await remove(tx, roll, [...unnamed(last.names), ...(await unclaimed(tx, roll, node))]);
}

/** New nodes may replace the old ones, as containers do, so that none ever sees a name go. */
export async function seeOffUnclaimedMembers(tx: Tx): Promise<void> {
  const roll = await readRoll(tx);
  const names = roll ? await unclaimed(tx, roll) : [];
  if (roll && names.length > 0) await remove(tx, roll, names);
}

/** Those that a new node came without, once all nodes that name them are lost. */
async function unclaimed(tx: Tx, { nodes = {} }: Roll, starting?: string): Promise<string[]> {
  const hosts = (await listHosts(tx)).filter(({ name, state }) => state !== "lost" || name === starting);
  const live = hosts.flatMap(({ name }) => (Object.hasOwn(nodes, name) && nodes[name]) || []);
  return live.flatMap(({ lacks }) => lacks).filter((name) => !live.some(({ names }) => names.includes(name)));
}

async function remove(tx: Tx, roll: Roll, names: string[]): Promise<void> {
  const leaving = roll.members.filter((name) => names.includes(name));
  for (const name of leaving) await seeOff(tx, name, true);
  const stays = (name: string): boolean => !names.includes(name);
  for (const node of Object.values(roll.nodes ?? {})) node.lacks = node.lacks.filter(stays);
  await saveRoll(tx, { ...roll, members: roll.members.filter(stays), former: [...roll.former, ...leaving] });
}

export async function seeOffMember(tx: Tx, name: string): Promise<void> {
  const roll = await readRoll(tx);
  // Another node may have seen them off already, while this one still served them.
  if (roll?.members.includes(name)) await remove(tx, roll, [name]);
  else await seeOff(tx, name, true);
}

export async function enrol(tx: Tx, ...names: string[]): Promise<void> {
  const roll = await readRoll(tx);
  if (roll)
    await saveRoll(tx, {
      ...roll,
      members: [...roll.members, ...names],
      former: roll.former.filter((each) => !names.includes(each)),
    });
}

/** On any node. */
export async function currentNames(tx: Tx): Promise<string[]> {
  const { owners = [], members = [] } = (await readRoll(tx)) ?? {};
  return [...owners, ...members];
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
  await leaveChangesOf(tx, person);
  await dropRequestsOf(tx, person);
  const devices = (await listHosts(tx)).filter((host) => host.person === person);
  for (const { name } of devices) await removeHost(tx, name);
  const ended = [...stopped.map(({ number }) => `work #${number}`), ...devices.map(({ name }) => `the device ${name}`)];
  const rules = await removeRulesOf(tx, person);
  ended.push(...rules.map((rule) => `the rule "${rule}"`));
  for (const hooks of intakeHooks.in(tx)) ended.push(...((await hooks.onPersonRemoved?.(tx, person)) ?? []));
  if (!isNews && ended.length === 0) return;

  await record(tx, "override", { person: OWNER.id }, `${person} was taken out of the team.`);
  const all = listed(["their sign-ins", "linked accounts", ...ended]);
  const lead = `${person} is no longer a member, so Drover has ended ${all}. What they said is kept: \`drover forget ${person}\` erases it.`;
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
  // Work that has ended would wake again for its pull request.
  const listening = selectWork(tx).where("id", "in", tx.db.selectFrom("subscriptions").select("work"));
  for (const work of (await listening.execute()).filter(isToEnd)) await unsubscribe(tx, work);
  for (const decision of await openDecisions(tx))
    if (decision.person === person && (!decision.work || isToEnd(await getWork(tx, decision.work))))
      await closeDecision(tx, decision);
  for (const action of await queuedActions(tx))
    if (action.origin.person.id === person && isNews && !action.hasBegun)
      await finishAction(tx, action, { ok: false, text: "Whoever asked for it is no longer a member." });
  return stopped;
}

/** Those that came of their decisions, but for the kinds that only the owner can make. Returns what they said. */
async function removeRulesOf(tx: Tx, person: string): Promise<string[]> {
  const removed: string[] = [];
  for (const rule of await allRules(tx)) {
    const decision = rule.decision && (await findDecision(tx, rule.decision));
    if (!decision || decision.person !== person || kindOfDecision(tx, decision).isRuleTheOwners) continue;
    removed.push(describeRule(tx, rule, await listRepos(tx)));
    await removeRule(tx, rule.id);
  }
  return removed;
}

/** A report of their work would let the Router start more in their name. */
async function dropRequestsOf(tx: Tx, person: string): Promise<void> {
  const untriaged = tx.db.selectFrom("events").select("id").where("verdict", "=", "pending");
  for (const { id } of await untriaged.where(SENDER, "=", person).execute())
    await updateEvent(tx, await getEvent(tx, id), { verdict: "ignore", reason: "its sender is no longer a member" });
  for (const { source } of await routerItems(tx, "waiting", "taken", "handled", "kept")) {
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
