// One tool server's sign-in: how it is made, and how its token gets onto requests.
// The grant is read for each request, so a new sign-in, or another node's refresh, counts at once.

import { messageOf, Refusal } from "../../../core/errors.ts";
import { clip, oneLine } from "../../../core/text.ts";
import type { McpServerConfig } from "../../../core/tool-config.ts";
import { type Attempt, type Grant, type GrantSource, isDue } from "../../accounts/grants.ts";
import { type Target, targetOf } from "./target.ts";

/** It quotes no server, so it taints nothing. */
export class SignInNeeded extends Refusal {
  /** The same for as long as one sign-in would mend it. */
  readonly topic: string;

  constructor(message: string, topic: string) {
    super("unauthorized", message);
    this.topic = topic;
  }
}

export interface LoginParts {
  grants: GrantSource;
  onNeed?(need: SignInNeeded): Promise<void>;
}

export class ToolLogin {
  /** Its grant's name, which `drover sign-in` takes too. */
  readonly account: string;
  readonly port: number | undefined;
  readonly #name: string;
  readonly #command: string;
  readonly #target: () => Target;

  /** `isAmbiguous` if a mailbox has the same name. */
  constructor(name: string, config: McpServerConfig, env: NodeJS.ProcessEnv, isAmbiguous: boolean) {
    this.account = `mcp:${name}`;
    this.port = config.oauth?.callbackPort;
    this.#name = name;
    const word = isAmbiguous ? this.account : name;
    this.#command = `drover sign-in ${/^[\w:.-]+$/.test(word) ? word : JSON.stringify(word)}`;
    this.#target = () => targetOf(config, env);
  }

  begin(redirectUri: string, state: string): Promise<{ url: string; attempt: Attempt }> {
    return this.#step((steps) => steps.begin(this.#target(), redirectUri, state));
  }

  finish(attempt: Attempt, answer: URLSearchParams): Promise<Grant> {
    return this.#step((steps) => steps.finish(this.#target(), attempt, answer));
  }

  /** A request that was answered with 401 has had no effect, so it is sent once more, after a refresh. */
  async fetch(url: string | URL, request: RequestInit | undefined, { grants, onNeed }: LoginParts): Promise<Response> {
    const target = this.#target();
    if (new URL(url).origin !== target.url.origin) throw new Error("it leads to another server");
    const fitting = (grant: Grant | undefined) => (grant?.givenFor === target.givenFor ? grant : undefined);
    const renew = async (old: Grant) =>
      fitting(
        await grants.renew(this.account, old, async () => (await import("./authorization.ts")).refresh(target, old)),
      );

    const saved = await grants.read(this.account);
    let grant = fitting(saved);
    if (grant?.refreshToken && !grant.hasLapsed && isDue(grant)) grant = await renew(grant);
    let response = await send(url, request, grant);
    if (!response && grant && !grant.hasLapsed) {
      grant = await renew(grant);
      response = await send(url, request, grant);
    }
    if (response) return response;

    const problem = grant
      ? `The sign-in to ${this.#name} has expired or was revoked`
      : `${this.#name} ${saved ? "was signed in under other settings" : "needs a sign-in"}`;
    const need = new SignInNeeded(
      `${problem}. The owner signs in with \`${this.#command}\`, or under Connections in the console.`,
      `sign-in ${this.account} ${saved?.registration?.state} ${problem}`,
    );
    await onNeed?.(need);
    throw need;
  }

  async #step<Result>(take: (steps: typeof import("./authorization.ts")) => Promise<Result>): Promise<Result> {
    try {
      return await take(await import("./authorization.ts"));
    } catch (error) {
      const why =
        error instanceof TypeError && error.cause
          ? `it cannot be reached (${messageOf(error.cause)})`
          : messageOf(error);
      throw new Refusal("invalid", `Cannot sign in to ${this.#name}: ${clip(oneLine(why), 500).replace(/\.$/, "")}.`);
    }
  }
}

/** Nothing if it takes another token. */
async function send(url: string | URL, request: RequestInit | undefined, grant?: Grant): Promise<Response | undefined> {
  if (grant?.hasLapsed) return undefined;
  const headers = new Headers(request?.headers);
  if (grant) headers.set("authorization", `Bearer ${grant.accessToken}`);
  const response = await fetch(url, { ...request, headers, redirect: "manual" });
  if (response.status !== 401) return response;
  await response.body?.cancel();
  return undefined;
}
