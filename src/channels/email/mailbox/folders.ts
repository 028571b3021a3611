// Drover's own emails in an account's Drafts and Sent folders. Each step can be repeated without harm.

import type { ImapFlow } from "imapflow";
import { Refusal } from "../../../core/errors.ts";
import type { Account } from "../../accounts/account.ts";
import { keepsSentItself } from "../../accounts/providers.ts";
import type { ComposedEmail } from "./compose.ts";
import { unedited } from "./drafts.ts";
import { findUids, foldersByUse, withImap } from "./imap.ts";

export { searchMailbox } from "./search.ts";

// By Message-ID. Two that looked at the same time would both find nothing, and both add it.
const adding = new Map<string, Promise<void>>();

export function saveDraft(account: Account, email: ComposedEmail): Promise<void> {
  return addOnce(account, "Drafts", email, ["\\Draft", "\\Seen"]);
}

/** As it was saved. An edited copy beside it counts against it. */
export function hasDraft(account: Account, email: ComposedEmail): Promise<boolean> {
  return withImap(account, async (client) => {
    const folder = (await foldersByUse(client))["\\Drafts"];
    const copies = folder ? await copiesIn(client, folder, email.messageId) : [];
    return copies.length > 0 && (await unedited(client, copies, email)).length === copies.length;
  });
}

/** One that the person has edited is theirs, and stays. */
export function removeDraft(account: Account, email: ComposedEmail): Promise<void> {
  return withImap(account, async (client) => {
    const folder = (await foldersByUse(client))["\\Drafts"];
    const copies = folder ? await copiesIn(client, folder, email.messageId, { readOnly: false }) : [];
    const uids = await unedited(client, copies, email);
    if (uids.length === 0) return;
    // Without UIDPLUS, an expunge would also take whatever the person has marked as deleted.
    const isDone = client.capabilities.has("UIDPLUS")
      ? await client.messageDelete(uids, { uid: true })
      : await client.messageFlagsAdd(uids, ["\\Deleted"], { uid: true });
    if (!isDone) throw new Refusal("unavailable", `${client.host} did not remove the draft from ${folder}.`);
  });
}

export async function keepAsSent(account: Account, email: ComposedEmail): Promise<void> {
  if (!account.imap || (account.smtp && keepsSentItself(account.smtp))) return;
  await addOnce(account, "Sent", email, ["\\Seen"]);
}

function addOnce(account: Account, use: "Drafts" | "Sent", email: ComposedEmail, flags: string[]): Promise<void> {
  const key = `${account.name} ${use} ${email.messageId}`;
  const added =
    adding.get(key) ??
    withImap(account, async (client) => {
      const folder = (await foldersByUse(client))[`\\${use}`] ?? (await client.mailboxCreate(use)).path;
      if ((await copiesIn(client, folder, email.messageId)).length > 0) return;
      const isDone = await client.append(folder, email.raw, flags);
      if (!isDone) throw new Refusal("unavailable", `${client.host} did not save the email in ${folder}.`);
    }).finally(() => adding.delete(key));
  adding.set(key, added);
  return added;
}

async function copiesIn(client: ImapFlow, folder: string, messageId: string, access = { readOnly: true }) {
  await client.mailboxOpen(folder, access);
  // A search matches any part of a header. The brackets make it match the whole.
  return findUids(client, { header: { "message-id": `<${messageId.replace(/^<|>$/g, "")}>` }, deleted: false });
}
