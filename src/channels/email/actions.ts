// Email in a person's name: a draft in their own folder, until their go sends it.

import type { EmailAction } from "../../core/actions.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import { listed } from "../../core/text.ts";
import type { HeldAccount } from "../accounts/holdings.ts";
import { senderFor } from "../accounts/holdings.ts";
import type { ComposedEmail } from "./mailbox/compose.ts";
import { composeEmail } from "./mailbox/compose.ts";
import { hasDraft, keepAsSent, removeDraft, saveDraft } from "./mailbox/folders.ts";
import { sendEmail } from "./mailbox/send.ts";

/** Runs a send that must not be repeated if its outcome is unknown. */
export type Once = (send: () => Promise<void>) => Promise<void>;

export async function performEmailAction(
  { kind, letter }: EmailAction,
  person: string,
  accounts: HeldAccount[],
  once: Once,
): Promise<string> {
  const account = requireSender(accounts, person);
  const isOwn = account.person !== null;
  const hasDrafts = isOwn && account.imap !== undefined;
  const email = await composeEmail({ ...letter, from: account.address, isAutomatic: !isOwn });
  if (kind !== "email") {
    if (hasDrafts) await (kind === "save-draft" ? saveDraft(account, email) : removeDraft(account, email));
    return "";
  }
  if (hasDrafts && !(await hasDraft(account, email)))
    throw new Refusal(
      "conflict",
      "Its draft has been edited or deleted, so nothing was sent. Send it from your mail program, or ask for a new draft.",
    );
  await once(() => sendEmail(account, email));
  if (hasDrafts) await fileAsSent(account, email);
  return `Sent to ${listed(letter.to)}.`;
}

export function requireSender(accounts: HeldAccount[], person: string): HeldAccount {
  const account = senderFor(accounts, person);
  if (!account)
    throw new Refusal("not_found", "No account of yours can send email. Give one an `smtp` server in config.yaml.");
  return account;
}

/** It has gone out, whatever becomes of this. */
async function fileAsSent(account: HeldAccount, email: ComposedEmail): Promise<void> {
  try {
    await removeDraft(account, email);
    await keepAsSent(account, email);
  } catch (error) {
    log.warn(`An email of ${account.name} was sent, but could not be moved from its drafts. ${messageOf(error)}`);
  }
}
