// One request of another agent on its way to the provider, and the answer on its way back.

import { messageOf } from "../../core/errors.ts";
import { redact } from "../../core/secrets.ts";
import { BROKEN, classifyResponse, type Fault } from "../../model/faults.ts";
import { NO_USAGE, type Usage } from "../../model/prices.ts";
import { type StreamError, UsageMeter } from "../../model/usage-meter.ts";

/** Those that say what format a request has, which cache it belongs to, or when to try again. */
const PASSED_HEADERS = [
  /^(content-type|accept|retry-after.*|x-should-retry)$/,
  /^anthropic-(version|beta)$/,
  /^(openai-beta|session.id|x-codex-(beta-features|turn-state)|x-openai-internal-codex-responses-lite)$/,
];
/** An answer is held back this long for its first word, so that the agent never sees one that fails at once. */
const HOLD_MS = 3000;
const TOKENS_BETWEEN_ASKING = 1000;

export type Ending = { kind: "answer" | "aborted" | "cut-off" | "cap" } | Fault;

export interface Call {
  send(): Promise<Response>;
  /** Aborts when the agent hangs up. */
  signal: AbortSignal;
  sentTokens: number;
  maxOutputTokens: number;
  onProgress(): void;
  /** Asked now and then as the answer streams, with what it has used so far. */
  mayGoOn(usage: Usage): Promise<boolean>;
  /** Called once however it ends, and before the agent can see a fault. */
  onEnd(ending: Ending, usage: Usage, isEstimate: boolean): Promise<void>;
}

/** Undefined if an outage or a cap ended it before the agent saw anything, so that it can be sent again. */
export async function relay(call: Call): Promise<Response | undefined> {
  let answer: Response;
  try {
    answer = await call.send();
  } catch (error) {
    // What the agent itself broke off may have been read, and charged for.
    if (call.signal.aborted) await call.onEnd({ kind: "aborted" }, { ...NO_USAGE, inputTokens: call.sentTokens }, true);
    else await call.onEnd({ kind: "unavailable", reason: messageOf(error) }, NO_USAGE, false);
    return undefined;
  }
  if (answer.ok && answer.body) return stream(call, answer, answer.body);

  const body = await answer.text().catch(() => "");
  const { status } = answer;
  // The agent may have asked for an API that this server lacks. That must not rest a model which others can use.
  const fault: Fault =
    status === 404
      ? { kind: "rejected", reason: "HTTP 404" }
      : classifyResponse({ status, headers: answer.headers, body }, Date.now());
  await call.onEnd(fault, NO_USAGE, false);
  return fault.kind === "unavailable" ? undefined : redacted(answer, body);
}

function stream(call: Call, answer: Response, body: ReadableStream<Uint8Array>): Promise<Response | undefined> {
  const meter = new UsageMeter(answer.headers.get("content-type"), call.maxOutputTokens);
  const { output } = meter;
  const startedAt = Date.now();
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const toAgent = writable.getWriter();
  // It does not wait for the agent to read, so the booking is settled even if the agent never does.
  const pass = (chunk: Uint8Array): void => void toAgent.write(chunk).catch(() => {});
  const { promise, resolve, reject } = Promise.withResolvers<Response | undefined>();
  const response = new Response(readable, { status: answer.status, headers: passed(answer.headers) });
  const hold = setTimeout(resolve, HOLD_MS, response);
  let withError: Uint8Array | undefined;

  async function read(): Promise<Ending> {
    let bookedTokens = 0;
    for await (const chunk of body) {
      meter.add(chunk);
      if (meter.error) {
        withError = Buffer.from(redact(Buffer.from(chunk).toString()));
        return faultOf(meter.error);
      }
      if (!meter.isComplete && (output.hasRunAway || output.isFlooded)) return { kind: "cut-off" };
      if (meter.isStream && !meter.isComplete && output.tokens >= bookedTokens + TOKENS_BETWEEN_ASKING) {
        bookedTokens = output.tokens;
        if (!(await call.mayGoOn(meter.usage(call.sentTokens).usage))) return { kind: "cap" };
      }
      call.onProgress();
      pass(chunk);
      if (meter.isStream && output.tokens > 0) resolve(response);
    }
    meter.end();
    return meter.error ? faultOf(meter.error) : interrupted();
  }
  // An agent may hang up as soon as it has read the last event.
  const interrupted = (): Ending =>
    meter.isComplete ? { kind: "answer" } : call.signal.aborted ? { kind: "aborted" } : BROKEN;

  read()
    .catch(interrupted)
    .then(async (ending) => {
      clearTimeout(hold);
      const { usage, isEstimate } = meter.usage(call.sentTokens);
      // Otherwise the tries during an outage would use up the cap.
      const isFree = ending.kind === "unavailable" && output.tokens === 0 && Date.now() - startedAt < HOLD_MS;
      await call.onEnd(ending, isFree ? NO_USAGE : usage, isEstimate);
      if (withError) pass(withError);
      resolve(ending.kind === "unavailable" || ending.kind === "cap" ? undefined : response);
    })
    .catch(reject)
    .finally(() => toAgent.close().catch(() => {}));
  return promise;
}

/** An error within a stream has no status of its own, unless its code is one. */
function faultOf(error: StreamError): Fault {
  const isOfRequest = /invalid|policy/.test(`${error.type} ${error.code}`);
  const status = typeof error.code === "number" ? error.code : isOfRequest ? 400 : undefined;
  return classifyResponse({ status, headers: {}, body: JSON.stringify({ error }) }, Date.now());
}

/** A provider's error may quote the key. */
export function redacted(answer: Response, body: string): Response {
  return new Response(redact(body), { status: answer.status, headers: passed(answer.headers) });
}

export function passed(headers: Headers): Record<string, string> {
  return Object.fromEntries([...headers].filter(([name]) => PASSED_HEADERS.some((pattern) => pattern.test(name))));
}
