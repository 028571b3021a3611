// Getting into a mailbox, and saying why that failed.
import type { ImapFlow, ImapFlowError, SearchObject } from "imapflow";
import { messageOf, Refusal } from "../../../core/errors.ts";
import { redact } from "../../../core/secrets.ts";
import type { Account } from "../../accounts/account.ts";
import { serverOf } from "./server.ts";

const CONNECT_MS = 30_000;
// A search of a large mailbox without an index is silent for long.
const SILENCE_MS = 120_000;
const IDLE_AFTER_MS = 50;
const PASSING_CODES = new Set(["UNAVAILABLE", "LIMIT", "INUSE", "SERVERBUG"]);

/** One connection, for as long as `use` runs or until `signal` aborts. */
export async function withImap<Result>(
  account: Account,
  use: (client: ImapFlow) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const { mustStartTls, ...server } = serverOf(account, "imap");
  const { user } = account.login;
  const secret = await account.login.secret();
  const { ImapFlow } = await import("imapflow");
  signal?.throwIfAborted();
  const client = new ImapFlow({
    ...server,
    doSTARTTLS: mustStartTls || undefined,
    auth: "password" in secret ? { user, pass: secret.password } : { user, accessToken: secret.accessToken },
    clientInfo: { name: "Drover" },
    logger: false,
    connectionTimeout: CONNECT_MS,
    socketTimeout: SILENCE_MS,
    autoIdleDelay: IDLE_AFTER_MS,
  });
  // The connection closes after an error, which fails whatever waits on it.
  client.on("error", () => {});
  const close = () => client.close();
  signal?.addEventListener("abort", close);
  try {
    await client.connect().catch((error: ImapFlowError) => {
      throw refusalOf(account, server.host, error);
    });
    return await use(client);
  } catch (error) {
    // The library says only "Command failed", and keeps the server's words apart.
    if (error instanceof Error && "responseText" in error)
      throw new Refusal("unavailable", `${server.host} refused a request (${error.responseText}).`);
    throw error;
  } finally {
    signal?.removeEventListener("abort", close);
    close();
  }
}

function refusalOf({ name, login }: Account, host: string, error: ImapFlowError): Refusal {
  const why = redact(error.responseText ?? messageOf(error));
  if (error.authenticationFailed && !PASSING_CODES.has(error.serverResponseCode ?? ""))
    return new Refusal("unauthorized", `${host} turned down the login of ${login.user} (${why}). ${login.remedy}`);
  const remedy = error.tlsFailed ? `Drover logs in only over TLS. Check accounts.${name}.imap.` : "";
  return new Refusal("unavailable", `Cannot get into the mailbox at ${host} (${why}). ${remedy}`.trim());
}

/** In the open folder, in rising order. A search that fails is never taken for one that found nothing. */
export async function findUids(client: ImapFlow, query: SearchObject): Promise<number[]> {
  const uids = await client.search(query, { uid: true });
  if (!uids) throw new Refusal("unavailable", `${client.host} could not search the mailbox.`);
  return uids;
}

export type FolderUse = "\\Drafts" | "\\Sent" | "\\Archive" | "\\All";

/** By the server's own marks, or else by their usual names in many languages. */
export async function foldersByUse(client: ImapFlow): Promise<Partial<Record<FolderUse, string>>> {
  const folders = await client.list();
  return Object.fromEntries(folders.flatMap(({ specialUse, path }) => (specialUse ? [[specialUse, path]] : [])));
}

/** On a closed connection the library answers with nothing, which must not pass for an email that has gone. */
export function requireConnection(client: ImapFlow): void {
  if (!client.usable) throw new Error(`The connection to ${client.host} was lost.`);
}
