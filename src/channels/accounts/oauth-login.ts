// The grant is read each time, so a new sign-in reaches a running server.
import type { AccountConfig, Login } from "../../core/accounts.ts";
import { Refusal } from "../../core/errors.ts";
import type { LoginSources } from "./account.ts";

// A token must outlast the request that it is fetched for.
const SPARE_MS = 120_000;

export function oauthLogin(name: string, user: string, config: AccountConfig, { env, grants }: LoginSources): Login {
  // A refresh token that rotates may be spent only once, however many ask.
  let asking: Promise<{ accessToken: string }> | undefined;

  async function currentToken(): Promise<{ accessToken: string }> {
    const { OAuthClient } = await import("./oauth-client.ts");
    const client = new OAuthClient(name, config, env);
    const grant = await grants.read(name);
    if (grant?.givenFor !== client.givenFor) {
      const problem = grant ? "was signed in under other settings" : "is not signed in";
      throw new Refusal("unauthorized", `${user} ${problem}. Run \`drover sign-in ${name}\`.`);
    }
    if (grant.expiresAt - SPARE_MS > Date.now()) return { accessToken: grant.accessToken };
    const fresh = await client.refresh(grant);
    await grants.replace(name, grant, fresh);
    return { accessToken: fresh.accessToken };
  }

  return {
    user,
    remedy: `Run \`drover sign-in ${name}\`, and sign in as ${user}.`,
    secret() {
      asking ??= currentToken().finally(() => {
        asking = undefined;
      });
      return asking;
    },
  };
}
