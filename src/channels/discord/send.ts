import { z } from "zod";
import type { Address } from "../../core/authority.ts";
import type { Outgoing } from "../../core/channel.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { clip } from "../../core/text.ts";
import { asUnchangeable, onlyPart } from "../common/edits.ts";
import { withMention } from "../common/mention.ts";
import { sendParts } from "../common/parts.ts";
import { splitMarkdown } from "../common/split.ts";
import type { Discord } from "./directory.ts";
import { toDiscord } from "./format.ts";
import { conversationId, latestMessages } from "./history.ts";
import { MARK_LENGTH, markOf, nonceOf } from "./mark.ts";
import { Id } from "./shapes.ts";

const LONGEST_MESSAGE = 2000;
const LONGEST_LABEL = 80;
const BUTTONS_IN_A_ROW = 5;
const SUPPRESS_EMBEDS = 1 << 2;
const MESSAGES_SEARCHED = 300;

const Created = z.object({ id: Id });

export async function send(discord: Discord, message: Outgoing): Promise<string[]> {
  const id = conversationId(message.address);
  const parts = partsOf(message);
  // An earlier attempt may have stopped halfway.
  const sent = parts.length > 1 ? await sentParts(discord, message, parts).catch(refuse) : [];

  return sendParts(parts, async (text, index) => {
    const earlier = sent[index];
    if (earlier) return earlier;
    const { key, replyTo, buttons = [], file } = message;
    const isLast = index === parts.length - 1;
    const body = {
      // The space keeps the mark out of a link that ends the text.
      content: `${text} ${markOf(key, index)}`,
      nonce: nonceOf(key, index),
      enforce_nonce: true,
      allowed_mentions: allowing(index === 0 ? message.mention : undefined),
      flags: SUPPRESS_EMBEDS,
      message_reference: index === 0 && replyTo ? { message_id: replyTo, fail_if_not_exists: false } : undefined,
      components: isLast ? buttonRows(buttons) : [],
    };
    const files = isLast && file ? [{ name: file.name, data: file.content }] : [];
    return Created.parse(await discord.api.post(`/channels/${id}/messages`, { body, files })).id;
  });
}

/** Half a message counts as none, since sending it again adds only what is missing. */
export async function findSent(discord: Discord, message: Outgoing): Promise<string[]> {
  const sent = await sentParts(discord, message, partsOf(message));
  return sent.every((id) => id !== undefined) ? sent : [];
}

/** Discord looks for mentions and links again, and forgets that the post allowed none. */
export async function edit({ api }: Discord, post: string, message: Outgoing): Promise<void> {
  const body = {
    content: onlyPart(partsOf(message)) || "…",
    allowed_mentions: allowing(message.mention),
    flags: SUPPRESS_EMBEDS,
    components: buttonRows(message.buttons ?? []),
  };
  await api.patch(routeOf(message.address, post), body).catch(asUnchangeable);
}

function allowing(mention: string | undefined): object {
  return { parse: [], replied_user: false, users: Id.safeParse(mention).success ? [mention] : [] };
}

export async function acknowledge({ api }: Discord, address: Address, post: string): Promise<void> {
  await api.put(`${routeOf(address, post)}/reactions/${encodeURIComponent("👀")}/@me`);
}

function routeOf(address: Address, post: string): `/${string}` {
  return `/channels/${conversationId(address)}/messages/${Id.parse(post)}`;
}

function partsOf({ text, mention }: Outgoing): string[] {
  const tag = Id.safeParse(mention).success ? `<@${mention}>` : undefined;
  const limit = LONGEST_MESSAGE - MARK_LENGTH - withMention(tag, "").length;
  const [first = "", ...rest] = splitMarkdown(toDiscord(text), limit);
  return [withMention(tag, first), ...rest].map((part) => part.trimEnd());
}

async function sentParts(discord: Discord, message: Outgoing, parts: string[]): Promise<(string | undefined)[]> {
  const self = await discord.directory.self();
  const latest = await latestMessages(discord.api, conversationId(message.address), MESSAGES_SEARCHED);
  const own = latest.filter(({ author }) => author.id === self);
  return parts.map((_, index) => own.find(({ content }) => content.endsWith(markOf(message.key, index)))?.id);
}

function refuse(error: unknown): never {
  throw error instanceof Refusal ? error : new Refusal("unavailable", messageOf(error));
}

function buttonRows(buttons: NonNullable<Outgoing["buttons"]>): object[] {
  const components = buttons.map(({ label, value }, index) => ({
    type: 2,
    style: index === 0 ? 1 : 2,
    label: clip(label, LONGEST_LABEL - 1),
    custom_id: value,
  }));
  return Array.from({ length: Math.ceil(components.length / BUTTONS_IN_A_ROW) }, (_, row) => ({
    type: 1,
    components: components.slice(row * BUTTONS_IN_A_ROW, (row + 1) * BUTTONS_IN_A_ROW),
  }));
}
