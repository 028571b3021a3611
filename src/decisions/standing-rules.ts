// A standing rule is a decision answered once for all cases like it. Each comes from a person, never from a model.

import { basename } from "node:path";
import { Refusal } from "../core/errors.ts";
import type { RuleId } from "../core/ids.ts";
import { newId } from "../core/ids.ts";
import type { Decision, StandingRule } from "../core/messages.ts";
import type { RepoRef } from "../core/repos.ts";
import { slot } from "../core/slots.ts";
import type { Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";

export const WHERE_RULES_ARE = "The console's page Team lists and removes rules.";

interface RuleRules<Details> {
  name: string;
  /** A rule that holds `words` is removed when any of them are forgotten. */
  holds: "no-words" | "words";
  /** `repo` is the name of its repository. */
  describe(details: Details, repo: string): string;
}

export interface RuleKind<Details = object> extends RuleRules<Details> {
  add(tx: Tx, from: Decision, repo: string | null, details: Details): Promise<void>;
  update(tx: Tx, rule: StandingRule<Details>, changes: Partial<Details>): Promise<void>;
  /** Those of this kind that hold for such work. None holds for tainted work. */
  covering(work: Pick<Work, "repo" | "tainted">, rules: StandingRule[]): StandingRule<Details>[];
}

export const ruleKinds = slot<RuleKind>();

export function ruleKind<Details extends object>(rules: RuleRules<Details>): RuleKind<Details> {
  const { name: kind } = rules;
  return {
    ...rules,
    async add({ db }, { id: decision }, repo, details) {
      await db
        .insertInto("rules")
        .values({ id: newId("rul"), kind, repo, details, decision })
        .execute();
    },
    async update(tx, { id, details }, changes) {
      await tx.db
        .updateTable("rules")
        .set({ details: { ...details, ...changes } })
        .where("id", "=", id)
        .execute();
      signalRules(tx);
    },
    covering: ({ repo, tainted }, all) =>
      all.filter(
        (rule): rule is StandingRule<Details> =>
          !tainted && rule.kind === kind && (rule.repo === null || rule.repo === repo?.path),
      ),
  };
}

export function allRules({ db }: Tx): Promise<StandingRule[]> {
  return db.selectFrom("rules").select(["id", "kind", "repo", "details", "decision"]).orderBy("seq").execute();
}

export async function removeRule(tx: Tx, id: RuleId): Promise<void> {
  const removed = await tx.db.deleteFrom("rules").where("id", "=", id).returning("id").executeTakeFirst();
  if (!removed) throw new Refusal("not_found", `There is no rule ${id}. \`drover rules\` lists them.`);
  signalRules(tx);
}

/** Hosts, the console and the merge queues all go by them. */
function signalRules(tx: Tx): void {
  for (const signal of ["jobs", "decisions", "landing"] as const) tx.signal(signal);
}

/** One that has been removed is known only by its folder. */
export function nameOfRepo(repos: RepoRef[], path: string): string {
  return repos.find((repo) => repo.path === path)?.name ?? basename(path);
}

export function describeRule(tx: Tx, { kind, repo, details }: StandingRule, repos: RepoRef[]): string {
  const known = ruleKinds.in(tx).find(({ name }) => name === kind);
  return (
    known?.describe(details as object, nameOfRepo(repos, repo ?? "")) ??
    `A rule of the kind ${kind}, which has no effect`
  );
}
