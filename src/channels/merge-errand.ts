// Asks a forge to merge a pull request, for a person who may merge there.

import { isQueued } from "../changes/landing/queue.ts";
import { OWNER } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import type { Forge, ForgeRef, MergeOrder, MergeOutcome } from "../core/forge.ts";
import { listed } from "../core/text.ts";
import { listIdentities } from "../intake/people.ts";
import { getWork } from "../store/work.ts";
import type { ErrandContext } from "./errand.ts";

export async function mergeIfAllowed(
  forge: Forge,
  { on, number, order }: { on: ForgeRef; number: number; order: MergeOrder },
  { store, job, surroundings }: ErrandContext,
): Promise<MergeOutcome> {
  const { work, identities } = await store.transact("work", async (tx) => ({
    work: await getWork(tx, job.work),
    identities: await listIdentities(tx, surroundings.config.people),
  }));
  const { merging } = work.change;
  const person = merging?.rule ? OWNER : merging?.to.person;
  if (!person || !isQueued(work) || work.change.delivered?.head !== order.head) return { is: "withdrawn" };

  const logins = identities.flatMap((each) =>
    each.channel === on.channel && each.person === person.id ? each.account : [],
  );
  const answers = await Promise.all(logins.map((login) => forge.mayMerge(on.room, order.branch, login)));
  // The token is the owner's to use, so they are refused only where the forge says no to their own account.
  if (answers.includes(true) || (person.trust === "owner" && !answers.includes(false)))
    return forge.merge(on.room, number, order);
  if (logins.length === 0)
    throw new Refusal(
      "forbidden",
      `Drover knows no account of yours on ${on.channel}, so it cannot tell whether you may merge there. Link one with \`drover link\`, or ask the owner to merge it.`,
    );
  throw new Refusal(
    "forbidden",
    answers.includes(false)
      ? `${listed(logins)} may not merge into ${order.branch} of ${on.room}. Get that right on ${on.channel}, or ask somebody who has it.`
      : `${on.channel} does not tell Drover's account whether you may merge into ${order.branch} of ${on.room}. Merge it there, or ask the owner to say merge.`,
  );
}
