// The Gemini API's generateContent. Pages are under ai.google.dev.
import { prefixesOf } from "./cache.ts";
import { checkRequest, declarationsOf } from "./google-rules.ts";
import { chatCall, chatTool, chatTurn, imagePart, newId, parsed, piecesOf, Refusal, seal, textPart } from "./wire.ts";

const PATH = /^\/v1(?:beta)?\/models\/([^:]+):(generateContent|streamGenerateContent|countTokens)$/;
/** gemini-api/docs/troubleshooting */
const STATUSES = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  503: "UNAVAILABLE",
  504: "DEADLINE_EXCEEDED",
};
const FINISH_REASONS = { stop: "STOP", tool_calls: "STOP", length: "MAX_TOKENS", content_filter: "SAFETY" };

const event = (data) => `data: ${JSON.stringify(data)}\r\n\r\n`;

export const google = {
  basePath: "/v1beta",
  callPrefix: "",
  // Gemini is silent while it thinks, so this is sent only to those who ask for pings.
  ping: "\r\n\r\n",
  routeOf: (path) => PATH.test(path) && (path.endsWith(":countTokens") ? "count" : "generate"),
  errorBody: (code, message) => ({ error: { code, message, status: STATUSES[code] ?? "INTERNAL" } }),
  errorEvent: event,

  accept({ body: sent, headers, path, query, route }) {
    if (!headers["x-goog-api-key"] && !query.has("key"))
      throw new Refusal("key", "Method doesn't allow unregistered callers. Please use API Key.", { status: 403 });
    const [, model, method] = PATH.exec(path);
    const body = sent.generateContentRequest ?? sent;
    if (route !== "count") checkRequest(body, model);
    const parts = body.contents.flatMap(({ role, parts }) => parts.map((part) => ({ role, ...part })));
    const prefixes = prefixesOf(model, [body.systemInstruction ?? "", body.tools ?? [], ...parts]);
    const inputTokens = prefixes.at(-1).tokens;
    const head = { modelVersion: model, responseId: newId("") };
    const chunk = (parts, finishReason, usage) => ({
      candidates: [{ content: { role: "model", parts }, finishReason, index: 0 }],
      usageMetadata: usage && usageOf(usage),
      ...head,
    });

    return {
      chat: asChat(body),
      isStream: method === "streamGenerateContent",
      // gemini-api/docs/caching. It promises no hit, and names no lifetime, so this is the best case.
      bill: (cache) => ({
        inputTokens,
        ...cache.billSharedPrefix(prefixes, { minimum: model.startsWith("gemini-2") ? 2048 : 4096, minutes: 5 }),
      }),
      count: () => ({ totalTokens: inputTokens }),
      stream(reply) {
        const { parts, last, finishReason } = answerOf(reply);
        return {
          content: parts.map((part) => event(chunk([part]))).join(""),
          ending: event(chunk([last], finishReason, reply.usage)),
        };
      },
      whole(reply) {
        const { parts, last, finishReason } = answerOf(reply);
        return chunk([...parts, last], finishReason, reply.usage);
      },
    };
  },
};

/** gemini-api/docs/thought-signatures: the signature is on the first call, or else on a last part with no text. */
function answerOf({ reasoning, text, calls, finish }) {
  const signed = { thoughtSignature: seal("google", { id: newId("") }) };
  const isMalformed = calls.some(({ args }) => !parsed(args));
  const callParts = (isMalformed ? [] : calls).map(({ id, name, args }, index) => ({
    functionCall: { id, name, args: parsed(args) },
    ...(index === 0 && signed),
  }));
  return {
    parts: [
      ...(reasoning ? [{ text: reasoning, thought: true }] : []),
      ...piecesOf(text).map((text) => ({ text })),
      ...callParts,
    ],
    last: { text: "", ...(callParts.length === 0 && signed) },
    finishReason: isMalformed ? "MALFORMED_FUNCTION_CALL" : (FINISH_REASONS[finish] ?? finish),
  };
}

const usageOf = ({ inputTokens, cachedTokens, outputTokens }) => ({
  promptTokenCount: inputTokens,
  cachedContentTokenCount: cachedTokens || undefined,
  candidatesTokenCount: outputTokens,
  totalTokenCount: inputTokens + outputTokens,
});

function asChat(body) {
  const resultOf = ({ id, name, response }) => {
    const value = response.content ?? response.output ?? response.error ?? response;
    return { id: id ?? name, content: typeof value === "string" ? value : JSON.stringify(value) };
  };
  const turnOf = ({ role = "user", parts }) =>
    chatTurn(role === "model" ? "assistant" : role, {
      parts: parts.flatMap(({ text, thought, inlineData: file }) => {
        if (file) return imagePart(`data:${file.mimeType};base64,${file.data}`);
        return text && !thought ? textPart(text) : [];
      }),
      calls: parts
        .flatMap((part) => part.functionCall ?? [])
        .map(({ id, name, args = {} }) => chatCall(id ?? name, name, JSON.stringify(args))),
      results: parts.flatMap((part) => part.functionResponse ?? []).map(resultOf),
    });
  return {
    messages: [{ role: "system", parts: body.systemInstruction?.parts ?? [] }, ...body.contents].flatMap(turnOf),
    tools: declarationsOf(body).map((tool) =>
      chatTool(tool.name, tool.description, tool.parametersJsonSchema ?? tool.parameters),
    ),
  };
}
