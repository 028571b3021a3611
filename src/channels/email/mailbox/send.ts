// One attempt to send an email, to all of its recipients or to none.

import { Readable } from "node:stream";
import type { SMTPConnectionAuth, SMTPConnectionEnvelope } from "nodemailer/lib/smtp-connection";
import { Undeliverable } from "../../../core/channel.ts";
import { Refusal } from "../../../core/errors.ts";
import { redact } from "../../../core/secrets.ts";
import type { Account } from "../../accounts/account.ts";
import type { ComposedEmail } from "./compose.ts";
import { serverOf } from "./server.ts";

const CONNECT_MS = 30_000;
const SILENCE_MS = 120_000;
const LOGIN_REQUIRED = 530;

type SmtpError = Error & { code?: string; responseCode?: number; recipient?: string };

/** A `Refusal` means that surely nothing was sent. After any other error, nobody knows. */
export async function sendEmail(account: Account, { raw, to }: ComposedEmail): Promise<void> {
  const { mustStartTls, ...server } = serverOf(account, "smtp");
  const credentials = await credentialsOf(account);
  const { default: SMTPConnection } = await import("nodemailer/lib/smtp-connection");
  const connection = new SMTPConnection({
    ...server,
    requireTLS: mustStartTls,
    connectionTimeout: CONNECT_MS,
    socketTimeout: SILENCE_MS,
  });
  const step = (start: (done: (error?: Error | null) => void) => void) =>
    new Promise<void>((resolve, reject) => {
      connection.on("error", reject);
      start((error) => (error ? reject(error) : resolve()));
    });

  let isHandedOver = false;
  // The library notes the server's answers in the envelope, and reads the content only once it has them all.
  const envelope: Partial<SMTPConnectionEnvelope> = { from: account.address, to, size: raw.length };
  const content = new Readable({
    read() {
      if (envelope.rejectedErrors?.length) return void this.destroy(new Error("A recipient was rejected"));
      isHandedOver = true;
      this.push(raw);
      this.push(null);
    },
  });
  try {
    await step((done) => connection.connect(done));
    await step((done) => connection.login(credentials, done));
    await step((done) => connection.send(envelope, content, done));
    connection.quit();
  } catch (error) {
    connection.close();
    throw failureOf(account, server.host, isHandedOver, envelope.rejectedErrors?.[0] ?? (error as SmtpError));
  }
}

async function credentialsOf({ login }: Account): Promise<SMTPConnectionAuth> {
  const { user } = login;
  const secret = await login.secret().catch((error: unknown) => {
    // A login that is missing can be mended, and the email is none the worse for it.
    throw error instanceof Refusal && error.code === "invalid" ? new Refusal("unauthorized", error.message) : error;
  });
  if ("password" in secret) return { user, pass: secret.password };
  const { default: XOAuth2 } = await import("nodemailer/lib/xoauth2");
  return { user, oauth2: new XOAuth2({ user, accessToken: secret.accessToken }) };
}

function failureOf({ name, login }: Account, host: string, isHandedOver: boolean, error: SmtpError): Error {
  const { code, responseCode = 0, recipient } = error;
  const why = redact(error.message);
  const isRejection = code === "EMESSAGE" || code === "EENVELOPE";
  const isPassing = responseCode >= 400 && responseCode < 500;
  if (isHandedOver && !(isRejection && responseCode >= 400))
    return new Error(`${host} did not say whether it took the email (${why}).`);
  if (code === "ETLS")
    return new Refusal("unavailable", `Drover logs in to ${host} only over TLS (${why}). Check accounts.${name}.smtp.`);
  if ((code === "EAUTH" && !isPassing) || responseCode === LOGIN_REQUIRED)
    return new Refusal("unauthorized", `${host} turned down the login of ${login.user} (${why}). ${login.remedy}`);
  const what = recipient ? `email for ${recipient}` : "the email";
  if (isRejection && !isPassing) {
    const rejection = `${host} rejects ${what} (${why}). Nothing was sent.`;
    // A sender that is rejected is a fault of the account, whoever the email is for.
    return recipient || code === "EMESSAGE" ? new Undeliverable(rejection) : new Refusal("invalid", rejection);
  }
  return new Refusal("unavailable", `${host} cannot take ${what} now (${why}). Nothing was sent.`);
}
