// An image that is pasted into an issue is only a link in its text. Those that the forge itself holds become the message's files.

import { z } from "zod";
import type { Arrival, Inbox } from "../../core/channel.ts";
import { parseOrNothing } from "../../core/text.ts";
import { download } from "../common/download.ts";
import { repoPath } from "./addresses.ts";
import { unless } from "./api.ts";
import type { Dialect } from "./dialect.ts";

const IMAGE = /!\[[^\]\n]{0,300}\]\(([^\s)]{1,500})|<img\b[^<>]{0,500}?\bsrc="([^"]{1,2000})"/g;
const UPLOAD = /\/(?:attachments|user-attachments\/assets|assets\/\d+)\/([0-9a-f-]{36})$/;
const SIGNING_HOST = "https://private-user-images.githubusercontent.com";

const Rendered = z.object({ body_html: z.string() }).catch({ body_html: "" });

interface Upload {
  id: string;
  url: string;
}

export function withScreenshots(inbox: Inbox, dialect: Dialect): Inbox {
  const add = (arrival: Arrival): Arrival => {
    const files = uploadsIn(arrival.text, dialect.webUrl).map((upload) => ({
      name: `image-${upload.id.slice(0, 8)}`,
      load: () => load(dialect, arrival, upload),
    }));
    return files.length > 0 ? { ...arrival, files } : arrival;
  };
  return {
    receive: (arrivals) => inbox.receive(arrivals.map(add)),
    cursor: (name) => inbox.cursor(name),
    saveCursor: (name, value) => inbox.saveCursor(name, value),
    rooms: () => inbox.rooms(),
    isPerson: (account) => inbox.isPerson(account),
    report: (problem) => inbox.report(problem),
  };
}

async function load(dialect: Dialect, arrival: Arrival, { id, url }: Upload): Promise<Uint8Array> {
  const signed = dialect.name === "github" && (await signedAddress(dialect, arrival, id));
  if (signed) return download(signed);
  return download(url, { authorization: await dialect.api.authorize(repoPath(arrival.address.room)) });
}

/**
 * In a private repository, an upload's own address gives 404 to a fine-grained token or an App.
 * The post's HTML has one that needs no login, and lasts a few minutes.
 */
async function signedAddress({ api, webUrl }: Dialect, arrival: Arrival, id: string): Promise<string | undefined> {
  const path = pathOfPost(arrival);
  if (!path) return undefined;
  const answer = await api
    .text(path, { accept: "application/vnd.github.html+json" })
    .catch(unless(["not_found", "forbidden"], ""));
  const html = Rendered.parse(parseOrNothing(answer)).body_html.replaceAll("&amp;", "&");
  const { origin, host } = new URL(webUrl);
  // The post's author chooses its other images, and so their hosts.
  const isGitHubs = (url: URL): boolean => [SIGNING_HOST, origin, `https://media.${host}`].includes(url.origin);
  return imagesIn(html, webUrl).find((url) => isGitHubs(url) && url.search && url.pathname.includes(id))?.href;
}

function pathOfPost({ address: { room, thread }, post = "" }: Arrival): string | undefined {
  const [kind = "", id] = post.split(":");
  const paths: Record<string, string> = {
    issue: `issues/${id}`,
    comment: `issues/comments/${id}`,
    line: `pulls/comments/${id}`,
    review: `pulls/${thread}/reviews/${id}`,
  };
  return paths[kind] && `${repoPath(room)}/${paths[kind]}`;
}

/** The token goes along, so only the forge's own uploads count. */
function uploadsIn(text: string, webUrl: string): Upload[] {
  return imagesIn(text, webUrl).flatMap((url) => {
    const [, id] = (url.origin === new URL(webUrl).origin && UPLOAD.exec(url.pathname)) || [];
    return id ? { id, url: url.href } : [];
  });
}

function imagesIn(text: string, webUrl: string): URL[] {
  return [...text.matchAll(IMAGE)].flatMap(
    ([, markdown, html]) => URL.parse(markdown ?? html ?? "", `${webUrl}/`) ?? [],
  );
}
