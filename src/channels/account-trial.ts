import type { AccountConfig } from "../core/accounts.ts";
import { keepSecret } from "../core/secrets.ts";
import { type LoginSources, openAccount } from "./accounts/account.ts";
import { IN_THE_DATABASE } from "./accounts/grants.ts";
import { caldavSource } from "./calendar/sources/caldav.ts";
import { feedSource } from "./calendar/sources/feed.ts";
import { withImap } from "./email/mailbox/imap.ts";

/** Signs in, and reads no email. Returns what it found. */
export async function tryAccount(name: string, config: AccountConfig, env: NodeJS.ProcessEnv): Promise<string> {
  const refuse = (): Promise<never> => Promise.reject(IN_THE_DATABASE);
  const grants: LoginSources["grants"] = { read: refuse, renew: refuse };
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
