// All that Drover writes ends in a hidden marker. Anyone can copy one, so it counts only on a post by Drover's account.
import { hash } from "node:crypto";
import type { Written } from "./shapes.ts";

const MARKER = /<!-- drover:[0-9a-f]{24} -->/;
const LAST_MARKER = new RegExp(`(?:^|\\n)${MARKER.source}$`);

/** A hash, since a key may hold what would end the comment, or what the public should not read. */
function markerOf(key: string): string {
  return `<!-- drover:${hash("sha256", key).slice(0, 24)} -->`;
}

export function marked(text: string, key: string): string {
  return `${text}\n\n${markerOf(key)}`;
}

export function endsInMarker(body: string): boolean {
  return LAST_MARKER.test(body.trimEnd());
}

/** The last, since a block of code before it may quote one. */
export function markerIn(body: string): RegExpExecArray | undefined {
  return [...body.matchAll(new RegExp(MARKER, "g"))].at(-1);
}

export function isBy(login: string, post: Written): boolean {
  return post.user.login.toLowerCase() === login;
}

export function findMarked<Post extends Written>(posts: Post[], login: string, key: string): Post | undefined {
  const marker = markerOf(key);
  return posts.find((post) => isBy(login, post) && post.body.includes(marker));
}
