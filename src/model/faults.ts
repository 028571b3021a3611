import { APICallError, StreamProviderError } from "ai";
import { messageOf } from "../core/errors.ts";
import { clip, oneLine } from "../core/text.ts";

export type Fault = { midStream?: boolean } & (
  | /** The same request may work later. `needsPerson` is a bad key, no credit or a wrong model name. */
  { kind: "unavailable"; reason: string; retryAfterMs?: number; needsPerson?: boolean }
  /** The stream ended before the answer did. */
  | { kind: "broken" }
  | { kind: "window-full" }
  /** The same request will never work. */
  | { kind: "rejected"; reason: string }
);

const NEEDS_PERSON = [401, 402, 403, 404];

// Providers give these no status of their own, so their wording is all there is to go by.
const WINDOW_FULL = /context.(length|size|window)|prompt is too long|input token count/i;
const ACCOUNT_FAULT = /credit balance|insufficient.quota|API.key/i;

export function classifyFault(error: unknown, now: number): Fault {
  if (!APICallError.isInstance(error) && !StreamProviderError.isInstance(error)) {
    return { kind: "broken", midStream: true };
  }
  const response = APICallError.isInstance(error) ? error : undefined;
  const status = error.statusCode;
  if (status === 200) return { kind: "broken", midStream: true };

  const midStream = !response;
  const wording = `${error.message} ${response?.responseBody ?? ""}`;
  const reason = clip(oneLine(status ? `HTTP ${status}: ${messageOf(error)}` : messageOf(error)), 300);
  if (status === 413 || (status !== 429 && WINDOW_FULL.test(wording))) return { kind: "window-full" };
  const needsPerson = NEEDS_PERSON.includes(status ?? 0) || ACCOUNT_FAULT.test(error.message);
  if (!error.isRetryable && !needsPerson && status) return { kind: "rejected", reason, midStream };
  const retryAfterMs = retryAfterMsOf(response?.responseHeaders ?? {}, now);
  return { kind: "unavailable", reason, retryAfterMs, needsPerson, midStream };
}

/** `Retry-After` is either seconds or a date. */
function retryAfterMsOf(headers: Record<string, string>, now: number): number | undefined {
  const header = headers["retry-after"] ?? "";
  const waits = [Number(headers["retry-after-ms"]), Number(header) * 1000, Date.parse(header) - now];
  return waits.find((wait) => wait > 0 && Number.isFinite(wait));
}
