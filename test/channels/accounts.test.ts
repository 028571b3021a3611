import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { openAccount } from "../../src/channels/accounts/account.ts";
import { Grants } from "../../src/channels/accounts/grants.ts";
import { signIn } from "../../src/channels/accounts/sign-in.ts";
import { composeEmail } from "../../src/channels/email/mailbox/compose.ts";
import { searchMailbox } from "../../src/channels/email/mailbox/folders.ts";
import { sendEmail } from "../../src/channels/email/mailbox/send.ts";
import { watchMailbox } from "../../src/channels/email/mailbox/watch.ts";
import { accountsConfig } from "../../src/core/accounts.ts";
import { homeOf } from "../../src/core/home.ts";
import { redact, WITHHELD } from "../../src/core/secrets.ts";
import { openStore } from "../../src/store/store.ts";
import { Vault } from "../../src/store/vault.ts";
import { startMailServer } from "../support/mail-server.ts";
import { startOAuthServer } from "../support/oauth.ts";
import { createDatabase, startPostgres } from "../support/postgres.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { until } from "../support/until.ts";

const NAME = "lead-mail";
const LEAD = { person: "lead", address: "lead@example.com" };
const configOf = (settings) => accountsConfig.parse({ [NAME]: settings })[NAME];
let store;
beforeAll(async () => {
  const server = await startPostgres();
  store = await openStore({ url: await createDatabase(server.url) });
  return () => store.close().then(server.stop);
});
beforeEach(() => store.transact("work", ({ db }) => db.deleteFrom("settings").execute()).then(() => {}));

function surroundingsOf(env = {}) {
  const home = homeOf({ DROVER_HOME: temporaryFolder() });
  return { env, home, grants: new Grants(store, home, new Vault(home, env)) };
}
const open = (settings, env) => openAccount(NAME, configOf(settings), surroundingsOf(env));
const refusal = (code, words) => ({ code, message: expect.stringContaining(words) });
const inBrowser = { show: (url) => void fetch(url).catch(() => {}) };

async function setUp(settings = { imap: "mail.example.com" }, given = undefined) {
  const oauth = given ?? (await startOAuthServer());
  onTestFinished(oauth.close);
  const surroundings = surroundingsOf({ DROVER_ACCOUNT_LEAD_MAIL_CLIENT_SECRET: oauth.clientSecret });
  const config = configOf({ ...LEAD, ...oauth.settings, ...settings });
  const account = openAccount(NAME, config, surroundings);
  return {
    oauth,
    config,
    surroundings,
    account,
    signIn: (prompt = inBrowser) => signIn(NAME, config, surroundings, prompt),
    token: async () => (await account.login.secret()).accessToken,
  };
}

/** The sign-in page's address. Nothing is sent to it. */
async function signInPageOf(settings) {
  let page;
  const show = (url) => {
    page = new URL(url);
  };
  await signIn(NAME, configOf(settings), surroundingsOf(), { show, pasted: Promise.resolve("") }).catch(() => {});
  return page;
}

describe("providers", () => {
  test("one Google sign-in asks for a person's email and calendar, and only for Drover's own email", async () => {
    const own = { provider: "google", address: "drover@example.com", clientId: "id" };
    expect(open({ ...own, ...LEAD })).toMatchObject({
      imap: "imaps://imap.gmail.com",
      caldav: expect.stringContaining("/caldav/v2/lead%40example.com/"),
      trustResultsOf: "mx.google.com",
    });
    expect((await signInPageOf({ ...own, ...LEAD })).searchParams.get("scope")).toMatch(/mail.+ .+calendar$/);
    expect(open(own).caldav).toBeUndefined();
    expect((await signInPageOf(own)).searchParams.get("scope")).toBe("https://mail.google.com/");
  });

  test("an app password brings no Google calendar, and settings win over a preset", () => {
    const account = open({ ...LEAD, provider: "google", smtp: "relay.example.com:587", user: "other" });
    expect(account).toMatchObject({
      caldav: undefined,
      smtp: "smtp://relay.example.com:587",
      login: { user: "other" },
    });
  });

  test("Microsoft is asked in the account's tenant, for a lasting grant, with a redirect to localhost", async () => {
    const page = await signInPageOf({ ...LEAD, provider: "microsoft", clientId: "id", tenant: "example.com" });
    expect(page.pathname).toBe("/example.com/oauth2/v2.0/authorize");
    expect(page.searchParams.get("scope")).toContain("offline_access");
    expect(page.searchParams.get("redirect_uri")).toMatch(/^http:\/\/localhost:\d+$/);
  });
});

describe("passwords", () => {
  const secretOf = (typed) =>
    open({ ...LEAD, imap: "mail.example.com" }, { DROVER_ACCOUNT_LEAD_MAIL_PASSWORD: typed }).login.secret();

  test("an app password loses its spaces, and a passphrase keeps them", async () => {
    expect(await secretOf(" abcd efgh\u00a0ijkl mnop\n")).toEqual({ password: "abcdefghijklmnop" });
    expect(redact("abcdefghijklmnop")).toBe(WITHHELD);
    expect(await secretOf("a long pass phrase")).toEqual({ password: "a long pass phrase" });
  });

  test("a missing one names its variable", async () => {
    await expect(secretOf(undefined)).rejects.toThrow("DROVER_ACCOUNT_LEAD_MAIL_PASSWORD is not set");
  });
});

describe("signing in", () => {
  test("an account that is already open gets the grant, whose file only its owner can read, and a damaged file spoils nothing", async () => {
    const { oauth, signIn, token, surroundings } = await setUp();
    await expect(token()).rejects.toMatchObject(refusal("unauthorized", "drover sign-in lead-mail"));
    await signIn();
    const file = join(surroundings.home.accounts, "lead-mail.json");
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(oauth.addressOf(await token())).toBe(LEAD.address);
    expect(redact(await token())).toBe(WITHHELD);
    expect([oauth.refreshes, readdirSync(surroundings.home.accounts)]).toEqual([[], []]);

    writeFileSync(file, "{");
    expect(oauth.addressOf(await token())).toBe(LEAD.address);
  });

  test("without a browser the address is pasted, and an answer to another sign-in is not taken", async () => {
    const { oauth, signIn, token } = await setUp();
    const pasted = Promise.withResolvers();
    async function show(url) {
      const back = (await fetch(url, { redirect: "manual" })).headers.get("location");
      const stray = await fetch(`${new URL(back).origin}/?code=stray&state=other`);
      pasted.resolve(stray.status === 404 ? ` "${back}"\n` : "");
    }
    await signIn({ show, pasted: pasted.promise });
    expect(oauth.addressOf(await token())).toBe(LEAD.address);

    const stale = signIn({ show() {}, pasted: pasted.promise });
    await expect(stale).rejects.toMatchObject(refusal("invalid", "paste the whole address"));
  });

  test("a no, a box left unticked and a wrong client secret each say what to do", async () => {
    const { oauth, signIn, token, surroundings } = await setUp({ provider: "google" });
    oauth.behaviour.consents = false;
    await expect(signIn()).rejects.toMatchObject(refusal("unauthorized", "access_denied"));
    Object.assign(oauth.behaviour, { consents: true, scope: "profile" });
    await expect(signIn()).rejects.toThrow("tick every box");
    surroundings.env.DROVER_ACCOUNT_LEAD_MAIL_CLIENT_SECRET = "wrong";
    await expect(signIn()).rejects.toThrow("DROVER_ACCOUNT_LEAD_MAIL_CLIENT_SECRET");
    await expect(token()).rejects.toThrow("not signed in");
  });

  test("a grant is not used under other settings, and no endpoint beyond loopback goes without TLS", async () => {
    const { signIn, config, surroundings } = await setUp();
    await signIn();
    const secretWith = (token) =>
      openAccount(NAME, { ...config, oauth: { ...config.oauth, token } }, surroundings).login.secret();
    await expect(secretWith(`${config.oauth.token}/other`)).rejects.toThrow("under other settings");
    await expect(secretWith("http://login.example.com/token")).rejects.toThrow("Use https");
  });
});

describe("tokens", () => {
  test.each([true, false])("are refreshed once for all who ask, again and again (rotating: %s)", async (rotates) => {
    const { oauth, signIn, token } = await setUp();
    Object.assign(oauth.behaviour, { lifeSeconds: 1, rotates });
    await signIn();
    const together = new Set(await Promise.all([token(), token(), token()]));
    expect([together.size, oauth.refreshes.length]).toEqual([1, 1]);
    expect(together.has(await token())).toBe(false);
    expect(oauth.refreshes.map(redact)).toEqual([WITHHELD, WITHHELD]);
  });

  test("an outage passes, and a revoked grant takes a new sign-in", async () => {
    const { oauth, signIn, token } = await setUp();
    oauth.behaviour.lifeSeconds = 1;
    await signIn();
    oauth.close();
    await expect(token()).rejects.toMatchObject({ code: "unavailable" });
    await oauth.reopen();
    expect(oauth.addressOf(await token())).toBe(LEAD.address);
    oauth.revokeAll();
    await expect(token()).rejects.toMatchObject(refusal("unauthorized", "drover sign-in lead-mail"));
  });

  test("a slow refresh does not undo a sign-in that was made meanwhile", async () => {
    const { oauth, signIn, token } = await setUp();
    oauth.behaviour.lifeSeconds = 1;
    await signIn();
    oauth.behaviour.beforeAnswer = async () => {
      oauth.behaviour.lifeSeconds = 3600;
      await signIn();
    };
    const refreshed = await token();
    expect(await token()).not.toBe(refreshed);
  });

  test("open Dovecot and SMTP by XOAUTH2, from the moment of signing in until they are revoked", async () => {
    const oauth = await startOAuthServer();
    const mail = await startMailServer({ users: ["lead"], oauth });
    onTestFinished(mail.stop);
    const { account, signIn } = await setUp(mail.accountOf("lead"), oauth);
    const reports = [];
    const taken = [];
    const watching = new AbortController();
    onTestFinished(() => watching.abort());
    const watcher = { maxBytes: 10_000, cursor: async () => undefined, saveCursor: async () => {} };
    watchMailbox(
      account,
      { ...watcher, take: async (email) => taken.push(email), report: (problem) => reports.push(problem) },
      watching.signal,
    );
    expect(await until("a report", () => reports[0])).toContain("drover sign-in lead-mail");

    await signIn();
    await until("the connection", () => reports.includes(undefined));
    const email = await composeEmail({ key: "1", from: LEAD.address, to: [LEAD.address], subject: "Hi", text: "Hi" });
    await sendEmail(account, email);
    await until("the email", () => taken.length === 1);
    expect(mail.imapLog()).toContain("method=XOAUTH2");

    oauth.revokeAll();
    const revoked = refusal("unauthorized", "drover sign-in lead-mail");
    await expect(sendEmail(account, email)).rejects.toMatchObject(revoked);
    await expect(searchMailbox(account, { limit: 1, maxBytes: 10_000 })).rejects.toMatchObject(revoked);
  });
});
