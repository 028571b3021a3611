// One long connection, over which Feishu pushes events and is told of each whether it was taken.

import { once } from "node:events";
import { LRUCache } from "lru-cache";
import { WebSocket } from "ws";
import { proxyAgentFor } from "../../core/proxy.ts";
import { keepSecret } from "../../core/secrets.ts";
import { USER_AGENT } from "../common/user-agent.ts";
import type { Api } from "./api.ts";
import { CONTROL, DATA, decodeFrame, encodeFrame, type Frame, headerOf } from "./frames.ts";
import { parseJson } from "./shapes.ts";

const HANDSHAKE_MS = 20_000;
const USUAL_PING_SECONDS = 120;

/**
 * Resolves once the connection is open, to a signal that aborts with the reason when it ends. An event is acknowledged
 * when `handle` resolves. If it rejects, Feishu is asked to send the event again, and the connection ends.
 */
export async function openSocket(
  api: Api,
  handle: (event: unknown) => Promise<void>,
  stop: AbortSignal,
): Promise<AbortSignal> {
  const endpoint = await api.endpoint();
  const { searchParams } = new URL(endpoint.URL);
  for (const name of ["access_key", "ticket"]) keepSecret(searchParams.get(name) ?? undefined);
  stop.throwIfAborted();

  const socket = new WebSocket(endpoint.URL, {
    headers: { "user-agent": USER_AGENT },
    handshakeTimeout: HANDSHAKE_MS,
    agent: proxyAgentFor(endpoint.URL),
  });
  const ended = new AbortController();
  const over = AbortSignal.any([stop, ended.signal]);
  const end = (reason: unknown): void => ended.abort(reason);
  const assemble = assembler();
  let isAnswering = true;

  function ping(): void {
    if (!isAnswering) end(new Error("The connection has gone silent."));
    isAnswering = false;
    const service = Number(searchParams.get("service_id"));
    const headers = [{ key: "type", value: "ping" }];
    socket.send(encodeFrame({ seqId: "0", logId: "0", service, method: CONTROL, headers }));
  }

  async function receive(bytes: Buffer): Promise<void> {
    isAnswering = true;
    const frame = decodeFrame(bytes);
    const payload = frame.method === DATA ? assemble(frame) : undefined;
    if (payload === undefined) return;
    const started = Date.now();
    let code = 500;
    try {
      await handle(parseJson(payload));
      code = 200;
    } finally {
      const headers = [...frame.headers, { key: "biz_rt", value: String(Date.now() - started) }];
      socket.send(encodeFrame({ ...frame, headers, payload: Buffer.from(JSON.stringify({ code })) }));
    }
  }

  socket.on("message", (bytes: Buffer) => void receive(bytes).catch(end));
  socket.on("error", end);
  socket.on("close", (code) => end(new Error(`The connection closed with code ${code}.`)));
  over.addEventListener("abort", () => socket.terminate(), { once: true });
  await once(socket, "open");

  const pinging = setInterval(ping, (endpoint.ClientConfig?.PingInterval || USUAL_PING_SECONDS) * 1000);
  socket.on("close", () => clearInterval(pinging));
  ping();
  return over;
}

/** A large event comes in several frames. Returns its text with the last of them. */
function assembler(): (frame: Frame) => string | undefined {
  const waiting = new LRUCache<string, Map<number, Uint8Array>>({ max: 100 });
  return (frame) => {
    const id = headerOf(frame, "message_id") ?? "";
    const pieces = waiting.get(id) ?? new Map<number, Uint8Array>();
    pieces.set(Number(headerOf(frame, "seq") ?? 0), frame.payload ?? new Uint8Array());
    if (pieces.size < Number(headerOf(frame, "sum") ?? 1)) {
      waiting.set(id, pieces);
      return undefined;
    }
    waiting.delete(id);
    return Buffer.concat([...pieces].sort(([a], [b]) => a - b).map(([, piece]) => piece)).toString();
  };
}
