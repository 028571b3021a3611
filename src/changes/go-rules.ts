// "Always go": the standing rule, and the decision that makes one.

import { isDeepStrictEqual } from "node:util";
import type { Origin } from "../core/authority.ts";
import type { StandingRule } from "../core/messages.ts";
import type { RepoRef } from "../core/repos.ts";
import { listed } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import {
  closeDecision,
  GO_OR_NO,
  openDecision,
  openOfKind,
  putToPerson,
  workOfDecision,
} from "../decisions/decisions.ts";
import { decisionKind } from "../decisions/kinds.ts";
import { allRules, nameOfRepo, ruleKind, WHERE_RULES_ARE } from "../decisions/standing-rules.ts";
import { postNotice } from "../notices/notices.ts";
import type { Tx } from "../store/store.ts";
import { currentRevision } from "../store/work.ts";
import { notify } from "../work/hooks.ts";
import { listRepos } from "../work/repos.ts";
import { reasonForCare } from "./clearance.ts";
import { delivery, giveGo } from "./go.ts";

/** Narrows the rule to one person's work of one category. */
export interface GoScope {
  person: string;
  kind: string;
}

export const goRule = ruleKind<{ scope?: GoScope | null }>({
  name: "go",
  holds: "no-words",
  describe: ({ scope }, repo) => `Always go in ${repo}${scope ? `, for ${scope.kind} work of ${scope.person}` : ""}`,
});

export const proposedGoRule = decisionKind<{ repos: string[]; scope?: GoScope }>({
  name: "rule",
  mayAnswer: "person-or-owner",
  withdrawnWhen: [],
  holds: "no-words",
  async onAnswer(tx, decision, choice) {
    if (choice !== "go") return "No rule was made.";
    const { repos, scope } = decision.subject;
    for (const repo of repos) await goRule.add(tx, decision, repo, { scope });
    await applyToOpenWork(tx);
    const known = await listRepos(tx);
    return `From now on, ${scope ? "such " : ""}work in ${listed(repos.map((repo) => nameOfRepo(known, repo)))} has your go. ${WHERE_RULES_ARE}`;
  },
});

/** It is for work that a person asked for, not for work that a report led to. */
export function isCoveredByGoRule(
  work: Pick<Work, "repo" | "tainted" | "cause" | "origin" | "category">,
  rules: StandingRule[],
): boolean {
  const isInScope = (scope?: GoScope | null): boolean =>
    !scope || (scope.person === work.origin.person.id && scope.kind === work.category);
  return (
    work.cause === work.origin.event && goRule.covering(work, rules).some(({ details }) => isInScope(details.scope))
  );
}

/** One decision, however many repositories it is for. */
export async function proposeGoRule(tx: Tx, origin: Origin, wanted: RepoRef[]): Promise<void> {
  const rules = await allRules(tx);
  const lacking = wanted.filter((repo) =>
    goRule.covering({ repo, tainted: false }, rules).every(({ details }) => details.scope),
  );
  if (lacking.length === 0)
    return postNotice(tx, { kind: "answer", to: origin, lead: `That rule already stands for ${namesOf(wanted)}.` });
  const repos = [...new Set(lacking.map(({ path }) => path))].sort();
  const form = listed([...new Set(lacking.map(({ forge }) => (forge ? "a pull request" : "a branch")))], "disjunction");
  const text =
    `Always go in ${namesOf(lacking)}? Work that anybody on the team asks for there, open work included, is then delivered as ${form} ` +
    "once its checks pass. Changes to CI or git hooks still ask.";
  const proposed = (await openOfKind(tx, proposedGoRule)).find(
    ({ subject }) => isDeepStrictEqual(subject.repos, repos) && !subject.scope,
  );
  const fields = { text, options: GO_OR_NO, person: origin.person.id, audience: origin.audience, work: null };
  const decision = proposed ?? (await openDecision(tx, { ...fields, subject: proposedGoRule.subject({ repos }) }));
  await putToPerson(tx, decision, origin, { lead: text });
}

async function applyToOpenWork(tx: Tx): Promise<void> {
  const rules = await allRules(tx);
  for (const open of await openOfKind(tx, delivery)) {
    const work = await workOfDecision(tx, open);
    if (open.subject.commit || !isCoveredByGoRule(work, rules)) continue;
    const revision = await currentRevision(tx, work);
    if (revision && reasonForCare(revision, work.tainted)) continue;
    await closeDecision(tx, open, "go");
    await notify(tx, (hooks) => hooks.onGo?.(tx, work, { how: "rule" }));
    await giveGo(tx, work, { scope: "task" });
  }
}

function namesOf(repos: RepoRef[]): string {
  return listed([...new Set(repos.map(({ name }) => name))]);
}
