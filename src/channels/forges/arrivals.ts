// Webhooks, polling and history all build their arrivals here, which is why their keys agree.
import { hash } from "node:crypto";
import type { Account, Arrival, Happening } from "../../core/channel.ts";
import { botLogin, type ForgeName, type ForgeNews } from "../../core/forge.ts";
import { paragraphs } from "../../core/text.ts";
import type { Self } from "./identity.ts";
import { type Heard, hear } from "./incoming-text.ts";
import { endsInMarker } from "./marker.ts";
import { type Comment, type Issue, type Label, NOBODY, type Repository, type User, type Written } from "./shapes.ts";

/** What all arrivals from one repository share. */
export interface Scene {
  channel: ForgeName;
  room: string;
  isPublic: boolean;
  defaultBranch: string;
  self: Self;
}

export type Verdict = Extract<ForgeNews, { kind: "review" }>["verdict"];

const REQUESTS = {
  assigned: "Assigned this issue to you.",
  labeled: "Gave you this issue, with a label.",
  review_requested: "Asked you to review this pull request.",
};

export type RequestKind = keyof typeof REQUESTS;

export function isPublic(repository: Repository | undefined): boolean {
  return !repository?.private && !repository?.internal;
}

export function sceneOf(channel: ForgeName, room: string, repository: Repository | undefined, self: Self): Scene {
  const defaultBranch = repository?.default_branch ?? "";
  return { channel, room: room.toLowerCase(), isPublic: isPublic(repository), defaultBranch, self };
}

export function accountOf(user: User, self: Pick<Self, "login">): Account {
  const login = user.login.toLowerCase();
  const id = user.type === "Bot" ? botLogin(login) : login;
  // Gitea's Actions user is of no special type.
  const isBot = user.type === "Bot" || id.endsWith("[bot]") || /^(gitea|forgejo)-actions$/.test(id);
  return { id, name: user.login, isBot, isSelf: id === self.login };
}

export function digest(content: string | Uint8Array): string {
  return hash("sha256", content).slice(0, 16);
}

export function arrival(scene: Scene, key: string, what: Happening, by: User, thread?: number): Arrival {
  return {
    key,
    what,
    address: { channel: scene.channel, room: scene.room, ...(thread !== undefined && { thread: String(thread) }) },
    reach: scene.isPublic ? "public" : "team",
    sender: accountOf(by, scene.self),
    text: "",
  };
}

export function issueMessage(scene: Scene, issue: Issue): Arrival {
  const opening = message(scene, `issue:${issue.number}`, issue.number, issue, issue.created_at);
  const title = heard(scene, issue.title);
  return {
    ...opening,
    text: paragraphs(title.text, opening.text),
    isAddressed: title.isAddressed || opening.isAddressed,
  };
}

export function commentMessage(scene: Scene, thread: number, comment: Comment): Arrival {
  return message(scene, `comment:${comment.id}`, thread, comment, comment.created_at);
}

export function reviewArrival(
  scene: Scene,
  thread: number,
  review: Written & { id: number },
  verdict: Verdict,
  at: Date,
): Arrival {
  const said = message(scene, `review:${review.id}`, thread, review, at);
  if (verdict !== "commented" || said.text || said.isAddressed) return { ...said, what: { kind: "review", verdict } };
  return { ...said, what: { kind: "noise", reason: "the review has no text, and its line comments come separately" } };
}

export function message(scene: Scene, post: string, thread: number, written: Written, at: Date): Arrival {
  const author = written.original_author ? NOBODY : written.user;
  const base = arrival(scene, post, { kind: "message" }, author, thread);
  const hasMarker = endsInMarker(written.body);
  // While in doubt, overlooking a forged post is better than answering one's own.
  const isSelf = base.sender.isSelf || (hasMarker && !scene.self.isCertain);
  return {
    ...base,
    ...heard(scene, written.body),
    sender: { ...base.sender, isSelf },
    isMarked: hasMarker && isSelf,
    post,
    url: written.html_url || undefined,
    at,
  };
}

/** `edited` is the message as it reads now. */
export function editOf(scene: Scene, edited: Arrival, at: Date, editor: User): Arrival {
  const edit: Arrival = {
    ...edited,
    key: `${edited.post}:edit:${at.getTime()}:${digest(edited.text)}`,
    what: { kind: "edit" },
    at,
  };
  if (accountOf(editor, scene.self).id === edited.sender.id) return edit;
  // Ticking a box in a stranger's text is an edit too, and must not make an order of it.
  return { ...edit, sender: accountOf(editor, scene.self), isAddressed: false, isMarked: false };
}

export function deletionOf(scene: Scene, deleted: Arrival, by: User): Arrival {
  const deletion = arrival(scene, `${deleted.post}:deletion`, { kind: "deletion" }, by);
  return { ...deletion, address: deleted.address, post: deleted.post };
}

/** Whether assigning `user`, or asking them for a review, is asking Drover. */
export function isDrover(scene: Scene, user: User): boolean {
  return scene.self.isOwn && user.login.toLowerCase() === scene.self.login;
}

/** A pull request with the label asks for nothing: teams put it on Drover's own. */
export function isGivenByLabel(issue: Issue, added: Label, wanted = "drover"): boolean {
  return !issue.pull_request && added?.name.toLowerCase() === wanted;
}

/** Its text is never the issue's, which somebody else may have written. */
export function requestMessage(
  scene: Scene,
  request: { key: string; kind: RequestKind; issue: Issue; by: User; at: Date },
): Arrival {
  const { key, kind, issue, by, at } = request;
  const base = arrival(scene, key, { kind: "message" }, by, issue.number);
  return { ...base, text: REQUESTS[kind], isAddressed: true, url: issue.html_url, at };
}

export function oldestFirst(arrivals: Arrival[]): Arrival[] {
  return arrivals.toSorted((one, other) => Number(one.at ?? 0) - Number(other.at ?? 0));
}

function heard({ self }: Scene, body: string): Heard {
  const own = self.isOwn && self.login ? [self.login, self.login.replace(/\[bot\]$/, "")] : [];
  return hear(body, [...own, "drover"]);
}
