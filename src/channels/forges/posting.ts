// Sends a message as comments. Each has a marker of its own, so a message that was cut short goes on where it stopped.

import { z } from "zod";
import type { Address } from "../../core/authority.ts";
import { type Channel, type Outgoing, Undeliverable } from "../../core/channel.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import { paragraphs } from "../../core/text.ts";
import { asUnchangeable, onlyPart } from "../common/edits.ts";
import { sendParts } from "../common/parts.ts";
import { repoPath, threadPath } from "./addresses.ts";
import { type Api, Objection, Unanswered } from "./api.ts";
import type { Dialect } from "./dialect.ts";
import type { Identity } from "./identity.ts";
import { findMarked, isBy, marked, markerIn } from "./marker.ts";
import { postsOf } from "./outgoing-text.ts";
import { Comment } from "./shapes.ts";

const PATHS = { issue: "issues", comment: "issues/comments", line: "pulls/comments" };
const LOGIN = /^\w[\w.-]{0,60}$/;
/** Missing, deleted, and on Gitea archived. */
const GONE = [404, 410, 423];
// These share their status with a permission that the token lacks, which is the channel's fault and can be mended.
const CLOSED = /\b(lock|locked|archived|blocked|commenting is disabled)\b/i;

const Reply = Comment.extend({ in_reply_to_id: z.number().nullish() });

/** Where a message's comments go. */
interface Spot {
  kind: "comment" | "line";
  path: string;
  comments: Comment[];
  /** The first comment of a review's thread. */
  first?: number;
}

export function postingOf(
  dialect: Dialect,
  identity: Identity,
): Pick<Channel, "send" | "findSent" | "acknowledge" | "edit"> {
  const { api } = dialect;
  return {
    send: async (message) => send(dialect, await identity.login(), message),
    findSent: async (message) => findSent(dialect, await identity.login(), message),
    edit: async (post, message) =>
      edit(api, await identity.login(), post, message)
        .catch(closed)
        .catch(asUnchangeable),

    async acknowledge(address, post) {
      const path = pathOf(address, post);
      if (!path) throw new Refusal("invalid", "A review's own text takes no reaction through the REST API.");
      await api.write("POST", `${path}/reactions`, z.unknown(), { content: "eyes" });
    },
  };
}

async function send(dialect: Dialect, login: string, message: Outgoing): Promise<string[]> {
  const spot = await spotOf(dialect.api, message).catch(closed);
  const posts = await sendParts(partsOf(spot, login, message), async ({ body, sent }) => {
    try {
      return `${spot.kind}:${(sent ?? (await dialect.api.write("POST", spot.path, Comment, { body }))).id}`;
    } catch (error) {
      // A refusal would say that the comment was surely not made.
      if (error instanceof Unanswered) throw new Error(error.message);
      return closed(error);
    }
  });
  await resolve(dialect, spot, message);
  return posts;
}

/** Empty unless every part is there, so that the rest gets sent. */
async function findSent({ api }: Dialect, login: string, message: Outgoing): Promise<string[]> {
  const spot = await spotOf(api, message).catch(closed);
  const parts = partsOf(spot, login, message);
  const posts = parts.flatMap(({ sent }) => (sent ? [`${spot.kind}:${sent.id}`] : []));
  return posts.length === parts.length ? posts : [];
}

/** The marker stays, so that the post is still found by the key that it was sent with. */
async function edit(api: Api, login: string, post: string, message: Outgoing): Promise<void> {
  const text = onlyPart(postsOf({ ...message, file: undefined }));
  const path = pathOf(message.address, post);
  const comment = path ? await api.get(path, Comment) : undefined;
  const marker = comment && isBy(login, comment) && markerIn(comment.body);
  if (!path || !marker) throw new Refusal("not_found", `${post} is not a comment of Drover's.`);
  await api.write("PATCH", path, Comment, { body: paragraphs(text, marker[0]) });
}

/** An answer to a line comment goes into its thread, unless that has been deleted. */
async function spotOf(api: Api, { address, replyTo }: Outgoing): Promise<Spot> {
  const issue = threadPath(address);
  if (replyTo?.startsWith("line:")) {
    const path = `${repoPath(address.room ?? "")}/pulls/${address.thread}/comments`;
    const comments = await api.all(path, Reply.array());
    const answered = comments.find(({ id }) => `line:${id}` === replyTo);
    // GitHub takes no reply to a reply.
    const first = answered?.in_reply_to_id ?? answered?.id;
    if (first) return { kind: "line", path: `${path}/${first}/replies`, comments, first };
  }
  return { kind: "comment", path: `${issue}/comments`, comments: await api.all(`${issue}/comments`, Comment.array()) };
}

function partsOf({ comments }: Spot, login: string, message: Outgoing): { body: string; sent?: Comment }[] {
  const mention = LOGIN.test(message.mention ?? "") && `@${message.mention}`;
  return postsOf(message).map((text, index) => {
    const key = `${message.key}/${index}`;
    // In a paragraph of its own, since what follows on its line or the next would no longer be code.
    return { body: marked(paragraphs(index === 0 && mention, text), key), sent: findMarked(comments, login, key) };
  });
}

/** The answer has arrived, so a thread that stays open is no reason to send it again. */
async function resolve({ resolveThread }: Dialect, { first }: Spot, { address, resolves }: Outgoing): Promise<void> {
  if (!resolves || !first) return;
  await resolveThread?.(address.room ?? "", Number(address.thread), first).catch((error: unknown) => {
    log.warn(`A review thread in ${address.room}#${address.thread} stays open. ${messageOf(error)}`);
  });
}

function pathOf({ room = "" }: Address, post: string): string | undefined {
  const [, kind, id] = /^(issue|comment|line):(\d+)$/.exec(post) ?? [];
  return kind && `${repoPath(room)}/${PATHS[kind as keyof typeof PATHS]}/${id}`;
}

function closed(error: unknown): never {
  const isForGood = error instanceof Objection && (GONE.includes(error.status) || CLOSED.test(error.complaint));
  throw isForGood ? new Undeliverable(error.code === "not_found" ? error.message : `${error.complaint}.`) : error;
}
