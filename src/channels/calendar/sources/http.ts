// One bounded exchange with a calendar's server. No error names the address, which may be a secret.

import { Refusal } from "../../../core/errors.ts";
import { USER_AGENT } from "../../common/user-agent.ts";

export interface Answer {
  status: number;
  headers: Headers;
  body: Buffer;
}

export interface Limits {
  bytes: number;
  milliseconds: number;
}

export const MOST_REDIRECTS = 5;

const TLS_FAULT = /CERT|SSL|TLS|UNABLE_TO_VERIFY/;

export function basic(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
}

export function isTemporary(status: number): boolean {
  return status >= 500 || status === 408 || status === 423 || status === 429;
}

export function redirectOf({ status, headers }: Answer, from: URL): URL | null {
  const location = headers.get("location");
  return location && [301, 302, 303, 307, 308].includes(status) ? URL.parse(location, from.href) : null;
}

function unreachable(subject: string, error: unknown): Refusal {
  const { name, cause } = error as { name?: string; cause?: { code?: unknown } };
  const code = typeof cause?.code === "string" ? cause.code : "no connection";
  if (TLS_FAULT.test(code)) {
    const remedy = "Check its address; for a private certificate authority, set NODE_EXTRA_CA_CERTS.";
    return new Refusal("unavailable", `${subject} has no TLS that can be trusted (${code}). ${remedy}`);
  }
  const fault = name === "TimeoutError" ? "took too long to answer" : `cannot be reached (${code})`;
  return new Refusal("unavailable", `${subject} ${fault}. If that lasts, check its address and the network.`);
}

/** Outlook answers a published calendar with an error unless a browser that it knows is named. Others distrust such a name. */
function userAgentFor({ pathname }: URL): string {
  return /^\/owa\//i.test(pathname) ? `Mozilla/5.0 (Linux) Chrome/139 ${USER_AGENT}` : USER_AGENT;
}

/** Follows no redirect. Counts the bytes that come, since a declared size may be missing, wrong or compressed. */
export async function exchange(
  subject: string,
  url: URL,
  request: RequestInit & { headers: Record<string, string> },
  limits: Limits,
): Promise<Answer> {
  try {
    const signal = AbortSignal.timeout(limits.milliseconds);
    const headers = { "user-agent": userAgentFor(url), ...request.headers };
    const response = await fetch(url, { ...request, headers, redirect: "manual", signal });
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    for await (const chunk of response.body ?? []) {
      bytes += chunk.length;
      if (bytes > limits.bytes) {
        const size = `more than ${limits.bytes / 1024 ** 2} MB`;
        throw new Refusal("too_large", `${subject} sent ${size}. Use a calendar with fewer past events.`);
      }
      chunks.push(chunk);
    }
    return { status: response.status, headers: response.headers, body: Buffer.concat(chunks) };
  } catch (error) {
    throw error instanceof Refusal ? error : unreachable(subject, error);
  }
}
