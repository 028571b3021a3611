// One Slack message as an arrival, the same whether it was pushed or read as history.

import type { Account, Arrival, ArrivingFile } from "../../core/channel.ts";
import { lines, paragraphs } from "../../core/text.ts";
import { attachmentText, blocksText, isTextAgain } from "./blocks.ts";
import { addressOf, permalink } from "./links.ts";
import { fromMrkdwn, mentionedUsers } from "./mrkdwn.ts";
import { type Attachment, type File, type Message, timeOf } from "./payloads.ts";
import type { Room, Workspace } from "./workspace.ts";

// The other subtypes are Slack's own notes, such as that somebody has joined.
const SPOKEN = ["file_share", "thread_broadcast", "me_message", "bot_message"];

export async function messageArrival(workspace: Workspace, room: Room, message: Message): Promise<Arrival> {
  const self = await workspace.self();
  const sender = await senderOf(workspace, message);
  const isSpoken = !message.subtype || SPOKEN.includes(message.subtype);
  const shared = (message.attachments ?? [])
    .filter(isShared)
    .map((share) => lines(authorLine(share), attachmentText(share)));
  const words = wordsOf(message, sender).replace(new RegExp(`^\\s*<@${self.user_id}(\\|[^>]*)?>[\\s,:]*`), "");

  return {
    key: message.ts,
    what: isSpoken ? { kind: "message" } : { kind: "noise", reason: `Slack's own note (${message.subtype})` },
    address: addressOf(room.id, room.reach === "direct", message),
    reach: room.reach,
    roomName: room.name,
    sender,
    text: await readable(workspace, words),
    forwarded: (await readable(workspace, paragraphs(...shared))) || undefined,
    files: await Promise.all((message.files ?? []).map((file) => arrivingFile(workspace, file))),
    isAddressed: isSpoken && (room.reach === "direct" || mentionedUsers(message.text ?? "").includes(self.user_id)),
    post: message.ts,
    url: permalink(self.url, room.id, message),
    at: timeOf(message.ts),
  };
}

export async function editArrival(workspace: Workspace, room: Room, message: Message, ts: string): Promise<Arrival> {
  const arrival = await messageArrival(workspace, room, message);
  const what = arrival.what.kind === "message" ? { kind: "edit" as const } : arrival.what;
  return { ...arrival, key: `${message.ts}:edit:${ts}`, what, at: timeOf(ts) };
}

/**
 * A bot often says everything in blocks and attachments, and its text is then only a summary.
 * A person's blocks repeat their text. Previews of links are nobody's own words.
 */
export function wordsOf({ text, blocks, attachments }: Message, sender: Account): string {
  if (!sender.isBot) return text ?? "";
  const shown = isTextAgain(blocks, text) ? "" : blocksText(blocks);
  const cards = (attachments ?? []).filter((card) => !isShared(card) && !card.from_url).map(attachmentText);
  return paragraphs(text && !shown.includes(text) && text, shown, ...cards);
}

/** No message is held up for a file's name. */
async function arrivingFile(workspace: Workspace, given: File): Promise<ArrivingFile> {
  const file = await workspace.file(given).catch(() => given);
  return {
    name: file.name ?? file.id,
    bytes: file.size,
    load: async () => workspace.download((await workspace.file(file)).url_private ?? undefined),
  };
}

async function senderOf(workspace: Workspace, message: Message): Promise<Account> {
  const self = await workspace.self();
  if (message.user === self.user_id || (self.bot_id && message.bot_id === self.bot_id)) {
    return { ...(await workspace.user(self.user_id)), isBot: true, isSelf: true };
  }
  // An app that holds a person's token posts with their `user`. It goes by its own id, and so has none of their rights.
  const app = message.bot_id ?? message.app_id;
  if (app || !message.user) {
    return { id: app ?? "slack", name: message.bot_profile?.name ?? message.username ?? app ?? "Slack", isBot: true };
  }
  // The words are those of whoever changed them last.
  const author = message.edited?.user ?? message.user;
  return author.startsWith("B") ? { id: author, name: author, isBot: true } : workspace.user(author);
}

async function readable(workspace: Workspace, mrkdwn: string): Promise<string> {
  const users = await Promise.all([...new Set(mentionedUsers(mrkdwn))].map((id) => workspace.user(id)));
  return fromMrkdwn(mrkdwn, new Map(users.map(({ id, name }) => [id, name]))).trim();
}

function isShared(attachment: Attachment): boolean {
  return Boolean(attachment.is_share || attachment.is_msg_unfurl);
}

function authorLine({ author_name }: Attachment): string {
  return author_name ? `${author_name}:` : "";
}
