// Sends a message as comments. Each has a marker of its own, so a message that was cut short goes on where it stopped.

import type { Channel, Outgoing } from "../../core/channel.ts";
import { sendParts } from "../common/parts.ts";
import { threadPath } from "./addresses.ts";
import { type Api, Unanswered } from "./api.ts";
import type { Dialect } from "./dialect.ts";
import type { Identity } from "./identity.ts";
import { findMarked, marked } from "./marker.ts";
import { postsOf } from "./outgoing-text.ts";
import { Comment } from "./shapes.ts";

interface Part {
  body: string;
  sent?: Comment;
}

export function postingOf({ api }: Dialect, identity: Identity): Pick<Channel, "send" | "findSent"> {
  return {
    send: async (message) => send(api, await identity.login(), message),
    findSent: async (message) => findSent(api, await identity.login(), message),
  };
}

async function send(api: Api, login: string, message: Outgoing): Promise<string[]> {
  const path = `${threadPath(message.address)}/comments`;
  return sendParts(await partsOf(api, login, message), async ({ body, sent }) => {
    try {
      return postOf(sent ?? (await api.write("POST", path, Comment, { body })));
    } catch (error) {
      // A refusal would say that the comment was surely not made.
      throw error instanceof Unanswered ? new Error(error.message) : error;
    }
  });
}

/** Empty unless every part is there, so that the rest gets sent. */
async function findSent(api: Api, login: string, message: Outgoing): Promise<string[]> {
  const parts = await partsOf(api, login, message);
  const posts = parts.flatMap(({ sent }) => (sent ? [postOf(sent)] : []));
  return posts.length === parts.length ? posts : [];
}

async function partsOf(api: Api, login: string, message: Outgoing): Promise<Part[]> {
  const comments = await api.all(`${threadPath(message.address)}/comments`, Comment.array());
  return postsOf(message).map((text, index) => {
    const key = `${message.key}/${index}`;
    return { body: marked(text, key), sent: findMarked(comments, login, key) };
  });
}

function postOf(comment: Comment): string {
  return `comment:${comment.id}`;
}
