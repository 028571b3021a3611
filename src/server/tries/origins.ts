// Where a try is served. Pure.
// Cookies ignore ports and can be set for a whole domain, so a try needs another site than the console's, not just another origin.

import { Refusal } from "../../core/errors.ts";
import { isLoopback } from "../../core/loopback.ts";

/** The first label of a try's host name. */
export const TRY_NAME = /^try-[0-9a-f]{32}(?=\.)/i;

export interface Addresses {
  publicUrl: string | undefined;
  tryUrl: string | undefined;
}

/** `reachedAt` is the console's origin in the person's browser. */
export function originFor(name: string, reachedAt: URL, { publicUrl, tryUrl }: Addresses): URL {
  // Browsers resolve each name under `localhost` to the loopback themselves, and take it for a site of its own.
  if (isLoopback(reachedAt)) return new URL(`${reachedAt.protocol}//${name}.localhost:${reachedAt.port}`);
  if (!tryUrl)
    throw new Refusal(
      "conflict",
      `A change's page cannot be kept apart from the console at ${reachedAt.origin}. Set \`tryUrl\` in config.yaml to a domain of its own, or open the console on localhost, as through an SSH tunnel.`,
    );
  const { protocol, host, hostname } = new URL(tryUrl);
  const near = [reachedAt, new URL(publicUrl ?? reachedAt)].find((each) => `.${hostname}`.endsWith(siteOf(each)));
  if (near)
    throw new Refusal(
      "conflict",
      `\`tryUrl\` and the console both end in ${siteOf(near).slice(1)}, so a change's page could set the console's cookies. Give \`tryUrl\` another domain in config.yaml.`,
    );
  return new URL(`${protocol}//${name}.${host}`);
}

/** Under a suffix such as co.uk this takes too much for one site, which is the safe mistake. */
function siteOf({ hostname }: URL): string {
  return `.${hostname.replace(/\.$/, "").split(".").slice(-2).join(".")}`;
}
