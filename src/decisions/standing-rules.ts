// Standing rules. Each comes from a decision that a person answered, never from a model.

import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Origin } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { newId, type RuleId } from "../core/ids.ts";
import type { StandingRule } from "../core/messages.ts";
import { kindOf } from "../core/pipelines.ts";
import type { RepoRef } from "../core/repos.ts";
import { listed } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { postNotice } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { GO_OR_NO, openDecision, openDecisions, putToPerson } from "./decisions.ts";

export const WHERE_RULES_ARE = "The console's page Team lists and removes rules.";

export function allRules({ db }: Tx): Promise<StandingRule[]> {
  return db
    .selectFrom("rules")
    .select(["id", "repo", "host", "room", "scope", "tool", "decision"])
    .orderBy("seq")
    .execute();
}

export async function addRule(tx: Tx, rule: Omit<StandingRule, "id">): Promise<void> {
  await tx.db
    .insertInto("rules")
    .values({ id: newId("rul"), ...rule })
    .execute();
}

export async function removeRule(tx: Tx, id: RuleId): Promise<void> {
  const removed = await tx.db.deleteFrom("rules").where("id", "=", id).returning("id").executeTakeFirst();
  if (!removed) throw new Refusal("not_found", `There is no rule ${id}. \`drover rules\` lists them.`);
  tx.signal("jobs");
  tx.signal("decisions");
}

/** No rule covers tainted work. */
export function rulesFor(work: Pick<Work, "repo" | "tainted">, rules: StandingRule[]): StandingRule[] {
  return work.tainted ? [] : rules.filter((rule) => rule.repo === work.repo?.path);
}

/** "Always go" is for work that a person asked for, not for work that a report led to. */
export function isCoveredByGoRule(
  work: Pick<Work, "repo" | "tainted" | "cause" | "origin" | "pipeline">,
  rules: StandingRule[],
): boolean {
  const covers = ({ scope }: StandingRule): boolean =>
    !scope || (scope.person === work.origin.person.id && scope.kind === kindOf(work));
  return work.cause === work.origin.event && rulesFor(work, rules).filter(isGoRule).some(covers);
}

/** One decision, however many repositories it is for. */
export async function proposeGoRule(tx: Tx, origin: Origin, wanted: RepoRef[]): Promise<void> {
  const standing = (await allRules(tx)).filter((rule) => isGoRule(rule) && !rule.scope).map(({ repo }) => repo);
  const lacking = wanted.filter(({ path }) => !standing.includes(path));
  if (lacking.length === 0)
    return postNotice(tx, { kind: "answer", to: origin, lead: `That rule already stands for ${namesOf(wanted)}.` });
  const repos = [...new Set(lacking.map(({ path }) => path))].sort();
  const form = listed([...new Set(lacking.map(({ forge }) => (forge ? "a pull request" : "a branch")))], "disjunction");
  const text =
    `Always go in ${namesOf(lacking)}? Work that anybody on the team asks for there, open work included, is then delivered as ${form} ` +
    "once its checks pass. Changes to CI or git hooks still ask.";
  const proposed = (await openDecisions(tx)).find(
    ({ subject }) => subject.kind === "rule" && isDeepStrictEqual(subject.repos, repos) && !subject.scope,
  );
  const fields = { text, options: GO_OR_NO, person: origin.person.id, audience: origin.audience, work: null };
  const decision = proposed ?? (await openDecision(tx, { ...fields, subject: { kind: "rule", repos } }));
  await putToPerson(tx, decision, origin, { lead: text });
}

/** One that has been removed is known only by its folder. */
export function nameOfRepo(repos: RepoRef[], path: string): string {
  return repos.find((repo) => repo.path === path)?.name ?? basename(path);
}

export function describeRule({ repo: path, host, room, scope, tool }: StandingRule, repos: RepoRef[]): string {
  const repo = nameOfRepo(repos, path);
  if (tool) return `Workers may call ${tool}`;
  if (scope) return `Always go in ${repo}, for ${scope.kind} work of ${scope.person}`;
  if (room) return `Always deliver proven fixes in ${repo} for what is reported in ${room}`;
  return host ? `Workers on ${repo} may reach ${host}` : `Always go in ${repo}`;
}

function namesOf(repos: RepoRef[]): string {
  return listed([...new Set(repos.map(({ name }) => name))]);
}

function isGoRule({ host, room }: StandingRule): boolean {
  return !host && !room;
}
