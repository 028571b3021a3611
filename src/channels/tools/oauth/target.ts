// A tool server's settings, as far as its sign-in goes.

import { expand, NAMES_A_SECRET } from "../../../core/mcp-credentials.ts";
import type { McpServerConfig } from "../../../core/tool-config.ts";

export interface Target {
  url: URL;
  isSse: boolean;
  issuer?: string;
  clientId?: string;
  clientSecret?: string;
  scope?: string;
  /** The origins that the owner has named. */
  named: string[];
  givenFor: string;
}

/** One that is given a credential in its settings does not. */
export function maySignIn({ url, headers }: McpServerConfig): boolean {
  return url !== undefined && !Object.keys(headers).some((name) => NAMES_A_SECRET.test(name));
}

export function targetOf({ url: typed = "", type, oauth }: McpServerConfig, env: NodeJS.ProcessEnv): Target {
  const url = new URL(expand(typed, env));
  const [issuer, clientId, clientSecret] = [oauth?.issuer, oauth?.clientId, oauth?.clientSecret].map(
    (each) => each && expand(each, env),
  );
  const scope = oauth?.scopes.join(" ") || undefined;
  return {
    url,
    isSse: type === "sse",
    issuer,
    clientId,
    clientSecret,
    scope,
    named: [url.origin, URL.parse(issuer ?? "")?.origin ?? []].flat(),
    givenFor: JSON.stringify([url, issuer, clientId, scope]),
  };
}
