import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { messageOf, Refusal } from "../core/errors.ts";

type Handler = (request: Request) => Response | Promise<Response>;

export interface Listener {
  url: string;
  port: number;
  /** Requests that come before this is called wait for it. */
  serve(handler: Handler): void;
  close(): void;
}

export async function listen(host: string, port: number): Promise<Listener> {
  const handler = Promise.withResolvers<Handler>();
  const server = createServer(getRequestListener(async (request) => (await handler.promise)(request))).listen(
    port,
    host,
  );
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
    serve: handler.resolve,
    close: () => server.close().closeAllConnections(),
  };
}
