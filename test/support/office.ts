// A Drover with its own address, and its owner's inbox and calendar, on real servers.
import PostalMime from "postal-mime";
import { afterAll, beforeAll, beforeEach, inject } from "vitest";
import { compose, startDns } from "./dkim.ts";
import { Drover } from "./drover.ts";
import { startMailServer } from "./mail-server.ts";
import { POLL_SECONDS, polledBy } from "./polling.ts";
import { startRadicale } from "./radicale.ts";
import { obedientRouter } from "./scripted-model.ts";
import { until } from "./until.ts";

export function shareOffice({ hasCalendar = true, ...settings } = {}) {
  const office = {
    /** Signed by its sender's domain unless `isSigned` is false. Resolves to its Message-ID. */
    async write({ isSigned = true, tamper = (raw) => raw, ...fields }) {
      const messageId = `<${crypto.randomUUID()}@example.com>`;
      const message = { from: "dev@example.com", to: "drover@example.com", subject: "A matter", messageId, ...fields };
      const raw = await compose(message);
      const signed = isSigned ? await office.dns.sign(raw, message.from.split("@")[1]) : raw;
      office.mail.deliver(fields.deliverTo ?? message.to.split("@")[0], tamper(signed));
      return message.messageId;
    },

    sent: () =>
      Promise.all(
        office.mail.sent.map(async ({ raw, to }) => ({ ...(await PostalMime.parse(raw)), raw, envelope: to })),
      ),

    nextEmail: (words) =>
      until(`an email with "${words}"`, async () => (await office.sent()).find(({ text }) => text?.includes(words))),

    events: (words) => office.drover.get(`/events?limit=1000&about=${encodeURIComponent(words)}`),

    eventWith: (words) =>
      until(`a verdict on "${words}"`, async () =>
        (await office.events(words)).findLast(({ verdict }) => verdict !== "pending"),
      ),
  };

  beforeAll(async () => {
    const users = ["drover", "lead", "dev"];
    const [mail, dns, radicale] = await Promise.all([
      startMailServer({ users }),
      startDns(),
      hasCalendar ? startRadicale({ users: ["lead"] }) : undefined,
    ]);
    Object.assign(office, { mail, dns, radicale });
    mail.deliver(
      "drover",
      await dns.sign(await compose({ from: "dev@example.com", to: "drover@example.com", text: "from before" })),
    );
    const config = {
      ...settings,
      timezone: "Europe/Berlin",
      people: { lead: { role: "owner", email: "lead@example.com" }, dev: { email: "Dev@Example.com", api: "dev" } },
      accounts: {
        drover: { ...mail.accountOf("drover"), dns: dns.address },
        inbox: { person: "lead", ...mail.accountOf("lead"), dns: dns.address },
        diary: radicale && {
          person: "lead",
          address: "lead@example.com",
          caldav: radicale.url,
          pollSeconds: POLL_SECONDS,
        },
      },
    };
    const env = {
      TZ: "America/Los_Angeles",
      DROVER_ACCOUNT_DROVER_PASSWORD: mail.passwordOf("drover"),
      DROVER_ACCOUNT_INBOX_PASSWORD: mail.passwordOf("lead"),
      DROVER_ACCOUNT_DIARY_PASSWORD: radicale?.passwordOf("lead"),
    };
    office.drover = await Drover.prepare(inject("backend"), { config, env, hasClock: hasCalendar });
    /** For changes that Drover should hear of at once. */
    office.calendar = radicale && polledBy(office.drover, radicale);
    await office.drover.start();
    for (const user of ["drover", "lead"]) await office.isWatching(user);
  });
  beforeEach(() => {
    Object.assign(office.drover.model, { router: obedientRouter, requests: [] });
    office.mail.sent.length = 0;
  });
  afterAll(async () => {
    await office.drover?.dispose();
    await Promise.all([office.mail, office.dns, office.radicale].map((server) => server?.stop()));
  });

  /** A first connection passes over what is there, so only an email that gets through shows that it has been made. */
  office.isWatching = (user) =>
    until(`${user}'s mailbox to be watched`, async () => {
      await office.write({
        from: "probe@other.example",
        to: `${user}@example.com`,
        subject: `probe ${user}`,
        headers: { "Auto-Submitted": "auto-generated" },
      });
      return (await office.events(`probe ${user}`)).length > 0;
    });
  return office;
}
