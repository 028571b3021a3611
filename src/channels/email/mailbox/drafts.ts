// A draft is Drover's only while it says what Drover wrote. A mail program may keep its Message-ID through any edit.
import { hash } from "node:crypto";
import type { ImapFlow } from "imapflow";
import { htmlToText } from "../reading/html.ts";
import type { ComposedEmail } from "./compose.ts";
import { download, listEmails } from "./fetch.ts";

// Room for a server's own headers, and for a copy of the text in HTML.
const SPARE_BYTES = 1024 * 1024;

/** Those of these copies, in the open folder, that say what `email` says. */
export async function unedited(client: ImapFlow, uids: number[], email: ComposedEmail): Promise<number[]> {
  const written = await substanceOf(email.raw);
  const same: number[] = [];
  for (const copy of await listEmails(client, uids)) {
    const raw = await download(client, copy, 2 * email.raw.length + SPARE_BYTES);
    if (typeof raw !== "string" && (await substanceOf(raw).catch(() => undefined)) === written) same.push(copy.uid);
  }
  return same;
}

/** Not its bytes: a server may encode it anew or keep it only as HTML, and a mail program may wrap its lines on opening it. */
async function substanceOf(raw: Uint8Array): Promise<string> {
  const { default: PostalMime } = await import("postal-mime");
  const { from, to, cc, bcc, replyTo, subject, text, html, attachments } = await PostalMime.parse(raw);
  const people = [from && [from], to, cc, bcc, replyTo].map((list = []) =>
    list
      .flatMap((one) => one.group ?? [one])
      .map(({ address }) => address?.toLowerCase())
      .sort(),
  );
  const words = [subject, text ?? htmlToText(html ?? "")].map((part = "") => part.replace(/\s+/g, " ").trim());
  const files = attachments.map(({ filename, content }) => [
    filename,
    hash("sha256", Buffer.from(content as ArrayBuffer)),
  ]);
  return JSON.stringify([people, words, files]);
}
