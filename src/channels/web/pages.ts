// The web, for Workers: GET only, with no cookies and no credentials, and only from public addresses and the owner's sources.

import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { get as getPlain } from "node:http";
import { get as getSecure } from "node:https";
import { MIMEType } from "node:util";
import { Parser } from "htmlparser2";
import { useAgent } from "request-filtering-agent";
import { z } from "zod";
import { Refusal } from "../../core/errors.ts";
import { clip, lines, oneLine, paragraphs } from "../../core/text.ts";
import { isUnderSource } from "../../core/web-sources.ts";
import { readLimited } from "../common/download.ts";
import { USER_AGENT } from "../common/user-agent.ts";
import { htmlToText } from "../email/reading/html.ts";

const TIMEOUT_MS = 30_000;
const MOST = { redirects: 5, results: 8, links: 80, characters: 200_000 };

const Results = z.object({
  results: z.array(z.object({ url: z.string(), title: z.string().nullish(), content: z.string().nullish() })),
});

/** `server` is a SearXNG that the owner has named, so it may well be private. */
export async function searchWeb(server: string | undefined, query: string): Promise<string> {
  if (!server)
    throw new Refusal(
      "unavailable",
      "No search engine is set (`web.search` in config.yaml). Use the addresses that you have, and say so.",
    );
  const url = `${server.replace(/\/(search)?\/?$/, "")}/search?${new URLSearchParams({ q: query, format: "json" })}`;
  const response = await fetch(url, {
    headers: { "user-agent": USER_AGENT },
    signal: AbortSignal.timeout(TIMEOUT_MS),
    redirect: "error",
  });
  if (!response.ok)
    throw new Refusal("unavailable", `The search engine answered ${response.status}. It must allow the format json.`);
  const { results } = Results.parse(await response.json());
  const described = results
    .slice(0, MOST.results)
    .map(({ url, title, content }) => lines(oneLine(title ?? ""), url, clip(oneLine(content ?? ""), 400)));
  return paragraphs(...described) || "Nothing was found.";
}

export interface Visit {
  /** Their pages may lie on private addresses. */
  sources: string[];
  /** Called before each request to any other place. It may refuse. */
  beforeLeaving(): Promise<void>;
}

/** Each hop is checked as it connects, so neither a redirect nor a name that resolves inward gets past. */
export async function fetchPage(address: string, { sources, beforeLeaving }: Visit): Promise<string> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let url = new URL(address);
  for (let hops = 0; hops <= MOST.redirects; hops++) {
    if (!/^https?:$/.test(url.protocol) || url.username || url.password)
      throw new Refusal("forbidden", "Only plain http and https addresses are opened.");
    const isSource = isUnderSource(url.href, sources);
    if (!isSource) await beforeLeaving();
    const options = {
      agent: useAgent(url.href, { allowPrivateIPAddress: isSource }),
      signal,
      headers: { "user-agent": USER_AGENT },
    };
    const [response] = (await once((url.protocol === "https:" ? getSecure : getPlain)(url, options), "response")) as [
      IncomingMessage,
    ];
    const { statusCode = 0, headers } = response;
    if (statusCode === 200) return textOf(response, url);
    response.destroy();
    if (statusCode >= 400 || !headers.location) throw new Refusal("unavailable", `The page answered ${statusCode}.`);
    url = new URL(headers.location, url);
  }
  throw new Refusal("unavailable", "The page redirects too often.");
}

async function textOf(response: IncomingMessage, url: URL): Promise<string> {
  const type = new MIMEType(response.headers["content-type"] ?? "text/plain");
  if (type.type !== "text" && !/json|xml/.test(type.subtype)) {
    response.destroy();
    throw new Refusal("invalid", `That is ${type.essence}, and only text is read.`);
  }
  const text = new TextDecoder(type.params.get("charset") ?? "utf-8").decode(await readLimited(response));
  if (!type.subtype.includes("html")) return clip(text, MOST.characters);
  const links = new Set<string>();
  const parser = new Parser({
    onopentag(name, { href }) {
      const target = name === "a" && href ? URL.parse(href, url.href) : undefined;
      if (target?.protocol.startsWith("http")) links.add(target.href.replace(/#.*/, ""));
    },
  });
  const page = clip(htmlToText(text), MOST.characters);
  parser.end(text);
  return paragraphs(page, links.size > 0 && lines("Its links:", ...[...links].slice(0, MOST.links)));
}
