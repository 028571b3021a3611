// Services that put a front of their own on an API that has a stand-in: each translates, and passes the request on.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { EventStreamCodec } from "@smithy/eventstream-codec";
import { onTestFinished } from "vitest";

/** `answer({ path, headers, body })` gives a `Response`. */
export async function serveFront(answer) {
  const requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const request = { path: incoming.url, headers: incoming.headers, body: JSON.parse((await text(incoming)) || "{}") };
    requests.push(request);
    const response = await answer(request);
    outgoing.writeHead(response.status, { "content-type": response.headers.get("content-type") ?? "text/plain" });
    outgoing.end(await response.bytes());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

export function passOn(url, body, headers = {}) {
  const key = { "x-api-key": "k", "x-goog-api-key": "k", authorization: "Bearer k", "anthropic-version": "2023-06-01" };
  return fetch(url, { method: "POST", headers: { ...key, ...headers }, body: JSON.stringify(body) });
}

/** AWS's binary event stream, from pairs of a type and a payload. */
export function eventStream(events) {
  const codec = new EventStreamCodec(
    (bytes) => Buffer.from(bytes).toString(),
    (string) => Buffer.from(string),
  );
  const frames = events.map(([value, payload]) =>
    codec.encode({
      headers: { ":message-type": { type: "string", value: "event" }, ":event-type": { type: "string", value } },
      body: Buffer.from(JSON.stringify(payload)),
    }),
  );
  return new Response(Buffer.concat(frames), { headers: { "content-type": "application/vnd.amazon.eventstream" } });
}

/** Like Ollama, it answers however long a request is, and lists a model only once that is loaded. */
export async function serveOllama(behind, model, windowTokens) {
  let isLoaded = false;
  const ollama = await serveFront(async ({ path, body }) => {
    const models = isLoaded ? [{ name: model, context_length: ollama.windowTokens }] : [];
    if (path === "/api/ps") return Response.json({ models });
    isLoaded = true;
    if (path === "/api/generate") return Response.json({ done: true });
    const events = await (await passOn(`${behind.url}/chat/completions`, body)).text();
    const headers = { "content-type": "text/event-stream" };
    return new Response(events.replaceAll("data: {", 'data: {"system_fingerprint":"fp_ollama",'), { headers });
  });
  return Object.assign(ollama, { windowTokens });
}
