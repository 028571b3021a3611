// Open work and decisions, straight from the tables, so that task state never depends on the transcript.

import { sql } from "kysely";
import type { Address } from "../../core/authority.ts";
import { type Audience, readableBy } from "../../core/authority.ts";
import type { Deed } from "../../core/deeds.ts";
import type { Decision } from "../../core/messages.ts";
import { describeState } from "../../core/overview.ts";
import type { Policy } from "../../core/policies.ts";
import { clip, lines, oneLine } from "../../core/text.ts";
import { describeTiming } from "../../core/timers.ts";
import { isOpen, OPEN_STATES, type Round, type Work } from "../../core/work.ts";
import { SPECULATIVE, workNamableIn } from "../../store/filters.ts";
import type { Tx } from "../../store/store.ts";
import { openDecisions } from "../../work/decisions/decisions.ts";
import { allRules, describeRule } from "../../work/decisions/standing-rules.ts";
import { CONFLICT } from "../../work/delivery/pull-news.ts";
import { listRepos, reposFor } from "../../work/repos.ts";
import { timersFor } from "../../work/timers.ts";

const OPEN_SHOWN = 100;
const ENDED_SHOWN = 10;

type Row = Pick<
  Work,
  | "id"
  | "number"
  | "title"
  | "state"
  | "waitingOn"
  | "repo"
  | "intent"
  | "go"
  | "delivered"
  | "tainted"
  | "pull"
  | "audience"
  | "host"
  | "round"
  | "troubles"
> & { isGuess: boolean; policy: Policy | null };

// What may hold an outsider's words stands on the board under one of these instead.
const DEEDS: Record<Deed["kind"], string> = {
  comment: "post a drafted comment",
  issue: "file an issue",
  review: "post a review",
  rerun: "rerun CI",
  email: "send a drafted email",
  "save-draft": "save a drafted email",
  "discard-draft": "discard a drafted email",
  "answer-meeting": "reply to a meeting invitation",
  "move-meeting": "move a meeting",
  "create-meeting": "create a meeting",
};
const GUESSES: Record<Policy, string> = {
  "fix-a-bug": "a fix for a reported bug",
  "prepare-for-a-meeting": "preparation for a meeting",
  "draft-an-answer": "a drafted answer",
};

const REOPENED: Record<Round["kind"], string> = {
  repair: "reopened for a repair",
  comment: "reopened by a comment",
};

export async function boardFor(tx: Tx, audience: Audience, places: Address[], timeZone: string): Promise<string> {
  const allRepos = await listRepos(tx);
  const repos = reposFor(allRepos, audience, places);
  const readable = readableBy(audience);
  const newest = tx.db
    .selectFrom("work")
    .select([
      "id",
      "number",
      "title",
      "state",
      "waitingOn",
      "repo",
      "intent",
      "go",
      "delivered",
      "tainted",
      "pull",
      "audience",
      "host",
      "round",
      "troubles",
    ])
    .select([SPECULATIVE.as("isGuess"), sql<Policy | null>`guess ->> 'policy'`.as("policy")])
    .where(workNamableIn(audience, places))
    .orderBy("seq", "desc");
  const open = await newest.where("state", "in", OPEN_STATES).limit(OPEN_SHOWN).execute();
  const requested = open.filter(({ isGuess }) => !isGuess);
  const guessed = open.filter(({ isGuess, intent }) => isGuess && intent === "execute");
  const over = newest.where("state", "not in", OPEN_STATES).where(({ not }) => not(SPECULATIVE));
  const inReview = await over
    .where(sql<boolean>`pull ->> 'state' = 'open'`)
    .where("intent", "=", "execute")
    .limit(OPEN_SHOWN)
    .execute();
  const ended = (await over.limit(ENDED_SHOWN).execute()).filter(({ id }) => !inReview.some((work) => work.id === id));
  const untainted = new Set(open.flatMap((work) => (work.tainted ? [] : work.id)));
  const decisions = (await openDecisions(tx))
    .filter(
      (decision) => readable.includes(decision.audience) && (decision.subject.kind !== "delivery" || decision.askedAt),
    )
    .slice(-OPEN_SHOWN)
    .map(
      (decision) =>
        `- ${decision.number}${decision.work ? ` on ${decision.work}` : ""}: ${gistOf(decision, untainted)}`,
    );

  const rules = audience === "public" ? [] : (await allRules(tx)).slice(-OPEN_SHOWN);
  const timers = (await timersFor(tx, audience)).slice(0, OPEN_SHOWN);
  const now = new Date().toLocaleString("en-GB", { dateStyle: "full", timeStyle: "short", timeZone });
  const list = (heading: string, items: string[]): string | false => items.length > 0 && lines(heading, ...items);
  const lineOf = (work: Row): string =>
    audience === "public" && work.audience !== "public"
      ? `- ${nameOnBoard(work)} (the team's: you may steer or stop it, but tell nothing about it)`
      : describeOnBoard(work, repos.length > 1);
  return lines(
    `## Board (${now}, ${timeZone})`,
    repos.length > 0
      ? `Repositories: ${repos.map(({ name, forge }) => (forge ? `${name} (${forge.room})` : name)).join(", ")}`
      : "Repositories: none yet",
    list("Open work:", requested.reverse().map(lineOf)) || "Open work: none",
    list(
      "Begun unasked (if somebody asks for the same, `steer_work` it with their brief):",
      guessed.reverse().map(lineOf),
    ),
    list("In review (any conflict or failed check is named; approvals are not known):", inReview.reverse().map(lineOf)),
    list("Ended lately:", ended.reverse().map(lineOf)),
    list(
      "Timers:",
      timers.map((timer) => `- ${timer.id} ${describeTiming(timer)}: ${clip(oneLine(timer.text), 150)}`),
    ),
    list(
      "Standing rules:",
      rules.map((rule) => `- ${describeRule(rule, allRepos)}`),
    ),
    list("Decisions that wait for the person:", decisions),
  );
}

function gistOf({ id, work, text, subject }: Decision, untainted: Set<string>): string {
  if (subject.kind === "delivery") return "a go to deliver it";
  if (subject.kind === "deed") return `${id} (${DEEDS[subject.deed.kind]})`;
  return work && !untainted.has(work) ? `${id} (${subject.kind})` : clip(oneLine(text), 200);
}

export function describeOnBoard(work: Row, namesRepo: boolean): string {
  const troubles = work.troubles.filter(({ commit }) => work.pull?.state === "open" && commit === work.pull.head);
  const facts = [
    describeState(work),
    work.waitingOn === "host" && `${work.host} is away`,
    isOpen(work) && work.round && REOPENED[work.round.kind],
    work.tainted && (work.policy ? GUESSES[work.policy] : "has read an outsider's text"),
    work.intent === "think" && "think",
    namesRepo && work.repo?.name,
    isOpen(work) && work.go && (work.waitingOn === "go" ? "this commit needs one of its own" : "has its go"),
    work.pull
      ? `pull request ${work.pull.number} ${work.pull.state}`
      : work.delivered && !work.tainted && `branch ${work.delivered.branch}`,
    troubles.some(({ name }) => name === CONFLICT) && "conflicts",
    troubles.some(({ name }) => name !== CONFLICT) && "fails CI",
  ];
  return `- ${nameOnBoard(work)} (${facts.filter(Boolean).join(", ")})`;
}

function nameOnBoard({ id, number, title, tainted }: Row): string {
  return `${id} #${number}${tainted ? "" : ` ${title}`}`;
}
