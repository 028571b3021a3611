// The MCP authorization specification, step by step with the protocol's own client. Its `auth` would take all steps
// at once, and could neither wait for another node's refresh nor resume on another node.

import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  type FetchLike,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
  registerClient,
  resourceUrlFromServerUrl,
  selectClientAuthMethod,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from "@modelcontextprotocol/client";
import { Refusal } from "../../../core/errors.ts";
import { isLoopback } from "../../../core/loopback.ts";
import { keepSecret } from "../../../core/secrets.ts";
import { ASKING_MS, type Attempt, type Grant, type Registration } from "../../accounts/grants.ts";
import { guardedFetch, isSafeForSecrets, requireAllowed } from "./addresses.ts";
import type { Target } from "./target.ts";

/** Any other error may pass. */
const FINAL_ERRORS = /^(invalid_(grant|client|token|scope|target)|unauthorized_client|access_denied)$/;

/** Gives the page to open, and what `finish` needs. */
export async function begin(
  target: Target,
  redirectUri: string,
  state: string,
): Promise<{ url: string; attempt: Attempt }> {
  if (!isSafeForSecrets(target.url)) throw new Error("its token would travel in the clear. Use https in its `url`");
  const { metadata, resource, scope } = await discover(target);
  const { issuer, token_endpoint: tokenEndpoint } = metadata;
  for (const endpoint of [metadata.authorization_endpoint, tokenEndpoint]) await requireAllowed(endpoint, target.named);
  const client = target.clientId
    ? { client_id: target.clientId, client_secret: target.clientSecret }
    : await register(target, metadata, redirectUri, scope);
  keepSecret(client.client_secret);
  const { authorizationUrl, codeVerifier } = await startAuthorization(issuer, {
    metadata,
    clientInformation: client,
    redirectUrl: redirectUri,
    scope,
    state,
    resource,
  });
  const registration = {
    state,
    issuer,
    tokenEndpoint,
    resource,
    clientId: client.client_id,
    clientSecret: client.client_secret,
    authMethod: selectClientAuthMethod(client, metadata.token_endpoint_auth_methods_supported ?? []),
  };
  const sendsIssuer = metadata.authorization_response_iss_parameter_supported === true;
  const { givenFor } = target;
  return {
    url: authorizationUrl.href,
    attempt: { givenFor, registration, redirectUri, verifier: codeVerifier, sendsIssuer, begunAt: Date.now() },
  };
}

/** `answer` is the query that the browser came back with, whose `state` the caller has matched. */
export async function finish(target: Target, attempt: Attempt, answer: URLSearchParams): Promise<Grant> {
  const { registration, redirectUri, verifier, sendsIssuer, givenFor } = attempt;
  // Before anything else in the answer is believed, even an error.
  validateAuthorizationResponseIssuer({
    iss: answer.get("iss") ?? undefined,
    expectedIssuer: registration.issuer,
    issParameterSupported: sendsIssuer,
  });
  const code = answer.get("code");
  if (!code) throw new Error(`it was turned down (${answer.get("error_description") ?? answer.get("error")})`);
  const tokens = await exchangeAuthorization(registration.issuer, {
    ...callerOf(registration, target),
    authorizationCode: code,
    codeVerifier: verifier,
    redirectUri,
  });
  return { givenFor, registration, ...termsOf(tokens) };
}

export async function refresh(target: Target, grant: Grant): Promise<Grant> {
  const { registration, refreshToken } = grant;
  if (!registration || !refreshToken) return { ...grant, hasLapsed: true };
  try {
    const tokens = await refreshAuthorization(registration.issuer, { ...callerOf(registration, target), refreshToken });
    return { ...grant, ...termsOf(tokens) };
  } catch (error) {
    if (error instanceof OAuthError && FINAL_ERRORS.test(error.code)) return { ...grant, hasLapsed: true };
    throw error;
  }
}

async function discover(target: Target) {
  const challenge = await challengeOf(target);
  const fetchFn = guardedFetch(target.named);
  const described = await describeResource(target.url, challenge.resourceMetadataUrl, fetchFn);
  const resource = described?.resource ?? resourceUrlFromServerUrl(target.url).href;
  if (!checkResourceAllowed({ requestedResource: target.url, configuredResource: resource }))
    throw new Error(`it asks for a token that is meant for another server, ${resource}`);

  const offered = described?.authorization_servers ?? [target.url.origin];
  const bare = (address?: string) => address?.replace(/\/$/, "");
  const issuer = target.issuer ? offered.find((each) => bare(each) === bare(target.issuer)) : offered[0];
  // A client that was registered by hand is good at one authorization server, and its secret must reach no other.
  if (!issuer || (target.clientId && !target.issuer))
    throw new Error(`it signs in at ${offered.join(" or ")}. If that is right, name it as \`oauth.issuer\``);
  const metadata = await discoverAuthorizationServerMetadata(issuer, { fetchFn });
  if (!metadata) throw new Error("it offers no sign-in by OAuth. Give it a key under `headers`");
  if (!metadata.code_challenge_methods_supported?.includes("S256"))
    throw new Error("it does not declare PKCE with S256, which MCP requires. Give it a key under `headers`");

  const scopes = (target.scope ?? challenge.scope)?.split(" ") ?? described?.scopes_supported ?? [];
  // Alone, it would take the place of the server's default scopes.
  if (scopes.length > 0 && metadata.scopes_supported?.includes("offline_access")) scopes.push("offline_access");
  return { metadata, resource, scope: [...new Set(scopes)].join(" ") || undefined };
}

/** What the server tells a caller who has no token. */
async function challengeOf({ url, isSse }: Target): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await fetch(url, {
    ...(!isSse && { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }) }),
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    redirect: "manual",
    signal: AbortSignal.timeout(ASKING_MS),
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** Servers from before June 2025 have no such document, and are their own authorization servers. */
function describeResource(url: URL, resourceMetadataUrl: URL | undefined, fetchFn: FetchLike) {
  return discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl }, fetchFn).catch((error: unknown) => {
    if (resourceMetadataUrl || error instanceof Refusal) throw error;
    return undefined;
  });
}

function register(target: Target, metadata: AuthorizationServerMetadata, redirectUri: string, scope?: string) {
  if (!metadata.registration_endpoint)
    throw new Error(
      `it registers no clients by itself. Register one that returns to ${redirectUri}, and give its \`clientId\` and \`issuer\` under \`oauth\``,
    );
  const methods = metadata.token_endpoint_auth_methods_supported;
  const clientMetadata = {
    client_name: "Drover",
    application_type: isLoopback(new URL(redirectUri)) ? "native" : "web",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: ["none", "client_secret_post"].find((method) => methods?.includes(method)),
  };
  return registerClient(metadata.issuer, { metadata, clientMetadata, scope, fetchFn: guardedFetch(target.named) });
}

function callerOf(
  { issuer, tokenEndpoint, resource, clientId, clientSecret, authMethod }: Registration,
  target: Target,
) {
  return {
    metadata: { token_endpoint: tokenEndpoint } as AuthorizationServerMetadata,
    clientInformation: {
      issuer,
      client_id: clientId,
      client_secret: clientSecret,
      token_endpoint_auth_method: authMethod,
    },
    resource,
    fetchFn: guardedFetch(target.named),
  };
}

/** One with no stated life is used until it is refused. */
function termsOf({ access_token: accessToken, refresh_token: refreshToken = "", expires_in: seconds }: OAuthTokens) {
  keepSecret(accessToken);
  keepSecret(refreshToken);
  return { accessToken, refreshToken, expiresAt: seconds ? Date.now() + seconds * 1000 : Number.MAX_SAFE_INTEGER };
}
