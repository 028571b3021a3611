// Telegram's updates, as arrivals.
import type { CallbackQuery, Chat, Message, MessageOrigin, Update, User, UserFromGetMe } from "grammy/types";
import type { Account, Arrival, ArrivingFile } from "../../core/channel.ts";
import { lines } from "../../core/text.ts";
import type { Bot } from "./bot.ts";
import { readWords } from "./words.ts";

const CHANNEL = "telegram";

type Files = Pick<Bot, "download">;

export function arrivalOf(update: Update, self: UserFromGetMe, files: Files): Arrival {
  const message = update.message ?? update.channel_post;
  if (message) return messageArrival(message, self, files);

  const edited = update.edited_message ?? update.edited_channel_post;
  if (edited) {
    const arrival = messageArrival(edited, self, files);
    return {
      ...arrival,
      // Its time is in whole seconds, which two edits may share.
      key: `${edited.message_id}:edit:${update.update_id}`,
      what: arrival.what.kind === "message" ? { kind: "edit" } : arrival.what,
      at: new Date((edited.edit_date || edited.date) * 1000),
    };
  }
  return (update.callback_query && pressArrival(update.callback_query, self)) ?? noise(update);
}

function messageArrival(message: Message, self: UserFromGetMe, bot: Files): Arrival {
  const { chat, forward_origin: origin, reply_to_message: replied } = message;
  const words = readWords(message, self);
  const files = filesOf(message, bot);
  const isSpoken = Boolean(words.whole) || files.length > 0;
  return {
    key: String(message.message_id),
    what: isSpoken ? { kind: "message" } : { kind: "noise", reason: "a Telegram message with no text or file" },
    ...placeOf(message),
    sender: senderOf(message, self),
    text: origin ? "" : words.text,
    forwarded: origin ? lines(`${authorOf(origin)}:`, words.whole) : message.quote?.text,
    files,
    isAddressed: isSpoken && (chat.type === "private" || (words.isAddressed && !origin)),
    post: String(message.message_id),
    // In a topic, whatever replies to nothing is given as a reply to the topic's creation.
    replyTo: replied && !replied.forum_topic_created ? String(replied.message_id) : undefined,
    url: linkTo(message),
    at: new Date(message.date * 1000),
  };
}

function pressArrival({ id, from, message, data }: CallbackQuery, self: User): Arrival | undefined {
  if (!message || data === undefined) return undefined;
  return {
    key: `press:${id}`,
    what: { kind: "press", value: data },
    ...placeOf(message),
    sender: accountOf(from, self),
    text: "",
    isAddressed: true,
    replyTo: String(message.message_id),
  };
}

function noise({ update_id, ...content }: Update): Arrival {
  return {
    key: String(update_id),
    what: { kind: "noise", reason: `a Telegram update that Drover does not read (${Object.keys(content)})` },
    address: { channel: CHANNEL, room: "bot" },
    reach: "room",
    sender: { id: CHANNEL, name: "Telegram", isBot: true },
    text: "",
  };
}

/** No room has a name, since anybody can give a group any title. */
function placeOf(
  message: Pick<Message, "chat" | "is_topic_message" | "message_thread_id">,
): Pick<Arrival, "address" | "reach"> {
  const { chat } = message;
  const room = { channel: CHANNEL, room: String(chat.id) };
  return {
    // A chain of replies has a thread id too, but nothing can be sent to it.
    address: message.is_topic_message ? { ...room, thread: String(message.message_thread_id) } : room,
    reach: chat.type === "private" ? "direct" : chat.username ? "public" : "room",
  };
}

function senderOf({ chat, from, sender_chat, via_bot, sender_business_bot }: Message, self: User): Account {
  // An anonymous admin or a channel. `from` is then a stand-in that all of them share.
  if (sender_chat || !from)
    return { id: String((sender_chat ?? chat).id), name: nameOf(sender_chat ?? chat), isBot: true };
  // What is sent through a bot bears a person's name, but the bot wrote it.
  return accountOf(via_bot ?? sender_business_bot ?? from, self);
}

function accountOf(user: User, self: User): Account {
  return { id: String(user.id), name: nameOf(user), isBot: user.is_bot, isSelf: user.id === self.id };
}

function nameOf(party: User | Chat): string {
  return "title" in party && party.title ? party.title : [party.first_name, party.last_name].join(" ").trim();
}

function authorOf(origin: MessageOrigin): string {
  switch (origin.type) {
    case "user":
      return nameOf(origin.sender_user);
    case "hidden_user":
      return origin.sender_user_name;
    case "chat":
      return nameOf(origin.sender_chat);
    case "channel":
      return nameOf(origin.chat);
  }
}

function filesOf({ document, video, audio, voice, photo }: Message, bot: Files): ArrivingFile[] {
  // A photo comes in several sizes, the largest last.
  const file = document ?? video ?? audio ?? voice ?? photo?.at(-1);
  if (!file) return [];
  const unnamed = photo ? "photo.jpg" : voice ? "voice.ogg" : "file";
  const name = (document ?? video ?? audio)?.file_name ?? unnamed;
  return [{ name, bytes: file.file_size, load: () => bot.download(file.file_id) }];
}

function linkTo({ chat, message_id }: Message): string | undefined {
  if (chat.type !== "supergroup" && chat.type !== "channel") return undefined;
  return `https://t.me/${chat.username ?? `c/${String(chat.id).replace(/^-100/, "")}`}/${message_id}`;
}
