// A model server on loopback, whose answers come from a function. What it refuses and how it speaks is a wire's business.
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { PromptCache, tokensIn } from "./providers/cache.ts";
import { compatible } from "./providers/chat.ts";
import { Refusal } from "./providers/wire.ts";

const TELLTALE_TOOLS = {
  router: "start_work",
  worker: "open_pull_request",
  planner: "propose_plan",
  reviewer: "review",
  triage: "admit",
  watchdog: "judge",
};

/**
 * `answer(request)` gives `{ text?, calls?: [{ name, args, id? }], reasoning?, finish?, usage? }`, or a fault:
 * `{ status, headers?, message? }`, `{ status, headers?, body }`, `{ hang: true }` or `{ breakOff: true }`.
 * `finish` and `usage` are in the words of chat completions on every wire.
 * While an answer is awaited, the stream is kept alive every `pingMs`. A fault after that comes inside the stream.
 * `answer` can wait for that with `afterPings(count)`, from its second argument.
 */
export async function serveModel(answer, wire = compatible, { port = 0, pingMs = wire.pingMs, onRefusal } = {}) {
  const cache = new PromptCache();
  const refusals = [];
  /** `inputTokens` includes those read from the cache and written to it. */
  const usage = {
    requests: 0,
    inputTokens: 0,
    cachedTokens: 0,
    cacheWriteTokens: 0,
    outputTokens: 0,
    droppedBlocks: 0,
  };

  async function serve(incoming, response) {
    const { pathname: path, searchParams: query } = new URL(incoming.url, "http://127.0.0.1");
    const route = incoming.method === "POST" && wire.routeOf(path);
    if (!route) return sendFault(response, wire, { status: 404, message: `${incoming.method} ${path} is not served` });
    const body = await json(incoming).catch(() => undefined);
    if (!body) return sendFault(response, wire, { status: 400, message: "The request body is not valid JSON." });
    const call = { body, headers: incoming.headers, path, query, route };
    const exchange = accept(wire, call);
    if (route === "count") return sendJson(response, 200, exchange.count());

    const request = describeRequest(exchange.chat, call, once(response, "close"));
    // A request that fails before its first byte is not billed, and leaves nothing in the cache.
    const bill = () => {
      request.usage ??= book(usage, exchange.bill(cache));
      return request.usage;
    };
    const write = (text) => {
      if (!response.headersSent) {
        response.writeHead(200, { "content-type": "text/event-stream" });
        response.write(exchange.opening?.(bill()) ?? "");
      }
      response.write(text);
    };
    const sent = new EventEmitter();
    const ping = () => {
      write(wire.ping);
      sent.emit("ping");
    };
    const afterPings = async (count) => {
      for (let left = count; left > 0; left--) await once(sent, "ping");
    };
    const pings = exchange.isStream && pingMs && setInterval(ping, pingMs);
    response.on("close", () => clearInterval(pings));
    const given = await answer(request, { afterPings });
    clearInterval(pings);
    if (given.status) return sendFault(response, wire, given);

    const reply = replyOf(given, wire, bill());
    usage.outputTokens += reply.usage.outputTokens;
    if (!exchange.isStream) {
      if (given.breakOff) return response.destroy();
      return given.hang || sendJson(response, 200, exchange.whole(reply));
    }
    const { content, ending } = exchange.stream(reply);
    write(content);
    if (!given.hang) response.end(given.breakOff ? "" : ending);
  }

  const server = createServer((incoming, response) =>
    serve(incoming, response).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      refusals.push({ rule: error.rule, message: error.message });
      onRefusal?.(refusals.at(-1));
      sendFault(response, wire, error);
    }),
  );
  await once(server.listen(port, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}${wire.basePath}`;
  return { url, refusals, usage, close: () => server.close().closeAllConnections() };
}

/** The rules take a request's shape for granted, so one that they cannot read is refused too. */
function accept(wire, call) {
  try {
    return wire.accept(call);
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal("malformed", `The request is malformed: ${error.message}`);
  }
}

function describeRequest(chat, { body, headers }, closed) {
  const tools = (chat.tools ?? []).map((tool) => tool.function.name);
  const partsOf = (messages) =>
    messages.flatMap(({ content }) => (Array.isArray(content) ? content : { text: content ?? "" }));
  const textOf = (messages) =>
    partsOf(messages)
      .flatMap(({ text }) => text ?? [])
      .join("\n");
  const lastAnswer = chat.messages.findLastIndex(({ role }) => role === "assistant");
  const news = chat.messages.slice(lastAnswer + 1);
  const mail = textOf(news.filter(({ role }) => role === "user")).replace(/\n## Board.*?(?=\n\[new |$)/gs, "");
  const items = mail.split(/^(?=\[new )/m).map((item) => /^\[new (\w+)\] (.*)/s.exec(item.trim()));
  return {
    body,
    /** The same request as chat completions, whatever the wire. */
    chat,
    headers,
    closed,
    at: performance.now(),
    role:
      Object.entries(TELLTALE_TOOLS).find(([, tool]) => tools.includes(tool))?.[0] ??
      (tools.length > 0 ? "subagent" : "summary"),
    text: textOf(chat.messages),
    images: partsOf(chat.messages).flatMap((part) => part.image_url?.url ?? []),
    /** What has come since the model's last answer. */
    news: textOf(news),
    results: news.filter(({ role }) => role === "tool").map(({ content }) => content),
    items: items.flatMap((match) => (match ? { id: match[1], text: match[2] } : [])),
    step: chat.messages.filter(({ role }) => role === "assistant").length,
  };
}

function book(totals, bill) {
  totals.requests += 1;
  for (const [name, amount] of Object.entries(bill)) totals[name] += amount;
  return { cachedTokens: 0, cacheWriteTokens: 0, ...bill };
}

function replyOf({ text = "", calls = [], reasoning, finish, usage }, wire, bill) {
  const details = usage?.prompt_tokens_details;
  return {
    text,
    reasoning,
    calls: calls.map(({ id, name, args }) => ({
      id: id ?? `${wire.callPrefix}${crypto.randomUUID().slice(0, 8)}`,
      name,
      args: typeof args === "string" ? args : JSON.stringify(args ?? {}),
    })),
    finish: finish ?? (calls.length > 0 ? "tool_calls" : "stop"),
    usage: usage
      ? {
          inputTokens: usage.prompt_tokens,
          cachedTokens: details?.cached_tokens ?? 0,
          cacheWriteTokens: details?.cache_write_tokens ?? 0,
          outputTokens: usage.completion_tokens,
        }
      : { ...bill, outputTokens: wire.outputTokens ?? tokensIn([text, reasoning, calls]) },
  };
}

function sendFault(response, wire, { status, headers, message = "scripted fault", body }) {
  const error = body ?? wire.errorBody(status, message);
  if (response.headersSent) response.end(wire.errorEvent(error));
  else sendJson(response, status, error, headers);
}

function sendJson(response, status, body, headers) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}
