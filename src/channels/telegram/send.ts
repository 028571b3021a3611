import { type Api, GrammyError, InputFile } from "grammy";
import type { InlineKeyboardMarkup, Message } from "grammy/types";
import type { Channel, Outgoing } from "../../core/channel.ts";
import { Refusal } from "../../core/errors.ts";
import { asUnchangeable, onlyPart } from "../common/edits.ts";
import { withMention } from "../common/mention.ts";
import { sendParts } from "../common/parts.ts";
import { splitMarkdown } from "../common/split.ts";
import type { Bot } from "./bot.ts";
import { mentionOf, toHtml } from "./html.ts";

// Telegram does not count the tags. Counting them too keeps a part safely short.
const LONGEST_MESSAGE = 4096;
// A first name, and the space after it.
const LONGEST_MENTION = 65;
const AS_HTML = { parse_mode: "HTML", link_preview_options: { is_disabled: true } } as const;

type Request = (api: Api) => Promise<Message>;

export function sender(bot: Bot): Channel["send"] {
  // A bot cannot read what it has sent. This lets a message that broke off, say at the rate limit, go on from there.
  const unfinished = new Map<string, string[]>();

  return async (message) => {
    const sent = unfinished.get(message.key) ?? [];
    await sendParts(requestsFor(message, await mentionIn(bot, message)).slice(sent.length), async (request) => {
      const id = String((await bot.call(request)).message_id);
      sent.push(id);
      unfinished.set(message.key, sent);
      return id;
    });
    unfinished.delete(message.key);
    return sent;
  };
}

export async function edit(bot: Bot, post: string, message: Outgoing): Promise<void> {
  const html = onlyPart(partsOf(message.text, await mentionIn(bot, message)));
  const request = (api: Api): Promise<unknown> =>
    api
      .editMessageText(roomOf(message), Number(post), html, { ...AS_HTML, ...keyboardOf(message) })
      .catch((error: unknown) => {
        if (!(error instanceof GrammyError && error.description.includes("message is not modified"))) throw error;
      });
  await bot.call(request).catch(asUnchangeable);
}

export async function acknowledge(bot: Bot, room: string, post: string): Promise<void> {
  await bot.call((api) => api.setMessageReaction(room, Number(post), [{ type: "emoji", emoji: "👀" }]));
}

/** A mention by id shows whatever words it is given. A private chat, whose id is its user's, needs none. */
async function mentionIn(bot: Bot, message: Outgoing): Promise<string | undefined> {
  const { mention = "" } = message;
  if (!/^\d+$/.test(mention) || mention === message.address.room) return undefined;
  const member = await bot.call((api) => api.getChatMember(roomOf(message), Number(mention))).catch(() => undefined);
  return mentionOf(Number(mention), member?.user.first_name || "@you");
}

function requestsFor(message: Outgoing, mention: string | undefined): Request[] {
  const { address, text, replyTo, file } = message;
  const room = roomOf(message);
  const topic = address.thread ? { message_thread_id: Number(address.thread) } : {};
  const reply = { reply_parameters: { message_id: Number(replyTo), allow_sending_without_reply: true } };
  const parts = partsOf(text, mention);

  const requests = parts.map(
    (part, index): Request =>
      (api) =>
        api.sendMessage(room, part, {
          ...topic,
          ...(replyTo && index === 0 && reply),
          ...(index === parts.length - 1 && keyboardOf(message)),
          ...AS_HTML,
        }),
  );
  if (file) requests.push((api) => api.sendDocument(room, new InputFile(Buffer.from(file.content), file.name), topic));
  return requests;
}

function roomOf({ address }: Outgoing): string {
  if (!address.room) throw new Refusal("invalid", "A message to Telegram needs a chat to go to.");
  return address.room;
}

function partsOf(text: string, mention: string | undefined): string[] {
  const limit = LONGEST_MESSAGE - (mention ? LONGEST_MENTION : 0);
  const [first = "…", ...rest] = splitMarkdown(text.trim() || "…", limit, (part) => toHtml(part).length).map(toHtml);
  return [withMention(mention, first), ...rest];
}

function keyboardOf({ buttons = [] }: Outgoing): { reply_markup?: InlineKeyboardMarkup } {
  const rows = buttons.map(({ label, value }) => [{ text: label, callback_data: value }]);
  return rows.length > 0 ? { reply_markup: { inline_keyboard: rows } } : {};
}
