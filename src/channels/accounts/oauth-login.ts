// The grant is read each time, so a new sign-in reaches a running server.
import type { AccountConfig, Login } from "../../core/accounts.ts";
import { Refusal } from "../../core/errors.ts";
import type { LoginSources } from "./account.ts";
import { type Grant, isDue } from "./grants.ts";

export function oauthLogin(name: string, user: string, config: AccountConfig, { env, grants }: LoginSources): Login {
  let asking: Promise<{ accessToken: string }> | undefined;

  async function currentToken(): Promise<{ accessToken: string }> {
    const { OAuthClient } = await import("./oauth-client.ts");
    const client = new OAuthClient(name, config, env);
    function usable(grant: Grant | undefined): Grant {
      if (grant?.givenFor === client.givenFor) return grant;
      const problem = grant ? "was signed in under other settings" : "is not signed in";
      throw new Refusal("unauthorized", `${user} ${problem}. Run \`drover sign-in ${name}\`.`);
    }
    const grant = usable(await grants.read(name));
    const { accessToken } = isDue(grant)
      ? usable(await grants.renew(name, grant, (old) => client.refresh(old)))
      : grant;
    return { accessToken };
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
