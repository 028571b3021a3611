// One request to one model, with every way that it can end turned into a value.

import { type AssistantModelMessage, type LanguageModelUsage, streamText } from "ai";
import { awakeTimeout } from "../core/awake.ts";
import { BROKEN, classifyFault, type Fault } from "./faults.ts";
import type { Model } from "./lineup.ts";
import { NO_USAGE, type Usage } from "./prices.ts";
import { replayFor } from "./reasoning.ts";
import { type ModelRequest, withCacheMarks } from "./request.ts";
import { watching } from "./watched-fetch.ts";

export type Reply =
  | { kind: "answer"; message: AssistantModelMessage }
  | { kind: "empty" }
  /** It ran into the model's limit on output. */
  | { kind: "cut-off" }
  | { kind: "aborted" }
  | Fault;

/** With no usage, the provider may have charged without saying how much. */
export type CallResult = Reply & { usage?: Usage };

// The SDK prints a warning per request for harmless things, such as reasoning that another provider wrote.
Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false });

export async function callModel(
  model: Model,
  request: ModelRequest,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<CallResult> {
  const silence = awakeTimeout(timeoutMs);
  try {
    const abortSignal = AbortSignal.any([signal, silence.signal]);
    return await watching(silence.refresh, () => stream(model, request, abortSignal, silence.refresh));
  } catch (error) {
    if (signal.aborted) return { kind: "aborted" };
    if (silence.signal.aborted) return { kind: "unavailable", reason: `no answer for ${timeoutMs / 1000} s` };
    return { ...classifyFault(error, Date.now()), usage: NO_USAGE };
  } finally {
    silence.clear();
  }
}

async function stream(
  model: Model,
  request: ModelRequest,
  abortSignal: AbortSignal,
  onProgress: () => void,
): Promise<CallResult> {
  const replay = replayFor(model, request);
  const result = streamText({
    model: model.client,
    ...withCacheMarks(replay.request),
    providerOptions: model.options,
    abortSignal,
    // The SDK ignores a long Retry-After, so retries are ours.
    maxRetries: 0,
    // Errors are taken from the stream below; this only keeps the SDK from printing them.
    onError: () => {},
  });
  for await (const part of result.stream) {
    onProgress();
    if (part.type === "error") throw part.error;
  }
  abortSignal.throwIfAborted();

  const usage = usageOf(await result.usage);
  const finish = await result.finishReason;
  if (finish === "length") return { kind: "cut-off", usage };
  if (finish === "content-filter")
    return { kind: "rejected", reason: "the provider's content filter stopped it", usage };
  if (finish === "interrupted" || finish === "error") return { ...BROKEN, usage };
  const message = (await result.responseMessages).find((each) => each.role === "assistant");
  const isEmpty = !(await result.text).trim() && (await result.toolCalls).length === 0;
  return message && !isEmpty ? { kind: "answer", message: replay.bind(message), usage } : { kind: "empty", usage };
}

function usageOf({ inputTokens, inputTokenDetails, outputTokens }: LanguageModelUsage): Usage | undefined {
  if (!inputTokens) return undefined;
  return {
    inputTokens,
    cachedTokens: inputTokenDetails.cacheReadTokens ?? 0,
    cacheWriteTokens: inputTokenDetails.cacheWriteTokens ?? 0,
    outputTokens: outputTokens ?? 0,
  };
}
