import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import { messageOf, Refusal } from "../core/errors.ts";
import { isForTry, type TryGate } from "./tries/gate.ts";

/** Longer than proxies keep an idle connection, so that none sends a request just as it is closed. */
const KEEP_IDLE_MS = 125_000;

interface Handlers {
  fetch(request: Request): Response | Promise<Response>;
  upgrade(request: IncomingMessage, wire: Duplex, head: Buffer): Promise<void>;
  /** Requests for a try reach neither of those. */
  gate: Pick<TryGate, "answer" | "upgrade">;
}

export interface Listener {
  url: string;
  port: number;
  /** Requests that come before this is called wait for it. */
  serve(handlers: Handlers): void;
  /** Resolves once the requests that have come so far have their answers. */
  settled(): Promise<unknown>;
  close(): void;
}

export async function listen(host: string, port: number): Promise<Listener> {
  const handlers = Promise.withResolvers<Handlers>();
  const unanswered = new Set<Promise<Response>>();
  const answer = (request: Request): Promise<Response> => {
    const response = handlers.promise.then(({ fetch }) => fetch(request));
    unanswered.add(response);
    return response.finally(() => unanswered.delete(response));
  };
  const shouldUpgradeCallback = ({ headers }: IncomingMessage): boolean =>
    headers.upgrade?.toLowerCase() === "websocket";
  const own = getRequestListener(answer);
  const server = createServer({ shouldUpgradeCallback, keepAliveTimeout: KEEP_IDLE_MS }, async (request, response) => {
    if (isForTry(request)) await (await handlers.promise).gate.answer(request, response);
    else await own(request, response);
  }).listen(port, host);
  server.on("upgrade", async (request, wire, head) => {
    const served = await handlers.promise;
    await (isForTry(request) ? served.gate : served).upgrade(request, wire, head);
  });
  await once(server, "listening").catch((error: unknown) => {
    throw new Refusal(
      "unavailable",
      `Cannot listen on ${host}:${port} (${messageOf(error)}). Set DROVER_PORT to a free port.`,
    );
  });
  const address = server.address() as AddressInfo;
  const reachable = ["0.0.0.0", "::"].includes(address.address) ? "127.0.0.1" : address.address;
  return {
    url: `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${address.port}`,
    port: address.port,
    serve: handlers.resolve,
    settled: () => Promise.allSettled(unanswered),
    close: () => server.close().closeAllConnections(),
  };
}
