import type { AccountConfig } from "../core/accounts.ts";
import { Refusal } from "../core/errors.ts";
import { keepSecret } from "../core/secrets.ts";
import { type LoginSources, openAccount } from "./accounts/account.ts";
import { caldavSource } from "./calendar/sources/caldav.ts";
import { feedSource } from "./calendar/sources/feed.ts";
import { withImap } from "./email/mailbox/imap.ts";

const IN_THE_DATABASE = new Refusal("unavailable", "It signs in by OAuth2, which only the running server tries.");

/** Signs in, and reads no email. Returns what it found. */
export async function tryAccount(name: string, config: AccountConfig, env: NodeJS.ProcessEnv): Promise<string> {
  const refuse = (): Promise<never> => Promise.reject(IN_THE_DATABASE);
  const grants: LoginSources["grants"] = { read: refuse, replace: refuse };
  const account = openAccount(name, config, { env, grants });
  keepSecret(config.feed);
  if (config.feed) await feedSource(config.feed).list();
  if (!account.imap && !account.caldav) return config.feed ? "Its feed was read." : "It only sends.";
  try {
    await account.login.secret();
  } catch (error) {
    if (error === IN_THE_DATABASE) return IN_THE_DATABASE.message;
    throw error;
  }
  if (account.imap) await withImap(account, async () => {});
  if (account.caldav) await caldavSource(account.caldav, account.login).list();
  return "Signed in.";
}
