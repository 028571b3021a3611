import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { type Outgoing, Undeliverable } from "../../core/channel.ts";
import { asUnchangeable, onlyPart } from "../common/edits.ts";
import { withMention } from "../common/mention.ts";
import { sendParts } from "../common/parts.ts";
import { ifVisible } from "../common/visible.ts";
import { type Api, refuse } from "./api.ts";
import { card, cardTexts } from "./card.ts";
import { contentOf } from "./content.ts";
import type { Feishu } from "./directory.ts";
import { checkedId, messageById, messagesIn, take } from "./messages.ts";
import { Id } from "./shapes.ts";

const MESSAGES_SEARCHED = 200;
// A chat takes five messages a second.
const BETWEEN_PARTS_MS = 200;

const Created = z.object({ message_id: Id });
const Uploaded = z.object({ file_key: z.string() });

interface Part {
  msg_type: "interactive" | "file";
  content: object;
}

export async function send({ api }: Feishu, message: Outgoing): Promise<string[]> {
  const room = checkedId(message.address.room);
  const { parts, sent, anchor } = await prepare(api, message).catch(refuse);
  const inThread = Boolean(message.address.thread);

  return sendParts(parts, async ({ msg_type, content }, index) => {
    const earlier = sent[index];
    if (earlier) return earlier;
    if (index > 0) await sleep(BETWEEN_PARTS_MS);
    const body = { msg_type, content: JSON.stringify(content), uuid: markOf(message, index) };
    const answer =
      anchor && (inThread || index === 0)
        ? await api.post(`/im/v1/messages/${anchor}/reply`, { ...body, reply_in_thread: inThread })
        : await api.post("/im/v1/messages?receive_id_type=chat_id", { ...body, receive_id: room });
    return Created.parse(answer.data).message_id;
  });
}

/** Half a message counts as none, since sending it again adds only what is missing. */
export async function findSent({ api }: Feishu, message: Outgoing): Promise<string[]> {
  const sent = await sentParts(api, message, cardTexts(message.text).length);
  return sent.every((id) => id !== undefined) ? sent : [];
}

export async function edit({ api }: Feishu, post: string, message: Outgoing): Promise<void> {
  const content = JSON.stringify(card(onlyPart(textsOf(message)), undefined, message.buttons ?? []));
  await api.patch(`/im/v1/messages/${checkedId(post)}`, { content }).catch(asUnchangeable);
}

export async function acknowledge({ api }: Feishu, post: string): Promise<void> {
  await api.post(`/im/v1/messages/${checkedId(post)}/reactions`, { reaction_type: { emoji_type: "OnIt" } });
}

function textsOf({ text, mention = "" }: Outgoing): string[] {
  const tag = /^ou_\w+$/.test(mention) ? `<at id=${mention}></at>` : undefined;
  return cardTexts(text).map((part, index) => (index === 0 ? withMention(tag, part) : part));
}

/** All that can fail without anybody seeing a thing. */
async function prepare(
  api: Api,
  message: Outgoing,
): Promise<{ parts: Part[]; sent: (string | undefined)[]; anchor?: string }> {
  const { buttons = [], file } = message;
  const texts = textsOf(message);
  const parts: Part[] = texts.map((part, index) => ({
    msg_type: "interactive",
    content: card(part, markOf(message, index), index === texts.length - 1 ? buttons : []),
  }));
  if (file) parts.push({ msg_type: "file", content: await upload(api, file) });
  // An earlier attempt may have stopped halfway.
  const sent = parts.length > 1 ? await ifVisible(sentParts(api, message, texts.length)) : undefined;
  return { parts, sent: sent ?? [], anchor: await anchorOf(api, message) };
}

/** Feishu keeps a uuid for an hour and never shows it again, so a card also has it as the id of its text. */
function markOf({ key }: Outgoing, part: number): string {
  return `d${hash("sha256", `${part}:${key}`).slice(0, 19)}`;
}

async function sentParts(api: Api, message: Outgoing, cards: number): Promise<(string | undefined)[]> {
  const latest = await take(messagesIn(api, message.address), MESSAGES_SEARCHED);
  const own = latest.filter(({ sender }) => sender.id === api.appId).reverse();
  const sent = Array.from({ length: cards }, (_, index) =>
    own.find(({ body }) => body.content.includes(markOf(message, index))),
  );
  if (message.file) {
    // A file can bear no mark, and is known by its name and by following the last card.
    const lastCard = sent.at(-1);
    const later = lastCard ? own.slice(own.indexOf(lastCard)) : [];
    sent.push(later.find((post) => contentOf(post)?.resources[0]?.name === message.file?.name));
  }
  return sent.map((post) => post?.message_id);
}

/** The message to reply to. A reply lands wherever that one is, and is the only way into a topic. */
async function anchorOf(api: Api, { address, replyTo }: Outgoing): Promise<string | undefined> {
  const answered = replyTo ? await messageById(api, replyTo) : undefined;
  if (answered && !answered.deleted && answered.chat_id === address.room && answered.thread_id === address.thread) {
    return replyTo;
  }
  if (!address.thread) return undefined;
  const [latest] = await take(messagesIn(api, address), 1);
  if (!latest) throw new Undeliverable("Every message of that Feishu topic has been recalled.");
  return latest.message_id;
}

async function upload(api: Api, file: { name: string; content: string }): Promise<z.infer<typeof Uploaded>> {
  const form = new FormData();
  form.set("file_type", "stream");
  form.set("file_name", file.name);
  // Feishu takes no empty file.
  form.set("file", new Blob([file.content || "\n"]), file.name);
  return Uploaded.parse((await api.post("/im/v1/files", form)).data);
}
