// From an email to an arrival. Pure.

import { hash } from "node:crypto";
import type { Arrival, Aside } from "../../core/channel.ts";
import { clip, lines, paragraphs } from "../../core/text.ts";
import { parseCommand } from "../../intake/commands/parse.ts";
import type { PlainWords } from "../../intake/common/hooks.ts";
import type { Landed } from "../../intake/intake.ts";
import type { Email } from "./reading/read.ts";

const CODE = /\bcode_[a-z2-9]{10}\b/gi;

const GREETING = /^(hi|hello|hey|dear|你好)( drover)?\W*$/i;
const SIGN_OFF =
  /^((many )?thanks|thank you|cheers|((best|kind|warm) )?(regards|wishes)|best|sincerely|谢谢|祝好)\W*$/i;

/** Drover's own address, or the inbox that it watches for a person. */
export interface Mailbox {
  name: string;
  person: string | null;
}

/** Only a verified address is an account's id, so a forged one is no person and no source. */
export function arrivalOf(
  email: Email,
  isVerified: boolean,
  { name, person }: Mailbox,
  receivedAt: Date,
  words: readonly PlainWords[],
): Landed {
  const { from, subject, messageId, references, whole, automatic } = email;
  // By its content, since a server may number its emails anew, and a sender chooses the Message-ID.
  const key = hash("sha256", JSON.stringify([from, isVerified, messageId, email.date, subject, whole]));
  const thread = references[0] ?? messageId ?? undefined;
  const common = {
    key,
    what: { kind: "message" },
    sender: { id: isVerified ? from : `unverified ${from}`, name: from, isBot: automatic !== null },
    subject,
    post: messageId ?? undefined,
    at: receivedAt,
  } as const;
  if (person) {
    const text = paragraphs(
      lines(`From: ${from}${isVerified ? "" : " (not verified)"}`, `Subject: ${subject}`),
      email.text,
    );
    return {
      ...common,
      address: { channel: "inbox", room: name, thread: thread ?? key },
      reach: "room",
      watchedFor: person,
      text,
    };
  }
  // The subject of a reply or a forward is somebody else's.
  const isOwnSubject = references.length === 0 && email.forwarded === null;
  return {
    ...common,
    address: { channel: "email", room: from, thread: thread ?? key },
    reach: "direct",
    isAddressed: true,
    text:
      commandIn(email.text.replace(CODE, ""), email.fromName, words) ??
      paragraphs(isOwnSubject && subject, email.text)
        .replace(CODE, "")
        .trim(),
    codes: `${subject} ${whole}`.match(CODE)?.map((code) => code.toLowerCase()) ?? [],
    replyTo: references.at(-1),
  };
}

/** A plain word stays one between a greeting and a sign-off, but not beside anything else. */
function commandIn(text: string, name: string, words: readonly PlainWords[]): string | undefined {
  const said = text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  const [word = "", next, ...signature] = said.slice(GREETING.test(said[0] ?? "") ? 1 : 0);
  const isSignOff = next === undefined || SIGN_OFF.test(next) || [name, name.split(" ")[0]].includes(next);
  const isSignature = signature.length <= 8 && signature.every((line) => line.length <= 80 && !/^p\.?s\b/i.test(line));
  return isSignOff && isSignature && parseCommand(word, words) ? word : undefined;
}

/** Its files, what it forwards, and the whole of it. A person's inbox keeps the original itself. */
export function matterOf(email: Email, original?: Uint8Array): Pick<Landed, "contents" | "asides"> {
  const { subject, text, whole, forwarded, files, forwardedFiles } = email;
  const asides: Aside[] = [];
  if (forwarded !== null || forwardedFiles.length > 0)
    asides.push({ kind: "forwarded", text: paragraphs(subject, forwarded), files: forwardedFiles });
  if (original || whole.trim() !== text.trim())
    asides.push({
      kind: "original",
      text: whole,
      files: original ? [{ name: "original.eml", content: original }] : [],
    });
  return { contents: files, asides };
}

/** Of an email that is not taken, only so much is kept that `drover why` can say why. */
export function refusalOf(
  email: { id: string; from: string; subject: string },
  { name, person }: Mailbox,
  reason: string,
): Arrival {
  const { id, from, subject } = email;
  return {
    key: hash("sha256", `refused ${id}`),
    what: { kind: "noise", reason },
    address: person ? { channel: "inbox", room: name } : { channel: "email", room: clip(from, 200) },
    reach: person ? "room" : "direct",
    watchedFor: person ?? undefined,
    sender: { id: "unverified", name: from },
    text: clip(subject, 200),
  };
}
