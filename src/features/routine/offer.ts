// Drover offers the rule once, to an owner who knows the repository and whose own merges show that it would do no harm.

import { sql } from "kysely";
import { OWNER } from "../../core/authority.ts";
import type { RepoRef } from "../../core/repos.ts";
import type { Work } from "../../core/work.ts";
import { askPerson } from "../../decisions/decisions.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { Tx } from "../../store/store.ts";
import { gather } from "../../work/hooks.ts";
import { earningRun, type Merged } from "./policy.ts";
import { proposalFor } from "./rule.ts";

const RECORD_LENGTH = 20;

export async function offerRuleIfEarned(tx: Tx, work: Work): Promise<void> {
  const { repo, change } = work;
  const by = change.landed?.routine?.by;
  if (!repo || !by || !("person" in by) || by.person !== OWNER.id) return;
  if ((await gather(tx, (hooks) => hooks.gapsInKnowledge?.(tx, work, OWNER.id))).length > 0) return;
  const proposal = proposalFor(repo);
  const asked = tx.db
    .selectFrom("decisions")
    .select("id")
    .where("state", "<>", "withdrawn")
    .where(sql<boolean>`subject = ${proposal.subject}::text::jsonb`);
  if (await asked.executeTakeFirst()) return;
  const record = await ownersRecordIn(tx, repo);
  const run = earningRun(record);
  if (!run) return;
  const to = await findPerson(tx, OWNER);
  const numbers = `You have merged your last ${run} routine changes in ${repo.name} unaltered, and 0 of your last ${record.length} have been reverted.`;
  await askPerson(tx, to, {
    ...proposal,
    audience: to.audience,
    isOptional: true,
    text: `${numbers} ${proposal.text}`,
  });
}

async function ownersRecordIn({ db }: Tx, { path }: RepoRef): Promise<Merged[]> {
  const rows = await db
    .selectFrom("changes")
    .innerJoin("work", "work.id", "changes.work")
    .select("landed")
    .select(
      sql<boolean>`exists (select from mail where agent = work.worker and mail.kind = 'correction')`.as("isAltered"),
    )
    .where("landed", "is not", null)
    .where(sql`landed -> 'routine' -> 'by' ->> 'person'`, "=", OWNER.id)
    .where(sql`repo ->> 'path'`, "=", path)
    .orderBy(sql`(landed ->> 'at')::bigint`, "desc")
    .limit(RECORD_LENGTH)
    .execute();
  return rows.map(({ landed, isAltered }) => ({ isAltered, isReverted: landed?.routine?.isReverted ?? false }));
}
