// Each part of a message bears its key as metadata, so an attempt can find what an earlier one has posted.

import type { KnownBlock } from "@slack/web-api";
import type { Outgoing } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";
import { clip } from "../../core/text.ts";
import { onlyPart } from "../common/edits.ts";
import { withMention } from "../common/mention.ts";
import { sendParts } from "../common/parts.ts";
import { splitMarkdown } from "../common/split.ts";
import { roomMessages, threadMessages } from "./history.ts";
import { toMrkdwn } from "./mrkdwn.ts";
import type { Workspace } from "./workspace.ts";

const LONGEST_SECTION = 3000;
const LONGEST_LABEL = 75;
const MOST_BUTTONS = 25;

interface Progress {
  posts: string[];
  hasFile: boolean;
}

const NOTHING: Progress = { posts: [], hasFile: false };

export async function send(workspace: Workspace, message: Outgoing): Promise<string[]> {
  const { file } = message;
  const parts = partsOf(message);
  // A message of several parts takes up where it broke off. If that cannot be found out, a repeat beats a loss.
  const done = parts.length > 1 || file ? await progressOf(workspace, message).catch(() => NOTHING) : NOTHING;
  const steps = parts
    .map((text, index) => () => post(workspace, message, text, index, index === parts.length - 1))
    .slice(done.posts.length);
  if (file && !done.hasFile) steps.push(() => upload(workspace, message, file));
  const ids = await sendParts(steps, (step) => step());
  // The last id may be the file's. Slack does not say which message a file becomes.
  return [...done.posts, ...ids].slice(0, parts.length);
}

/** A message that broke off has not arrived, and sending it again posts only the rest. */
export async function findSent(workspace: Workspace, message: Outgoing): Promise<string[]> {
  const { posts, hasFile } = await progressOf(workspace, message);
  return posts.length >= partsOf(message).length && (hasFile || !message.file) ? posts : [];
}

/** The post keeps its metadata, and so is still found by the key that it was sent with. */
export async function edit(workspace: Workspace, ts: string, message: Outgoing): Promise<void> {
  const text = onlyPart(partsOf(message));
  const blocks = [sectionOf(text), ...buttonBlocks(message)];
  await workspace.call((client) => client.chat.update({ channel: roomOf(message), ts, text, blocks, parse: "none" }));
}

function partsOf({ text, mention }: Outgoing): string[] {
  const tag = mention && /^[UW]\w+$/.test(mention) ? `<@${mention}>` : undefined;
  const limit = LONGEST_SECTION - withMention(tag, "").length;
  const [first = "…", ...rest] = splitMarkdown(text, limit, (part) => toMrkdwn(part).length).map(toMrkdwn);
  return [withMention(tag, first), ...rest];
}

function roomOf({ address }: Outgoing): string {
  if (!address.room) throw new Refusal("invalid", "A message to Slack needs a channel to go to.");
  return address.room;
}

async function progressOf(workspace: Workspace, message: Outgoing): Promise<Progress> {
  const { thread } = message.address;
  const self = await workspace.self();
  const recent = thread
    ? await threadMessages(workspace.call, roomOf(message), thread)
    : await roomMessages(workspace.call, roomOf(message), () => true);
  const own = recent.filter(({ user }) => user === self.user_id);
  const keyed = own.filter(({ metadata }) => metadata?.event_payload?.key === message.key);
  const byPart = new Map(keyed.map(({ ts, metadata }) => [metadata?.event_payload?.part, ts]));
  const posts = [...byPart.values()];
  const later = own.filter(({ ts }) => Number(ts) > Number(posts.at(-1)));
  return { posts, hasFile: later.some(({ files }) => files?.some(({ name }) => name === message.file?.name)) };
}

async function post(
  workspace: Workspace,
  message: Outgoing,
  text: string,
  part: number,
  isLast: boolean,
): Promise<string> {
  const { ts } = await workspace.call((client) =>
    client.chat.postMessage({
      channel: roomOf(message),
      thread_ts: message.address.thread,
      text,
      blocks: [sectionOf(text), ...(isLast ? buttonBlocks(message) : [])],
      parse: "none",
      unfurl_links: false,
      unfurl_media: false,
      metadata: { event_type: "drover_message", event_payload: { key: message.key, part } },
    }),
  );
  if (!ts) throw new Error("Slack took the message, but gave no id for it.");
  return ts;
}

/** Without `verbatim`, Slack would make a ping of a plain "@here". */
function sectionOf(text: string): KnownBlock {
  return { type: "section", text: { type: "mrkdwn", text, verbatim: true }, expand: true };
}

function buttonBlocks({ buttons = [] }: Outgoing): KnownBlock[] {
  const elements = buttons.slice(0, MOST_BUTTONS).map(({ label, value }, index) => ({
    type: "button" as const,
    action_id: `drover-${index}`,
    text: { type: "plain_text" as const, text: clip(label, LONGEST_LABEL - 1) },
    value,
  }));
  return elements.length > 0 ? [{ type: "actions", elements }] : [];
}

async function upload(workspace: Workspace, message: Outgoing, file: NonNullable<Outgoing["file"]>): Promise<string> {
  const { thread } = message.address;
  const upload = { channel_id: roomOf(message), filename: file.name, file: Buffer.from(file.content) };
  await workspace.call((client) => client.filesUploadV2(thread ? { ...upload, thread_ts: thread } : upload));
  return file.name;
}
