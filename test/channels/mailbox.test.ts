import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { ImapFlow } from "imapflow";
import PostalMime from "postal-mime";
import { describe, expect, onTestFinished, test } from "vitest";
import { composeEmail } from "../../src/channels/email/mailbox/compose.ts";
import {
  hasDraft,
  keepAsSent,
  removeDraft,
  saveDraft,
  searchMailbox,
} from "../../src/channels/email/mailbox/folders.ts";
import { sendEmail } from "../../src/channels/email/mailbox/send.ts";
import { Undeliverable } from "../../src/core/channel.ts";
import { Refusal } from "../../src/core/errors.ts";
import { startRelay } from "../support/mail-relay.ts";
import { startMailServer } from "../support/mail-server.ts";
import { temporaryFolder } from "../support/temporary.ts";

const compose = (more = {}) =>
  composeEmail({
    key: "reply-1",
    from: "lead@example.com",
    to: ["dev@example.com"],
    subject: "Totals",
    text: "They are rounded now.",
    isAutomatic: false,
    ...more,
  });
const read = async (more) => PostalMime.parse((await compose(more)).raw);
const headerOf = (email, name) => email.headers.find(({ key }) => key === name)?.value;
const refusal = (code, words) => ({ code, message: expect.stringContaining(words) });

async function setUp(options = {}) {
  const mail = await startMailServer({ users: ["lead", "dev"], ...options });
  onTestFinished(mail.stop);
  const accountWith = (password) => ({
    name: "lead",
    ...mail.accountOf("lead"),
    login: { user: "lead@example.com", secret: async () => ({ password }), remedy: "Mend the password." },
  });
  return { mail, accountWith, account: accountWith(mail.passwordOf("lead")) };
}

/** What the person does in their own mail program. */
async function asLead(mail, act) {
  const { address, imap } = mail.accountOf("lead");
  const auth = { user: address, pass: mail.passwordOf("lead") };
  const client = new ImapFlow({ host: "127.0.0.1", port: Number(new URL(imap).port), auth, logger: false });
  await client.connect();
  await act(client);
  await client.logout();
}

function certificateFor(host) {
  const cwd = temporaryFolder();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=mail";
  execFileSync("openssl", [...request.split(" "), "-addext", `subjectAltName=IP:${host}`], { cwd, stdio: "ignore" });
  return { key: readFileSync(join(cwd, "key"), "utf8"), cert: readFileSync(join(cwd, "cert"), "utf8") };
}

describe("composing", () => {
  test("the key alone decides the Message-ID", async () => {
    const { messageId } = await compose();
    expect((await read({ text: "Other words" })).messageId).toBe(messageId);
    expect((await compose({ key: "reply-2" })).messageId).not.toBe(messageId);
  });

  test("a reply joins its thread, carries its files, and says if it is automatic", async () => {
    const references = Array.from({ length: 50 }, (_, index) => `${index}@example.com`);
    const email = await read({
      from: "Drover, 助手 <drover@example.com>",
      subject: "Re: Größe",
      html: "<p>Done</p>",
      inReplyTo: "<last@example.com>",
      references,
      files: [{ name: "änderung.patch", content: new Uint8Array([0, 10, 255]) }],
      isAutomatic: true,
    });
    expect(email).toMatchObject({
      from: { name: "Drover, 助手" },
      subject: "Re: Größe",
      inReplyTo: "<last@example.com>",
    });
    expect(email.references).toMatch(/^<0@example.com> <32@.* <last@example.com>$/);
    expect(email.attachments[0].filename).toBe("änderung.patch");
    expect([...new Uint8Array(email.attachments[0].content)]).toEqual([0, 10, 255]);
    expect(headerOf(email, "auto-submitted")).toBe("auto-replied");
    expect(headerOf(email, "x-auto-response-suppress")).toBe("All");
    expect(headerOf(await read(), "auto-submitted")).toBeUndefined();
  });

  test("a scheduling message is an alternative to the text, and names its method", async () => {
    const ics = "BEGIN:VCALENDAR\r\nMETHOD:REPLY\r\nSUMMARY:Größe\r\nEND:VCALENDAR\r\n";
    const { raw } = await compose({ scheduling: { method: "REPLY", ics, to: ["dev@example.com"] } });
    expect(String(raw)).toMatch(/multipart\/alternative.*text\/plain.*text\/calendar; charset=utf-8; method=REPLY/s);
    const [calendar] = (await PostalMime.parse(raw)).attachments;
    expect(Buffer.from(calendar.content).toString()).toContain("SUMMARY:Größe");
  });

  test("a line break adds no header and no reader", async () => {
    const extra = "\r\nBcc: other@example.com";
    const { raw, to } = await compose({
      subject: `Totals${extra}`,
      inReplyTo: `<a@example.com>${extra}`,
      references: [`<a@example.com>${extra}`],
      files: [{ name: `a${extra}`, type: `text/plain${extra}`, content: "a" }],
    });
    expect(String(raw)).not.toMatch(/^(Bcc|References|In-Reply-To):/im);
    expect(to).toEqual(["dev@example.com"]);
    for (const address of [
      `dev@example.com${extra}`,
      `Dev${extra} <dev@example.com>`,
      "a@example.com, b@example.com",
    ]) {
      await expect(compose({ to: [address] })).rejects.toThrow("is not one email address");
      await expect(compose({ from: address })).rejects.toThrow("is not one email address");
    }
  });

  test("a path is only ever text", async () => {
    const path = import.meta.filename;
    const email = await read({
      text: path,
      html: `<img src="file://${path}">`,
      files: [{ name: path, path, content: path }],
    });
    expect(email.text.trim()).toBe(path);
    expect(email.attachments.map(({ content }) => Buffer.from(content).toString())).toEqual([path]);
  });
});

describe("sending", () => {
  test("the server gets the email as it was composed", async () => {
    const { mail, account } = await setUp();
    const email = await compose({ to: ["Dev <dev@example.com>", "out@example.org"], text: "One\n.\nTwo\n" });
    await sendEmail(account, email);
    expect(mail.sent).toEqual([{ from: account.address, to: ["dev@example.com", "out@example.org"], raw: email.raw }]);
    expect(mail.messagesIn("dev")).toHaveLength(1);
  });

  test("a refusal means that nobody got it, and says whether later may help", async () => {
    const { mail, account, accountWith } = await setUp();
    const email = await compose();
    await expect(sendEmail(accountWith("wrong"), email)).rejects.toMatchObject(refusal("unauthorized", "Mend the"));
    const partly = await compose({ to: ["dev@example.com", "nobody@example.com"] });
    await expect(sendEmail(account, partly)).rejects.toMatchObject(refusal("forbidden", "nobody@example.com"));
    await expect(sendEmail(account, partly)).rejects.toBeInstanceOf(Undeliverable);
    mail.faults.rejectWith = 451;
    await expect(sendEmail(account, email)).rejects.toMatchObject(refusal("unavailable", "451"));
    mail.faults.rejectWith = 554;
    await expect(sendEmail(account, email)).rejects.toMatchObject(refusal("forbidden", "554"));
    await mail.goDown();
    await expect(sendEmail(account, email)).rejects.toMatchObject(refusal("unavailable", "Nothing was sent"));
    expect(mail.sent).toEqual([]);
  });

  test("a server that hangs up once it has the email is no refusal", async () => {
    const { mail, account } = await setUp();
    mail.faults.hangUp = true;
    const error = await sendEmail(account, await compose()).catch((thrown) => thrown);
    expect(error.message).toContain("did not say whether");
    expect(error).not.toBeInstanceOf(Refusal);
    expect(mail.sent).toHaveLength(1);
  });

  test("no password goes to a server without TLS, unless it is at the usual loopback address", async () => {
    const { mail, account } = await setUp({ host: "127.0.0.2" });
    await expect(sendEmail(account, await compose())).rejects.toThrow("only over TLS");
    await expect(hasDraft(account, await compose())).rejects.toThrow("only over TLS");
    expect(mail.smtpLogins).toEqual([]);
    expect(mail.imapLog()).not.toContain("lead@example.com");
  });

  test.each(["STARTTLS", "TLS from the start"])("%s works, and only with a trusted certificate", async (way) => {
    const host = "127.0.0.2";
    const tls = certificateFor(host);
    const { mail, account } = await setUp({ host, tls: way === "STARTTLS" ? tls : undefined });
    if (way !== "STARTTLS")
      for (const protocol of ["imap", "smtp"]) account[protocol] = (await startRelay(account[protocol], { tls })).url;
    const email = await compose();
    await expect(sendEmail(account, email)).rejects.toMatchObject(refusal("unavailable", "certificate"));
    await expect(saveDraft(account, email)).rejects.toMatchObject(refusal("unavailable", "certificate"));
    expect(mail.smtpLogins).toEqual([]);

    const usual = getCACertificates();
    onTestFinished(() => setDefaultCACertificates(usual));
    setDefaultCACertificates([tls.cert]);
    await sendEmail(account, email);
    await saveDraft(account, email);
    expect([mail.sent.length, mail.messagesIn("lead", "Drafts").length]).toEqual([1, 1]);
  });
});

describe("folders", () => {
  test("a draft is saved once, in whatever folder the server marks for drafts", async () => {
    const settings = `namespace inbox {
      mailbox Drafts {
        special_use =
      }
      mailbox Unfinished {
        auto = subscribe
        special_use = \\Drafts
      }
    }`;
    const { mail, account } = await setUp({ settings });
    const email = await compose();
    expect(await hasDraft(account, email)).toBe(false);
    await Promise.all([saveDraft(account, email), saveDraft(account, email)]);
    await saveDraft(account, email);
    expect(mail.messagesIn("lead", "Unfinished")).toEqual([{ raw: email.raw, flags: ["\\Draft", "\\Seen"] }]);
    expect(await hasDraft(account, email)).toBe(true);
  });

  test("a draft that its server keeps only as HTML is still Drover's, until its words or links change", async () => {
    const { mail, account } = await setUp();
    const text = "Hello,\n\nR&D says 1 < 2.\n> Really?\nSee https://example.com/a";
    const page = (link) =>
      `<html><head><style>p {}</style></head><body><div>Hello,<br><br>R&amp;D says 1 &lt; 2.<br>&gt;&nbsp;Really?<br>See ${link}</div></body></html>`;
    for (const [key, html, isOurs] of [
      ["same", page('<a href="https://example.com/a">https://example.com/a</a>'), true],
      ["words", page("https://example.com/b"), false],
      ["link", page('<a href="https://example.com/b">https://example.com/a</a>'), false],
    ]) {
      mail.deliver("lead", (await compose({ key, text: undefined, html })).raw, { folder: "Drafts" });
      expect(await hasDraft(account, await compose({ key, text })), key).toBe(isOurs);
    }
  });

  test("a draft that was edited under the same Message-ID is no longer Drover's, and is not removed", async () => {
    const { mail, account } = await setUp();
    const edits = {
      text: (raw) => raw.replace("rounded now", "not rounded"),
      subject: (raw) => raw.replace("Totals", "Sums"),
      recipient: (raw) => raw.replace("dev@", "lead@"),
      copy: (raw) => `Bcc: out@example.org\r\n${raw}`,
      file: async () => (await compose({ key: "file", files: [{ name: "a.txt", content: "a" }] })).raw,
    };
    for (const [key, edit] of Object.entries(edits)) {
      const email = await compose({ key });
      mail.deliver("lead", await edit(String(email.raw)), { folder: "Drafts" });
      expect(await hasDraft(account, email), key).toBe(false);
    }
    const email = await compose({ key: "text" });
    mail.deliver("lead", `X-Server: mine\r\n${String(email.raw).replace("are ", "are\r\n")}`, { folder: "Drafts" });
    expect(await hasDraft(account, email)).toBe(false);
    await removeDraft(account, email);
    const left = mail.messagesIn("lead", "Drafts").map(({ raw }) => String(raw));
    expect(left).toHaveLength(5);
    expect(left.join()).not.toContain("X-Server");
  });

  test.each([
    ["with UIDPLUS", "", 1],
    ["without it", "imap_capability = IMAP4rev1 SPECIAL-USE", 2],
  ])("removing a draft spares one that the person has marked as deleted, %s", async (_, settings, left) => {
    const { mail, account } = await setUp({ settings });
    await asLead(mail, (client) => client.append("Drafts", "Subject: Mine\r\n\r\nHm\r\n", ["\\Deleted"]));
    const email = await compose();
    await saveDraft(account, email);
    await removeDraft(account, email);
    await removeDraft(account, email);
    expect(await hasDraft(account, email)).toBe(false);
    const drafts = mail.messagesIn("lead", "Drafts").map(({ raw }) => String(raw));
    expect(drafts).toHaveLength(left);
    expect(drafts).toContainEqual(expect.stringContaining("Mine"));
  });

  test("a sent email is kept once, and not at all where the provider keeps it", async () => {
    const { mail, account } = await setUp();
    const email = await compose();
    await keepAsSent({ ...account, smtp: "smtps://smtp.gmail.com" }, email);
    expect(mail.messagesIn("lead", "Sent")).toEqual([]);
    await keepAsSent(account, email);
    await keepAsSent(account, email);
    expect(mail.messagesIn("lead", "Sent")).toEqual([{ raw: email.raw, flags: ["\\Seen"] }]);
  });
});

test("a search covers inbox, archive and sent, newest first, within its bounds, and changes no flag", async () => {
  const { mail, account } = await setUp();
  const day = (number, hour = 12) => new Date(Date.UTC(2020, 0, number, hour));
  const emails = [
    ["Archive", 4, { subject: "archived", text: "The invoice for März, 发票" }],
    ["Archive", 1, { subject: "oldest", text: "An invoice" }],
    ["INBOX", 2, { subject: "received", text: "For the rent, an invoice", from: "dev@example.com" }],
    ["Sent", 3, { subject: "sent", text: "The invoice is paid", to: ["out@example.org"] }],
    ["INBOX", 5, { subject: "large", text: "invoice ".repeat(1000) }],
    ["INBOX", 6, { subject: "other", text: "Lunch" }],
    ...["Junk", "Trash", "Drafts"].map((folder) => [folder, 7, { subject: folder, text: "invoice" }]),
  ];
  for (const [folder, number, fields] of emails)
    mail.deliver("lead", (await compose(fields)).raw, { folder, receivedAt: day(number) });
  const search = async (query) =>
    (await searchMailbox(account, { limit: 10, maxBytes: 100_000, ...query })).map(
      ({ raw }) => /Subject: (.*)/.exec(raw)[1],
    );

  expect(await search({ words: "invoice" })).toEqual(["large", "archived", "sent", "received", "oldest"]);
  expect(await search({ words: "invoice\r\nrent" })).toEqual(["received"]);
  expect(await search({ words: '"invoice for"' })).toEqual(["archived"]);
  expect(await search({ words: "märz 发票" })).toEqual(["archived"]);
  expect(await search({ from: "dev@" })).toEqual(["received"]);
  expect(await search({ to: "out@example.org" })).toEqual(["sent"]);
  expect(await search({ since: day(2, 13), before: day(4, 13) })).toEqual(["archived", "sent"]);
  expect(await search({ limit: 2 })).toEqual(["other", "large"]);
  expect(await search({ words: "invoice", maxBytes: 700 })).toEqual(["archived", "sent"]);
  expect(
    ["INBOX", "Archive"].flatMap((folder) => mail.messagesIn("lead", folder).flatMap(({ flags }) => flags)),
  ).toEqual([]);
});

test("where the server searches only in ASCII, as Exchange does, other words are still found", async () => {
  const { mail, account } = await setUp();
  const { url } = await startRelay(account.imap, { rewrite: (text) => text.replace("CHARSET UTF-8", "CHARSET NONE") });
  const wanted = await compose({ subject: "发票", text: "The invoice for März" });
  mail.deliver("lead", wanted.raw);
  for (const text of ["The invoice for April", "发票, März"]) mail.deliver("lead", (await compose({ text })).raw);
  const found = await searchMailbox(
    { ...account, imap: url },
    { words: "invoice märz 发票", limit: 5, maxBytes: 9999 },
  );
  expect(found.map(({ raw }) => raw)).toEqual([wanted.raw]);
});
