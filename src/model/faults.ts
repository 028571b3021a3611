// What a provider's error means. Providers give most of these no status of their own, so their wording must decide.

import { AISDKError, APICallError, StreamProviderError } from "ai";
import { redactError } from "../core/secrets.ts";
import { clip, oneLine } from "../core/text.ts";

/** The same request may work later. */
export interface Unavailable {
  kind: "unavailable";
  reason: string;
  retryAfterMs?: number;
  /** What a person must do, if it will not pass by itself. */
  remedy?: string;
  /** Who has to wait. Without it, all who ask this model. */
  rests?: "provider" | "request";
  /** The answer began, and ended too soon. */
  isBroken?: boolean;
  /** The tokens that this account may use in a minute. */
  limitTokens?: number;
}

/** A part of the request that it may work without. */
export type Suspect = "reasoning" | "output-limit";

export type Fault =
  | Unavailable
  /** With `limitTokens`, it is the minute's allowance that is too small, and not the model's window. */
  | { kind: "window-full"; suspect?: Suspect; limitTokens?: number }
  /** The same request will never work. */
  | { kind: "rejected"; reason: string; suspect?: Suspect };

export interface ErrorResponse {
  /** An error within a stream may have none. */
  status: number | undefined;
  headers: Headers | Record<string, string>;
  body: string;
}

const ADD_CREDIT = "Add credit or raise the spending limit in your account with the provider.";
const RAISE_QUOTA = "Raise the quota in your account with the provider, or wait until it is renewed.";
const CHECK_KEY = "Check the key or the credentials, and that they may use this model.";
const CHECK_NAME = "Check the model's name and the provider's address.";

const REMEDY_BY_WORDING: [RegExp, string][] = [
  // Anthropic and OpenAI
  [/credit.balance|API usage limits|spend.limit|usage_limit|billing_error/i, ADD_CREDIT],
  // OpenAI, DeepSeek, OpenRouter and gateways
  [
    /insufficient.(quota|balance|credits)|billing.(hard.limit|not.active)|key limit exceeded|budget.*exceeded/i,
    ADD_CREDIT,
  ],
  // Gemini and Vertex
  [/spending cap|credits are depleted|BILLING_DISABLED|(enable|requires) billing/i, ADD_CREDIT],
  // Anybody's quota for a day, and Gemini's for a model that the plan does not include
  [/(tokens|requests|models).?per.?day|\blimit: 0\b/i, RAISE_QUOTA],
  // Azure's wait of a day, for a request that is larger than a minute's quota
  [/retry after 86400 seconds/i, RAISE_QUOTA],
  [/API.key|security token|location is not supported|organization has been disabled/i, CHECK_KEY],
  // Bedrock, OpenRouter and DeepSeek answer 400 to a wrong name.
  [/model identifier is invalid|on-demand throughput|not a valid model ID|model not exist/i, CHECK_NAME],
];
const REMEDY_BY_STATUS: Record<number, string> = { 401: CHECK_KEY, 402: ADD_CREDIT, 403: CHECK_KEY, 404: CHECK_NAME };

const WINDOW_FULL =
  /context.(length|size|window|limit)|(prompt|input) is too long|input token count|maximum prompt length|too many input tokens/i;
/** OpenAI's 429 for a request that is larger than a whole minute's allowance, so no wait helps. */
const OVER_ALLOWANCE = /request too large/i;
const REASONING =
  /thinking\W{0,2} block|`(redacted_)?thinking`|thought.?signature|\Wsignature\W.*thinking|encrypted.(content|reasoning)|reasoning.(item|details|content)|'reasoning'|'rs_\w+'/i;
const OUTPUT_LIMIT =
  /max_?(output_?|completion_?|new_?)?tokens|maximum tokens you requested|\d in the (completion|output)/i;
/** OpenRouter's 403 for one request's content. */
const MODERATED = /flagged|moderation|guardrail/i;
/** OpenRouter says this with a 404, and llama.cpp with a 500. */
const TAKES_NO_IMAGES = /support image input|image input is not supported/i;
/** Gemini says this of every rate limit too, but then it names a wait. */
const OVER_QUOTA = /exceeded your current quota/i;
/** Bedrock's, with status 400. */
const THROTTLED = /ServiceQuotaExceeded|ThrottlingException/i;
/** A model that is busy or limited says nothing about the request. */
const BUSY = [429, 503, 529];
/** The clients of Bedrock and Vertex fail by themselves when they cannot sign in. */
const CREDENTIALS = /credential|invalid_grant|API.key/i;

export const BROKEN: Unavailable = {
  kind: "unavailable",
  reason: "its answer broke off",
  rests: "request",
  isBroken: true,
};

export function classifyResponse({ status, headers, body }: ErrorResponse, now: number): Fault {
  const given = new Headers(headers);
  const error = errorIn(body);
  const wording = `${error.wording} ${given.get("x-amzn-errortype") ?? ""}`;
  const reason = reasonOf([status && `HTTP ${status}`, error.message].filter(Boolean).join(": "));
  const suspect = suspectIn(wording);
  if ((status === 403 && MODERATED.test(wording)) || TAKES_NO_IMAGES.test(wording)) return { kind: "rejected", reason };
  if (OVER_ALLOWANCE.test(wording))
    return { kind: "window-full", limitTokens: Number(/\bLimit:? (\d+)/.exec(wording)?.[1]) || undefined };
  if (status === 413 || (status !== 429 && WINDOW_FULL.test(wording))) return { kind: "window-full", suspect };
  if (suspect === "reasoning" && [400, 404, 422, undefined].includes(status))
    return { kind: "rejected", reason, suspect };

  const retryAfterMs = retryAfterMsIn(given, now);
  // OpenRouter's 402 with a wait only means that too much is under way at once.
  const remedy = status === 402 && retryAfterMs ? undefined : remedyFor(status, wording);
  const allowance = given.get("x-ratelimit-limit-tokens") ?? /input_token_count, limit: (\d+)/.exec(wording)?.[1];
  const limitTokens = (status === 429 && Number(allowance)) || undefined;
  if (retryAfterMs) return { kind: "unavailable", reason, remedy, limitTokens, retryAfterMs, rests: "provider" };
  // Each of Google's models has a quota of its own.
  const delayMs = Number(/(?:retryDelay\W+|Please retry in )([\d.]+)s/.exec(wording)?.[1]) * 1000 || undefined;
  if (!remedy && !delayMs && OVER_QUOTA.test(wording)) return { kind: "unavailable", reason, remedy: RAISE_QUOTA };
  if (remedy || delayMs || BUSY.includes(status ?? 0) || THROTTLED.test(wording))
    return { kind: "unavailable", reason, remedy, limitTokens, retryAfterMs: delayMs };
  if (!status || status >= 500 || [408, 409, 424, 499].includes(status))
    return { kind: "unavailable", reason, rests: "request" };
  return { kind: "rejected", reason, suspect };
}

/** For what a provider's client throws. `hasBegun` says that the provider had answered by then. */
export function classifyFault(error: unknown, now: number, hasBegun = false): Fault {
  if (StreamProviderError.isInstance(error)) {
    const { message, type, code, data, statusCode } = error;
    const body = JSON.stringify({ message, type, code, data: errorIn(JSON.stringify(data ?? {})).wording });
    return classifyInStream(statusCode, body, now);
  }
  if (APICallError.isInstance(error) && (error.statusCode ?? 0) >= 300) {
    const { statusCode, responseHeaders = {}, responseBody, message } = error;
    return classifyResponse({ status: statusCode, headers: responseHeaders, body: responseBody || message }, now);
  }
  // Some clients pass on an error within a stream as it came.
  if (!(error instanceof Error)) return classifyInStream(undefined, JSON.stringify(error ?? ""), now);
  if (hasBegun) return BROKEN;
  const reason = reasonOf(error.message);
  if (APICallError.isInstance(error)) return { kind: "unavailable", reason };
  // The client itself will not send this request.
  if (CREDENTIALS.test(reason)) return { kind: "unavailable", reason, remedy: CHECK_KEY };
  return AISDKError.isInstance(error) ? { kind: "rejected", reason } : { ...BROKEN, reason };
}

function classifyInStream(status: number | undefined, body: string, now: number): Fault {
  const fault = classifyResponse({ status, headers: {}, body }, now);
  return fault.kind === "unavailable" && fault.rests === "request" ? { ...fault, isBroken: true } : fault;
}

/** A provider's error may quote the key. */
function reasonOf(message: string): string {
  return clip(oneLine(redactError(message)), 300);
}

function suspectIn(wording: string): Suspect | undefined {
  if (REASONING.test(wording)) return "reasoning";
  return OUTPUT_LIMIT.test(wording) ? "output-limit" : undefined;
}

function remedyFor(status: number | undefined, wording: string): string | undefined {
  return REMEDY_BY_WORDING.find(([pattern]) => pattern.test(wording))?.[1] ?? REMEDY_BY_STATUS[status ?? 0];
}

/** `Retry-After` is either seconds or a date. */
function retryAfterMsIn(headers: Headers, now: number): number | undefined {
  const header = headers.get("retry-after") ?? "";
  const waits = [Number(headers.get("retry-after-ms")), Number(header) * 1000, Date.parse(header) - now];
  return waits.find((wait) => wait > 0 && Number.isFinite(wait));
}

/** Only the error itself. OpenAI's comes beside a copy of the request, whose words must decide nothing. */
function errorIn(body: string): { message: string; wording: string } {
  try {
    const [parsed] = [JSON.parse(body)].flat();
    const error = parsed.error ?? parsed.response?.error ?? parsed;
    // OpenRouter wraps the body that it was given in one of its own.
    const inner = error.metadata?.raw ?? error.message ?? error.Message ?? error;
    const wording = JSON.stringify(error);
    return { message: typeof inner === "string" ? errorIn(inner).message : wording, wording };
  } catch {
    return { message: body, wording: body };
  }
}
