// Carries requests and WebSockets to a try's server. Each gets a connection of its own, and is parsed on its way in and out.

import {
  type ClientRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type ServerResponse,
  request as send,
} from "node:http";
import { type ClientHttp2Session, connect } from "node:http2";
import type { Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { Refusal } from "../../core/errors.ts";
import { type Sides, toBrowser, toServer } from "./headers.ts";

/** How far a connection may be ahead of its reader. */
const WINDOW_BYTES = 1_000_000;
const GREETING_MS = 20_000;
const NO_ANSWER = "The change's server did not answer. Reload the page to ask it again.";

export interface Route extends Sides {
  session: ClientHttp2Session;
  isTainted: boolean;
}

/** Nothing if the tunnel closes first. Its far end is in hosts/showing/serve.ts. */
export function greet(tunnel: Duplex): Promise<ClientHttp2Session | undefined> {
  const settings = { initialWindowSize: WINDOW_BYTES, enablePush: false };
  const session = connect("http://sandbox", { createConnection: () => tunnel, settings, maxSessionMemory: 100 });
  const silence = setTimeout(() => tunnel.destroy(), GREETING_MS);
  return new Promise<ClientHttp2Session | undefined>((resolve) => {
    session.on("error", () => session.destroy());
    session.once("close", () => {
      tunnel.destroy();
      resolve(undefined);
    });
    session.once("remoteSettings", () => {
      if (!session.destroyed) session.setLocalWindowSize(4 * WINDOW_BYTES);
      resolve(session);
    });
  }).finally(() => clearTimeout(silence));
}

export async function relayRequest(request: IncomingMessage, response: ServerResponse, route: Route): Promise<void> {
  const onward = forward(request, route, {});
  response.on("close", () => onward.destroy());
  request.pipe(onward);
  const [answer] = await answerTo<[IncomingMessage]>(onward, "response");
  response.writeHead(answer.statusCode ?? 502, toBrowser(answer.headers, route, route.isTainted)).flushHeaders();
  pipeline(answer, response, () => {});
}

export async function relayWebSocket(
  request: IncomingMessage,
  wire: Duplex,
  head: Buffer,
  route: Route,
): Promise<void> {
  const upgrade = { connection: "Upgrade", upgrade: "websocket" };
  const onward = forward(request, route, upgrade).on("response", () => onward.destroy());
  wire.on("close", () => onward.destroy());
  const [answer, socket, first] = await answerTo<[IncomingMessage, Duplex, Buffer]>(onward.end(), "upgrade");
  const agreed = Object.entries(answer.headers).filter(([name]) => name.startsWith("sec-websocket-"));
  const fields = [...Object.entries(upgrade), ...agreed].map(([name, value]) => `${name}: ${value}\r\n`);
  wire.write(`HTTP/1.1 101 Switching Protocols\r\n${fields.join("")}\r\n`);
  wire.write(first);
  socket.write(head);
  pipeline(wire, socket, wire, () => [wire, socket].map((each) => each.destroy()));
}

function forward({ method, url, headers }: IncomingMessage, route: Route, more: OutgoingHttpHeaders): ClientRequest {
  const createConnection = (): Socket =>
    route.session.request({ ":method": "CONNECT", ":authority": "server" }) as Duplex as Socket;
  return send({ method, path: url, headers: { ...toServer(headers, route), ...more }, createConnection });
}

function answerTo<Parts extends unknown[]>(onward: ClientRequest, event: "response" | "upgrade"): Promise<Parts> {
  return new Promise((resolve, reject) => {
    const fail = (): void => reject(new Refusal("unavailable", NO_ANSWER));
    onward.on("error", fail).on("close", fail);
    onward.once(event as string, (...parts) => resolve(parts as Parts));
  });
}
