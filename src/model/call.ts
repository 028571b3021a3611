// One request to one model, with every way that it can end turned into a value.

import { type AssistantModelMessage, type LanguageModelUsage, streamText, type TextStreamPart, type ToolSet } from "ai";
import { awakeTimeout } from "../core/awake.ts";
import { BROKEN, classifyFault, type Fault } from "./faults.ts";
import { MAX_OUTPUT_TOKENS } from "./limits.ts";
import type { Model } from "./lineup.ts";
import { Output } from "./output.ts";
import { NO_USAGE, type Usage } from "./prices.ts";
import { replayFor } from "./reasoning.ts";
import { type ModelRequest, sizeOf, withCacheMarks } from "./request.ts";
import { watching } from "./watched-fetch.ts";

export type Reply =
  | { kind: "answer"; message: AssistantModelMessage }
  | { kind: "empty" }
  /** It ran into a limit on output, or would never have ended. */
  | { kind: "cut-off" }
  | { kind: "aborted" }
  | Fault;

/** `isEstimate` says that the provider may have charged without saying how much. */
export type CallResult = Reply & { usage: Usage; isEstimate: boolean };

export interface CallOptions {
  /** The answer is cut off here, whatever the provider does. */
  outputLimit?: number;
  /** The limit that the request names. */
  maxOutputTokens?: number;
  /** Sends none of the earlier reasoning. */
  isFreshStart?: boolean;
  /** Is asked again and again as a long answer grows, with what it has used so far. */
  mayGoOn?(usage: Usage): Promise<boolean>;
}

const TOKENS_BETWEEN_ASKING = 1000;
/** Pings show that a model is thinking, but none thinks for longer than this. */
const LONGEST_THOUGHT_MS = 30 * 60_000;
/** A call that fails sooner than this, with nothing written, is taken to have cost nothing. */
const FREE_FAILURE_MS = 10_000;

// The SDK prints a warning per request for harmless things, such as reasoning that another provider wrote.
Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false });

export async function callModel(
  model: Model,
  request: ModelRequest,
  timeoutMs: number,
  signal: AbortSignal,
  options: CallOptions = {},
): Promise<CallResult> {
  const output = new Output(options.outputLimit ?? MAX_OUTPUT_TOKENS);
  const thoughtMs = Math.max(timeoutMs, LONGEST_THOUGHT_MS);
  const silence = awakeTimeout(timeoutMs, `no answer for ${timeoutMs / 1000} s`);
  const thought = awakeTimeout(thoughtMs, `nothing but pings for ${thoughtMs / 1000} s`);
  const timeout = AbortSignal.any([silence.signal, thought.signal]);
  const hangUp = new AbortController();
  let begunAt: number | undefined;

  const soFar = (): Usage => ({ ...NO_USAGE, inputTokens: sizeOf(request), outputTokens: output.tokens });
  const onBytes = (bytes: Uint8Array): void => {
    begunAt ??= Date.now();
    silence.refresh();
    output.receive(bytes);
    if (output.isFlooded) hangUp.abort();
  };
  let askAt = TOKENS_BETWEEN_ASKING;
  // Only more output is stopped. An answer that has ended is paid for, and is kept.
  const onOutput = async (piece: string): Promise<boolean> => {
    const { tokens, hasRunAway } = output;
    output.add(piece);
    silence.refresh();
    thought.refresh();
    if (hasRunAway || tokens < askAt) return !hasRunAway;
    askAt = tokens + TOKENS_BETWEEN_ASKING;
    return (await options.mayGoOn?.(soFar())) ?? true;
  };

  try {
    const abortSignal = AbortSignal.any([signal, timeout, hangUp.signal]);
    const { usage, ...reply } = await watching(onBytes, () => stream(model, request, options, abortSignal, onOutput));
    if (reply.kind === "unavailable") return failure(reply, usage);
    return { ...reply, usage: usage ?? soFar(), isEstimate: !usage };
  } catch (error) {
    const estimate = { usage: soFar(), isEstimate: true };
    if (signal.aborted) return { kind: "aborted", ...estimate };
    if (output.isFlooded) return { kind: "cut-off", ...estimate };
    if (timeout.aborted) return { kind: "unavailable", reason: timeout.reason, rests: "request", ...estimate };
    return failure(classifyFault(error, Date.now(), begunAt !== undefined));
  } finally {
    silence.clear();
    thought.clear();
    hangUp.abort();
  }

  /** Providers count the output at its end, so what they have `counted` of a broken answer falls short. */
  function failure(fault: Fault, counted?: Usage): CallResult {
    const isFree = output.tokens === 0 && Date.now() - (begunAt ?? Infinity) < FREE_FAILURE_MS;
    if (isFree && !counted?.outputTokens) return { ...fault, usage: NO_USAGE, isEstimate: false };
    const usage = counted ?? soFar();
    return {
      ...fault,
      usage: { ...usage, outputTokens: Math.max(usage.outputTokens, output.tokens) },
      isEstimate: true,
    };
  }
}

async function stream(
  model: Model,
  request: ModelRequest,
  { maxOutputTokens, isFreshStart }: CallOptions,
  abortSignal: AbortSignal,
  onOutput: (piece: string) => Promise<boolean>,
): Promise<Reply & { usage?: Usage }> {
  const replay = replayFor(model, request, { isFreshStart });
  const result = streamText({
    model: model.client,
    ...withCacheMarks(replay.request),
    providerOptions: model.options,
    maxOutputTokens,
    abortSignal,
    // The SDK ignores a long Retry-After, so retries are ours.
    maxRetries: 0,
    // Errors are taken from the stream below; this only keeps the SDK from printing them.
    onError: () => {},
  });
  for await (const part of result.stream) {
    if (part.type === "error") throw part.error;
    const piece = writtenIn(part);
    if (piece && !(await onOutput(piece))) return { kind: "cut-off" };
  }
  abortSignal.throwIfAborted();

  const usage = usageOf(await result.usage);
  const [finish, rawFinish] = [await result.finishReason, await result.rawFinishReason];
  if (rawFinish === "model_context_window_exceeded") return { kind: "window-full", usage };
  if (finish === "length") return { kind: "cut-off", usage };
  if (finish === "content-filter")
    return { kind: "rejected", reason: "the provider's content filter stopped it", usage };
  // Where a stream merely stops, some clients say "other". OpenRouter's makes up an ending for a half-written call.
  const hasNoEnding = !rawFinish && (finish === "other" || model.provider === "openrouter");
  if (finish === "interrupted" || finish === "error" || hasNoEnding) return { ...BROKEN, usage };
  const given = (await result.responseMessages).find((each) => each.role === "assistant");
  const message = given && replay.bind(given);
  return message && !isEmpty(message) ? { kind: "answer", message, usage } : { kind: "empty", usage };
}

function isEmpty({ content }: AssistantModelMessage): boolean {
  if (typeof content === "string") return !content.trim();
  return !content.some((part) => part.type === "tool-call" || (part.type === "text" && part.text.trim()));
}

function writtenIn(part: TextStreamPart<ToolSet>): string {
  if (part.type === "text-delta" || part.type === "reasoning-delta") return part.text;
  if (part.type === "tool-input-start") return part.toolName;
  return part.type === "tool-input-delta" ? part.delta : "";
}

function usageOf({ inputTokens, inputTokenDetails, outputTokens, raw }: LanguageModelUsage): Usage | undefined {
  if (!inputTokens) return undefined;
  return {
    inputTokens,
    cachedTokens: inputTokenDetails.cacheReadTokens ?? 0,
    cacheWriteTokens: inputTokenDetails.cacheWriteTokens ?? 0,
    outputTokens: outputTokens ?? 0,
    // OpenRouter says what it has charged.
    usd: typeof raw?.cost === "number" ? raw.cost : undefined,
  };
}
