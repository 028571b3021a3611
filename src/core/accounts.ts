// The `accounts` of config.yaml: mailboxes and calendars, each Drover's own or one person's.
import { z } from "zod";
import { amount, listOf, named, section, text, url } from "./config-values.ts";

export const emailAddress = text
  .transform((typed) => (/<([^<>]*)>$/.exec(typed)?.[1] ?? typed).replace(/^mailto:/i, "").toLowerCase())
  .refine((address) => z.regexes.html5Email.test(address), "must be an email address, such as name@example.com");

/** A bare host name means TLS, from the start or, on the ports that are known for it, by STARTTLS. */
const server = (scheme: "imap" | "smtp") =>
  text
    .transform((typed) =>
      typed.includes("://") ? typed : `${scheme}${/:(25|143|587)$/.test(typed) ? "" : "s"}://${typed}`,
    )
    .refine((typed) => {
      const { protocol, hostname, password } = URL.parse(typed) ?? {};
      return (protocol === `${scheme}:` || protocol === `${scheme}s:`) && hostname && !password;
    }, `must look like ${scheme}s://mail.example.com or ${scheme}://mail.example.com:PORT, with no password`);

const account = section({
  person: text.optional().describe("Whose account it is. The one account without a person is Drover's own"),
  address: emailAddress.optional().describe("The account's email address"),
  user: text.optional().describe("The login name, if it differs from the address"),
  provider: z
    .enum(["google", "microsoft"], "must be google or microsoft")
    .optional()
    .describe("Use this provider's servers, in place of `imap`, `smtp` and `caldav`"),
  clientId: text.optional().describe("The OAuth2 client id, for `drover sign-in`"),
  tenant: text.optional().describe("The Microsoft tenant. The default is `common`"),
  oauth: section({
    authorize: url.describe("The authorization endpoint"),
    token: url.describe("The token endpoint"),
    scopes: listOf(text).describe("The scopes to ask for"),
  })
    .optional()
    .describe("The OAuth2 settings of any other provider"),
  imap: server("imap").optional().describe("The IMAP server. `imaps://` means TLS, and `imap://` means STARTTLS"),
  smtp: server("smtp").optional().describe("The SMTP server. `smtps://` means TLS, and `smtp://` means STARTTLS"),
  caldav: url.optional().describe("The address of a CalDAV server"),
  feed: text
    .transform((typed) => typed.replace(/^webcals?:/i, "https:"))
    .pipe(url)
    .optional()
    .describe("The address of a read-only calendar feed (.ics)"),
  trustResultsOf: text
    .optional()
    .describe(
      "The receiving server's name in `Authentication-Results`, if Drover should also trust that server's DMARC check",
    ),
  dns: text
    .refine(
      (typed) => /^(\d+(\.\d+){3}|\[[\da-f:]+\])(:\d+)?$/i.test(typed),
      "must be an IP address, such as 192.0.2.1:53",
    )
    .optional()
    .describe("A DNS server to use in place of the machine's"),
  pollSeconds: amount
    .refine((seconds) => seconds > 0 && seconds <= 86_400, "must be above 0, and at most 86400")
    .default(300)
    .describe("How often to poll the calendar"),
}).superRefine((entry, context) => {
  const { person, address, provider, imap, smtp, caldav, feed } = entry;
  if (!(provider ?? imap ?? caldav ?? feed)) context.addIssue("needs a `provider`, `imap`, `caldav` or `feed`");
  else if (!address && (provider ?? imap ?? caldav)) context.addIssue("needs its `address`");
  else if (!person && (caldav ?? feed)) context.addIssue("has a calendar, so it needs the `person` whose it is");
  else if (!person && !(provider ?? smtp))
    context.addIssue("has no `person`, so it is Drover's own, and needs `smtp` to answer");
});

export const accountsConfig = named(account)
  .refine(
    (all) => Object.keys(all).every((name) => /^[a-z][a-z0-9-]*$/i.test(name)),
    "may be named only with letters, digits and -",
  )
  .refine(
    (all) => Object.values(all).filter(({ person }) => !person).length <= 1,
    "may have only one account without a `person`, which is Drover's own",
  );

export type AccountConfig = z.infer<typeof account>;

/** How Drover gets into an account. A `Refusal` names what is missing or revoked, and the remedy. */
export interface Login {
  user: string;
  /** Asked before each connection or request, since a token lasts only an hour. */
  secret(): Promise<{ password: string } | { accessToken: string }>;
  /** What to tell a person when the server turns that secret down. */
  remedy: string;
}

/** Who has what connected. People are named by their ids. */
export interface Holdings {
  hasPersonal: boolean;
  canSend: boolean;
  inboxes: string[];
  calendars: string[];
  /** The address that their email goes out from: their own, or else Drover's. */
  senderFor(person: string): string | undefined;
}
