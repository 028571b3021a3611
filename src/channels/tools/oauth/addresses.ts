// Where a sign-in may lead. A tool server names these addresses itself, and may be hostile.

import { lookup } from "node:dns/promises";
import type { FetchLike } from "@modelcontextprotocol/client";
import { Refusal } from "../../../core/errors.ts";
import { isLoopback } from "../../../core/loopback.ts";
import { isPrivateAddress } from "../../../core/private-addresses.ts";
import { clip } from "../../../core/text.ts";
import { ASKING_MS } from "../../accounts/grants.ts";
import { readLimited } from "../../common/download.ts";

export function isSafeForSecrets(url: URL): boolean {
  return url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url));
}

/**
 * `named` are the origins in the owner's settings. Any other must be public, and speak https: a name that is
 * pointed inward after this check then gets no request, since nothing there holds its certificate.
 */
export async function requireAllowed(address: string | URL, named: string[]): Promise<void> {
  const url = URL.parse(String(address));
  const refusal = (why: string): Refusal =>
    new Refusal("forbidden", `it leads to ${clip(url?.href ?? "no address", 200)}, which ${why}`);
  if (!url || !isSafeForSecrets(url) || url.username || url.password) throw refusal("is no plain https address");
  if (named.includes(url.origin)) return;
  const found = await lookup(url.hostname.replace(/^\[|\]$/g, ""), { all: true }).catch(() => []);
  if (url.protocol === "https:" && found.length > 0 && !found.some(({ address }) => isPrivateAddress(address))) return;
  throw refusal("has no public address. If that is your own authorization server, name it as `oauth.issuer`");
}

/** For one talk with an authorization server. The protocol's client follows redirects itself, through this. */
export function guardedFetch(named: string[]): FetchLike {
  const signal = AbortSignal.timeout(ASKING_MS);
  return async (url, request) => {
    await requireAllowed(url, named);
    const response = await fetch(url, { ...request, redirect: "manual", signal });
    return response.body ? new Response(Buffer.from(await readLimited(response.body)), response) : response;
  };
}
