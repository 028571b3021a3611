// From notices to the message that a channel is given. Density follows the channel. Pure.

import { hash } from "node:crypto";
import type { Outgoing } from "../core/channel.ts";
import { isForge } from "../core/forge.ts";
import type { DecisionId } from "../core/ids.ts";
import { isId } from "../core/ids.ts";
import type { Notice } from "../core/messages.ts";
import { isFormal } from "../core/messages.ts";
import { clip, count, lines, listed, oneLine, paragraphs } from "../core/text.ts";
import type { Next, Unsent } from "./due.ts";
import { foldMark, linked, pageOf } from "./links.ts";

const DIGEST_LINES = 15;
const RULE = "\n\n---\n\n";

type Matter = Pick<Outgoing, "text" | "file">;

export function compose({ notices, isDigest }: Next, consoleUrl: string | undefined): Outgoing {
  const [{ id: key, address, audience, answers }] = notices as [Unsent];
  // The public could not open the console, and need not learn where it is.
  const publicUrl = audience === "public" ? undefined : consoleUrl;
  const parts = notices.map((notice) => (isFormal(address) ? inFull(notice, publicUrl) : inShort(notice, publicUrl)));
  return {
    key,
    address,
    ...(isDigest ? digestOf(notices, publicUrl) : merge(parts)),
    replyTo: (notices.every((notice) => notice.answers?.post === answers?.post) && answers?.post) || undefined,
    subject: answers?.subject ?? undefined,
    buttons: buttonsFor(notices),
    resolves: (!isDigest && notices.every(({ resolves }) => resolves)) || undefined,
  };
}

/** The same message, with lines below it. */
export function withPostscript(message: Outgoing, postscript: string): Outgoing {
  const added = isForge(message.address.channel) ? unlinkNumbers(postscript) : postscript;
  return { ...message, text: paragraphs(message.text, added) };
}

/** What a button's value says. */
export function readPress(value: string): { decision: DecisionId; option: number; commitMark?: string } | undefined {
  const [decision = "", option, commitMark] = value.split(":");
  return isId("dec", decision) ? { decision, option: Number(option), commitMark } : undefined;
}

/** Short enough for any platform's buttons. */
export function markOf(commit: string | null): string | undefined {
  return commit ? hash("sha256", commit).slice(0, 10) : undefined;
}

function buttonsFor(notices: Unsent[]): Outgoing["buttons"] {
  const decisions = new Map(
    notices.flatMap(({ asks, commit }) => (asks ? [[asks.id, { ...asks, commit }] as const] : [])),
  );
  const buttons = [...decisions.values()].flatMap(({ id, number, options, isQuestion, commit }) =>
    options.map((option, index) => ({
      label: isQuestion ? option : `${option} ${number}`,
      value: [id, index, markOf(commit) ?? []].flat().join(":"),
    })),
  );
  return buttons.length > 0 ? buttons : undefined;
}

/** With no public address a reader could open no link, so what is cut goes along as a file. */
function inShort(notice: Notice, publicUrl: string | undefined): Matter {
  const { id, text, details, work } = notice;
  if (publicUrl) return { text: paragraphs(linked(notice, publicUrl), work && pageOf(notice, publicUrl)) };
  if (!details) return { text };
  return {
    text: text.replace(foldMark(id), "(The rest is in the attached file.)"),
    file: { name: `${id}.md`, content: details },
  };
}

function inFull(notice: Unsent, publicUrl: string | undefined): Matter {
  const { text, details, work, replyTo, address, asks } = notice;
  const whole = details ?? text;
  const codes = [...new Set([...(asks && !asks.isQuestion ? [asks.code] : []), ...(notice.codes ?? [])])];
  const needsCode = address.channel === "email" && codes.length > 0;
  return {
    text: paragraphs(
      isForge(address.channel) && (work || replyTo) ? unlinkNumbers(whole) : whole,
      needsCode && `A go by email must hold ${listed(codes)}. A reply that quotes this email does.`,
      publicUrl && work && pageOf(notice, publicUrl),
    ),
  };
}

/** A forge would take work item #3 for its own issue 3, and tell everybody who follows that. */
function unlinkNumbers(markdown: string): string {
  return markdown.replace(/(`+).*?\1|(?<![\w&/])#\d+\b/gs, (found) => (found.startsWith("#") ? `\`${found}\`` : found));
}

function merge(parts: Matter[]): Matter {
  const files = parts.flatMap(({ file }) => file ?? []);
  const file =
    files.length > 1 ? { name: "notices.md", content: files.map(({ content }) => content).join(RULE) } : files[0];
  return { text: parts.map(({ text }) => text).join(RULE), file };
}

/** A line each. The whole of them is behind links, or else in a file. */
function digestOf(notices: Notice[], publicUrl: string | undefined): Matter {
  const shown = notices.slice(-DIGEST_LINES);
  const text = lines(
    `${count(notices.length, "notice")} from earlier${shown.length < notices.length ? ". The latest" : ""}:`,
    ...shown.map(
      (notice) => `- ${clip(oneLine(notice.text), 120)} (${publicUrl ? pageOf(notice, publicUrl) : notice.id})`,
    ),
  );
  if (publicUrl) return { text };
  return {
    text,
    file: { name: "notices.md", content: notices.map((notice) => notice.details ?? notice.text).join(RULE) },
  };
}
