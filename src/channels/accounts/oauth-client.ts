// The talk with an OAuth2 server: the sign-in page's address, and codes and refresh tokens turned into grants.
import * as oauth from "oauth4webapi";
import type { AccountConfig } from "../../core/accounts.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { isLocalhost } from "../../core/loopback.ts";
import { keepSecret } from "../../core/secrets.ts";
import { ASKING_MS, type Grant } from "./grants.ts";
import { presetOf } from "./providers.ts";
import { variableOf } from "./variables.ts";

const USUAL_LIFE_SECONDS = 3600;
const PASSING_ERRORS = new Set(["temporarily_unavailable", "server_error", "slow_down"]);

export class OAuthClient {
  readonly givenFor: string;
  readonly #name: string;
  readonly #config: AccountConfig;
  readonly #user: string;
  readonly #authorize: string;
  readonly #scopes: string[];
  readonly #server: oauth.AuthorizationServer;
  readonly #client: oauth.Client;
  readonly #proof: oauth.ClientAuth;

  constructor(name: string, config: AccountConfig, env: NodeJS.ProcessEnv) {
    const preset = presetOf(config).oauth;
    const endpoints = config.oauth ?? preset;
    if (!config.clientId)
      throw new Refusal(
        "invalid",
        `accounts.${name} has no \`clientId\`, so it logs in with ${variableOf(name, "PASSWORD")}. Add one to sign in.`,
      );
    if (!endpoints)
      throw new Refusal("invalid", `accounts.${name} has a \`clientId\`, so it needs a \`provider\` or \`oauth\`.`);
    for (const url of [new URL(endpoints.authorize), new URL(endpoints.token)]) {
      if (url.protocol !== "https:" && !isLocalhost(url))
        throw new Refusal("invalid", `accounts.${name}.oauth would send secrets in the clear. Use https for ${url}.`);
    }
    const secret = env[variableOf(name, "CLIENT_SECRET")]?.trim();
    keepSecret(secret);
    this.#name = name;
    this.#config = config;
    this.#user = config.user ?? config.address ?? "";
    this.#authorize = endpoints.authorize;
    this.#scopes = endpoints.scopes.length > 0 ? endpoints.scopes : (preset?.scopes ?? []);
    this.#server = { issuer: new URL(endpoints.authorize).origin, token_endpoint: endpoints.token };
    this.#client = { client_id: config.clientId };
    this.#proof = secret ? oauth.ClientSecretPost(secret) : oauth.None();
    this.givenFor = [this.#user, config.clientId, endpoints.token, ...this.#scopes].join(" ");
  }

  /** `finish` takes the query that the browser comes back with. */
  async begin(redirectUri: string, state: string) {
    const verifier = oauth.generateRandomCodeVerifier();
    const page = new URL(this.#authorize);
    const parameters = {
      ...presetOf(this.#config).signInParameters,
      client_id: this.#client.client_id,
      response_type: "code",
      redirect_uri: redirectUri,
      scope: this.#scopes.join(" "),
      login_hint: this.#user,
      state,
      code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
    };
    for (const [key, value] of Object.entries(parameters)) if (value) page.searchParams.set(key, value);

    const finish = async (answer: URLSearchParams): Promise<Grant> => {
      const tokens = await this.#ask(() => {
        // The settings name no issuer to compare it with, and each sign-in talks to one server only.
        answer.delete("iss");
        const code = oauth.validateAuthResponse(this.#server, this.#client, answer, state);
        const caller = [this.#server, this.#client, this.#proof] as const;
        return oauth.authorizationCodeGrantRequest(...caller, code, redirectUri, verifier, requestOptions());
      });
      this.#requireAllScopes(tokens.scope);
      if (tokens.refresh_token) return this.#grantOf(tokens, tokens.refresh_token);
      throw new Refusal(
        "invalid",
        `The sign-in brought no refresh token, so it would not last. Add \`offline_access\` to accounts.${this.#name}.oauth.scopes.`,
      );
    };
    return { url: page.href, finish };
  }

  async refresh({ refreshToken }: Grant): Promise<Grant> {
    const tokens = await this.#ask(() =>
      oauth.refreshTokenGrantRequest(this.#server, this.#client, this.#proof, refreshToken, requestOptions()),
    );
    return this.#grantOf(tokens, tokens.refresh_token ?? refreshToken);
  }

  async #ask(request: () => Promise<Response>): Promise<oauth.TokenEndpointResponse> {
    try {
      const tokens = await oauth.processGenericTokenEndpointResponse(
        this.#server,
        this.#client,
        await withoutIdToken(await request()),
      );
      keepSecret(tokens.access_token);
      keepSecret(tokens.refresh_token);
      return tokens;
    } catch (error) {
      throw this.#refusalOf(error);
    }
  }

  #grantOf(tokens: oauth.TokenEndpointResponse, refreshToken: string): Grant {
    const expiresAt = Date.now() + (tokens.expires_in ?? USUAL_LIFE_SECONDS) * 1000;
    return { givenFor: this.givenFor, refreshToken, accessToken: tokens.access_token, expiresAt };
  }

  /** Google lets a person tick some of the boxes and not others. */
  #requireAllScopes(granted: string | undefined): void {
    if (this.#config.provider !== "google" || granted === undefined) return;
    const missing = this.#scopes.filter((scope) => !granted.split(" ").includes(scope));
    if (missing.length === 0) return;
    throw new Refusal(
      "forbidden",
      `Google did not grant ${missing.join(" or ")}. Run \`drover sign-in ${this.#name}\` again, and tick every box.`,
    );
  }

  #refusalOf(error: unknown): Refusal {
    const isAnswer = error instanceof oauth.ResponseBodyError || error instanceof oauth.AuthorizationResponseError;
    const why = isAnswer ? [error.error, error.error_description].filter(Boolean).join(": ") : messageOf(error);
    const isPassing = isAnswer
      ? PASSING_ERRORS.has(error.error) || ("status" in error && error.status === 429)
      : !(error instanceof oauth.WWWAuthenticateChallengeError);
    if (isPassing)
      return new Refusal("unavailable", `${this.#server.issuer} gives no token for ${this.#user} now (${why}).`);
    const remedy =
      isAnswer && ["invalid_grant", "access_denied", "interaction_required"].includes(error.error)
        ? `Run \`drover sign-in ${this.#name}\` again.`
        : `Check accounts.${this.#name}.clientId and ${variableOf(this.#name, "CLIENT_SECRET")}.`;
    return new Refusal("unauthorized", `The sign-in of ${this.#user} was turned down (${why}). ${remedy}`);
  }
}

// Plain HTTP has been limited to loopback by then.
const requestOptions = () => ({ signal: AbortSignal.timeout(ASKING_MS), [oauth.allowInsecureRequests]: true });

/** Drover has no use for an ID token, and the library would reject one whose issuer it was not told. */
async function withoutIdToken(response: Response): Promise<Response> {
  if (!response.ok) return response;
  const body = await response.json().catch(() => ({}));
  return Response.json({ ...(body as object), id_token: undefined });
}
