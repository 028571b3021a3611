// A change to a prompt, the admission table or a policy: proposed, put to the owner, applied, and perhaps reverted.

import { OWNER } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import { clip, fencedDiff, paragraphs } from "../../core/text.ts";
import type { PromptChange } from "../../core/watching.ts";
import { askPerson, GO_OR_NO } from "../../decisions/decisions.ts";
import { decisionKind } from "../../decisions/kinds.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import type { Tx } from "../../store/store.ts";
import { promptChangeInForce } from "../common/editable.ts";

export const proposedPromptChange = decisionKind<{ amendment: PromptChange["id"] }>({
  name: "amendment",
  mayAnswer: "person-or-owner",
  withdrawnWhen: [],
  holds: "no-words",
  onAnswer: (tx, { subject }, choice) => answerPromptChange(tx, subject.amendment, choice === "go"),
});

/** `effect` is what it would have changed lately. */
export async function proposePromptChange(
  tx: Tx,
  fields: Omit<PromptChange, "id" | "state">,
  effect?: string,
): Promise<void> {
  const id = newId("amd");
  await tx.db
    .insertInto("amendments")
    .values({ id, ...fields, state: "proposed" })
    .execute();
  const to = await findPerson(tx, OWNER);
  await askPerson(tx, to, {
    subject: proposedPromptChange.subject({ amendment: id }),
    person: OWNER.id,
    audience: to.audience,
    work: null,
    text: paragraphs(`Change ${fields.name}, as the Watchdog proposes?`, fencedDiff(fields.diff), effect),
    options: GO_OR_NO,
  });
}

async function answerPromptChange(tx: Tx, id: string, isGo: boolean): Promise<string> {
  const change = await getPromptChange(tx, id);
  const isOvertaken = ((await promptChangeInForce(tx, change.name))?.id ?? null) !== change.follows;
  await mark(tx, change, isGo && !isOvertaken ? "applied" : "refused");
  if (!isGo) return "Nothing was changed.";
  if (isOvertaken) return `${change.name} has changed since that was written, so it was not applied. Ask for it again.`;
  return `It applies from now on. To undo it: \`drover watchdog --revert ${id}\`.`;
}

export async function revertPromptChange(tx: Tx, id: string): Promise<string> {
  const change = await getPromptChange(tx, id);
  if (change.state !== "applied") throw new Refusal("conflict", `${id} is not in force: it is ${change.state}.`);
  const latest = await promptChangeInForce(tx, change.name);
  if (latest?.id !== id) throw new Refusal("conflict", `${latest?.id} builds on it. Revert that first.`);
  await mark(tx, change, "reverted");
  return `${change.name} is as it was before.`;
}

async function getPromptChange({ db }: Tx, id: string): Promise<PromptChange> {
  const change = await db
    .selectFrom("amendments")
    .selectAll()
    .where("id", "=", id as PromptChange["id"])
    .executeTakeFirst();
  if (!change) throw new Refusal("not_found", `There is no change ${clip(id, 40)}. \`drover watchdog\` lists them.`);
  return change;
}

async function mark(tx: Tx, { id }: PromptChange, state: PromptChange["state"]): Promise<void> {
  await tx.db.updateTable("amendments").set({ state }).where("id", "=", id).execute();
  tx.signal("watchdog");
}
