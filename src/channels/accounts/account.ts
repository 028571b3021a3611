import type { AccountConfig, Login } from "../../core/accounts.ts";
import type { GrantSource } from "./grants.ts";
import { oauthLogin } from "./oauth-login.ts";
import { passwordLogin } from "./password-login.ts";
import { presetOf } from "./providers.ts";

export interface Account {
  name: string;
  /** Empty only if the account is just a feed, and names none. */
  address: string;
  login: Login;
  imap?: string;
  smtp?: string;
  caldav?: string;
  /** The mail server whose `Authentication-Results` are believed. */
  trustResultsOf?: string;
}

export interface LoginSources {
  env: NodeJS.ProcessEnv;
  grants: GrantSource;
}

/** Connects to nothing and refuses nothing: what is wrong with a login is said when its secret is asked for. */
export function openAccount(name: string, config: AccountConfig, sources: LoginSources): Account {
  const preset = presetOf(config);
  const address = config.address ?? "";
  const user = config.user ?? address;
  return {
    name,
    address,
    login: config.clientId ? oauthLogin(name, user, config, sources) : passwordLogin(name, user, sources.env),
    imap: config.imap ?? preset.imap,
    smtp: config.smtp ?? preset.smtp,
    caldav: config.caldav ?? preset.caldav,
    trustResultsOf: config.trustResultsOf ?? preset.trustResultsOf,
  };
}
