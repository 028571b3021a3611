// "Merge routine changes": the standing rule, and the decision that makes or resumes one.

import { OWNER } from "../../core/authority.ts";
import type { WorkId } from "../../core/ids.ts";
import type { StandingRule } from "../../core/messages.ts";
import type { RepoRef } from "../../core/repos.ts";
import { GO_OR_NO, type NewDecision } from "../../decisions/decisions.ts";
import { decisionKind } from "../../decisions/kinds.ts";
import { allRules, nameOfRepo, ruleKind, WHERE_RULES_ARE } from "../../decisions/standing-rules.ts";
import type { Tx } from "../../store/store.ts";
import { listRepos } from "../../work/repos.ts";

export interface RuleDetails {
  /** It covers work with a higher number. Earlier work was told that nothing leaves without a go. */
  after: number;
  /** Somebody has said `hold` to these. */
  held: WorkId[];
  /** The number of the work whose revert has suspended it. */
  suspendedBy: number | null;
}

export const routineRule = ruleKind<RuleDetails>({
  name: "merge-routine",
  holds: "no-words",
  describe: ({ suspendedBy }, repo) =>
    `Merge routine changes in ${repo}${suspendedBy ? ` (suspended by the revert of #${suspendedBy})` : ""}`,
});

export const proposedRoutineRule = decisionKind<{ repo: string }>({
  name: "merge-rule",
  mayAnswer: "person",
  withdrawnWhen: [],
  holds: "no-words",
  async onAnswer(tx, decision, choice) {
    const { repo } = decision.subject;
    const earlier = await ruleOf(tx, repo);
    if (choice !== "go") return earlier ? "The rule stays as it was." : "No rule was made.";
    const details = { after: await lastWorkNumber(tx), held: [], suspendedBy: null };
    await (earlier ? routineRule.update(tx, earlier, details) : routineRule.add(tx, decision, repo, details));
    const name = nameOfRepo(await listRepos(tx), repo);
    return `Routine changes that are asked for in ${name} from now on are merged without asking. ${WHERE_RULES_ARE}`;
  },
});

/** A repository has one at most, which may be suspended. */
export async function ruleOf(tx: Tx, path: string | undefined): Promise<StandingRule<RuleDetails> | undefined> {
  return (await allRules(tx)).find(
    (rule): rule is StandingRule<RuleDetails> => rule.kind === routineRule.name && rule.repo === path,
  );
}

export function wordsFor({ name }: RepoRef): string {
  return `merge routine changes in ${name}`;
}

export function proposalFor({ name, path }: RepoRef): Omit<NewDecision, "audience"> {
  return {
    subject: proposedRoutineRule.subject({ repo: path }),
    person: OWNER.id,
    work: null,
    options: GO_OR_NO,
    text:
      `Merge routine changes in ${name}? A change that anybody on the team asks for themselves is then merged on your authority, with no go, ` +
      "if it is small, passes the repository's check, is proven or only prose, and leaves its Reviewer no doubts. " +
      "One digest a day tells you what was merged, and a revert suspends the rule.",
  };
}

async function lastWorkNumber({ db }: Tx): Promise<number> {
  const last = await db.selectFrom("work").select("number").orderBy("seq", "desc").limit(1).executeTakeFirst();
  return last?.number ?? 0;
}
