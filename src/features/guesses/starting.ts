// From a candidate to a guess: under which policy, in which repository, and for whom.

import { sql } from "kysely";
import type { Origin } from "../../core/authority.ts";
import { givesOrders, OWNER, personBehind } from "../../core/authority.ts";
import type { Config } from "../../core/config-file.ts";
import { isForge } from "../../core/forge.ts";
import type { Home } from "../../core/home.ts";
import { isId } from "../../core/ids.ts";
import { keywordsOf } from "../../core/keywords.ts";
import type { Event } from "../../core/messages.ts";
import { originOf } from "../../core/messages.ts";
import type { Repo } from "../../core/repos.ts";
import { personNamed } from "../../core/team-config.ts";
import type { Work } from "../../core/work.ts";
import { OPEN_STATES } from "../../core/work.ts";
import type { Hint } from "../../intake/common/hooks.ts";
import { getMeeting } from "../../intake/common/meetings.ts";
import type { Budget } from "../../model/spending.ts";
import { GUESSES, shareLeftForGuesses } from "../../model/spending.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { NewWork } from "../../requests/start.ts";
import { beginWork, createWork } from "../../requests/start.ts";
import { textInForce } from "../../roles/common/editable.ts";
import { workVisibleTo } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { kindOf, wasOrdered } from "../../work/kinds.ts";
import { listRepos, refOf, repoOfRoom, reposFor } from "../../work/repos.ts";
import { briefFor, contextFor, describePerson, titleFor } from "./brief.ts";
import type { Guess } from "./guesses.ts";
import { GUESS_KINDS, guessesSince, insertGuess, roomOf } from "./guesses.ts";
import { isSameMatter, matterOf } from "./matching.ts";
import type { Policy } from "./policies.ts";
import { TALLIED_MS } from "./tally.ts";
import { backsOffUntil } from "./worth.ts";

const MOST_WAITING = { all: 20, ofStrangers: 3 };
/** Of the guesses' share of the day. The rest is kept for what members and their CI report. */
const STRANGERS_SHARE = 0.5;
const BRIEF_IS_STALE_MS = 20 * 60_000;

const POLICY_ON: Partial<Record<Hint["about"], Policy>> = {
  bug: "fix-a-bug",
  "red-ci": "fix-a-bug",
  question: "draft-an-answer",
  invitation: "prepare-for-a-meeting",
  change: "prepare-for-a-meeting",
  reminder: "prepare-for-a-meeting",
};

export interface Outlook {
  home: Home;
  config: Config;
  budget: Budget;
}

export function policyFor({ about }: Hint): Policy | undefined {
  return POLICY_ON[about];
}

export async function startIfWorthIt(tx: Tx, hint: Hint, event: Event, outlook: Outlook): Promise<boolean> {
  const { home, config } = outlook;
  const policy = policyFor(hint);
  const lifeMs = hint.about === "reminder" ? BRIEF_IS_STALE_MS : config.speculation.staleAfterHours * 3600_000;
  if (!policy || +event.at + lifeMs <= Date.now()) return false;
  const instructions = await textInForce(tx, home, `policies/${policy}`);
  const repo = policy === "prepare-for-a-meeting" ? undefined : repoFor(await listRepos(tx), hint, event);
  const origin = await originFor(tx, policy, event, config);
  if (!instructions || !origin || (policy === "fix-a-bug" && (!repo || (await isAskedFor(tx, event))))) return false;
  if (!(await needsPreparing(tx, event)) || !(await hasRoomFor(tx, policy, event, outlook))) return false;

  const isFix = policy === "fix-a-bug";
  const order = {
    title: await titleFor(tx, hint, event),
    brief: briefFor(event),
    intent: isFix ? "execute" : "think",
    repo: repo && isFix ? refOf(repo) : null,
    start: { kind: "default" },
    urgent: false,
  } as const;
  const check = hint.about === "red-ci" ? hint.title : undefined;
  const context = await contextFor(tx, hint, event, config);
  const work = await createGuess(tx, event, origin, order, { policy, check, staleAt: +event.at + lifeMs });
  await beginWork(tx, work, context, !isFix && describePerson(origin, config), instructions);
  return true;
}

/** Whoever `origin` is for, its Worker reads only what the event's own audience may. */
async function createGuess(
  tx: Tx,
  { id, tainted, audience, address }: Event,
  origin: Origin,
  wanted: NewWork,
  fields: Pick<Guess, "policy" | "check" | "staleAt">,
): Promise<Work> {
  const sharedWith = audience !== origin.audience && (audience === "public" || audience === "team") ? audience : null;
  const particulars = {
    standing: "hidden",
    isPublic: audience === "public",
    role: "speculation",
    payer: GUESSES,
  } as const;
  const work = await createWork(
    tx,
    { id, origin, tainted },
    { ...wanted, kind: kindOf(tx, { kind: GUESS_KINDS.unasked }), sharedWith },
    particulars,
  );
  await insertGuess(tx, work, {
    ...fields,
    room: roomOf(address),
    events: [id],
    retries: 0,
    begunAt: null,
    readyAt: null,
    reproduction: null,
    brokenAt: null,
    action: null,
    surfacedAt: null,
    outcome: null,
    settledAt: null,
  });
  return work;
}

function repoFor(all: Repo[], hint: Hint, { audience, address, text, roomName }: Event): Repo | undefined {
  const repos = reposFor(all, audience, [address]);
  const words = keywordsOf(`${roomName ?? address.room} ${text}`);
  const mentioned = repos.filter(({ name }) => words.has(name.toLowerCase()));
  const [only, ...others] = mentioned.length > 0 ? mentioned : repos;
  return (
    repoOfRoom(repos, address) ??
    repos.find(({ name }) => name === hint.repo) ??
    (others.length === 0 ? only : undefined)
  );
}

/** A fix is offered where a member's chat mentioned the bug. Anything else is offered in private, so nothing gets out. */
async function originFor(tx: Tx, policy: Policy, event: Event, { people }: Config): Promise<Origin | undefined> {
  const { sender, audience, address, id } = event;
  const isMembers = givesOrders(sender);
  const isPrivateRoom = audience.startsWith("room:");
  if (policy === "fix-a-bug" && (isPrivateRoom || (isMembers && audience === "team" && !isForge(address.channel))))
    return { ...originOf(event), person: isMembers ? sender : OWNER };
  if (isPrivateRoom || (policy === "draft-an-answer" && sender.id === OWNER.id)) return undefined;
  const person = personNamed(people, personBehind(audience)) ?? (policy === "fix-a-bug" && isMembers ? sender : OWNER);
  const place = await findPerson(tx, person);
  return audience.startsWith("person:") && audience !== place.audience ? undefined : { ...place, event: id };
}

/** Requested work is already on it. */
async function isAskedFor(tx: Tx, event: Event): Promise<boolean> {
  const requested = await tx.db
    .selectFrom("work")
    .innerJoin("events", (join) => join.on("events.id", "=", sql`work.origin ->> 'event'`))
    .select(["thread", "address", sql<string>`title || ' ' || left(brief, 600)`.as("text")])
    .where(wasOrdered(tx))
    .where("work.intent", "=", "execute")
    .where("state", "in", OPEN_STATES)
    .where(workVisibleTo(event.audience === "public" ? "team" : event.audience))
    .execute();
  return requested.some((each) => isSameMatter(matterOf(each), matterOf(event)));
}

/** An appointment with nobody else does not. */
async function needsPreparing(tx: Tx, { kind, address: { thread = "" } }: Event): Promise<boolean> {
  if (kind !== "meeting") return true;
  const stored = isId("mtg", thread) ? await getMeeting(tx, thread) : undefined;
  return stored !== undefined && stored.meeting.attendees.length > 0;
}

async function hasRoomFor(tx: Tx, policy: Policy, event: Event, { budget }: Outlook): Promise<boolean> {
  const guesses = await guessesSince(tx, new Date(Date.now() - TALLIED_MS));
  const here = guesses
    .map(({ guess }) => guess)
    .filter((each) => each.policy === policy && each.room === roomOf(event.address));
  if ((backsOffUntil(here) ?? 0) > Date.now()) return false;
  const waiting = guesses.filter(
    ({ state, guess }) => guess.outcome === null && (state === "queued" || state === "running"),
  );
  const left = await shareLeftForGuesses(tx, budget);
  if (!event.tainted || event.audience.startsWith("person:")) return left > 0 && waiting.length < MOST_WAITING.all;
  return left > STRANGERS_SHARE && waiting.filter(({ tainted }) => tainted).length < MOST_WAITING.ofStrangers;
}
