// Keeps a device's runner connected to one of the nodes. Its jobs go on while it is not.

import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { WebSocket } from "ws";
import { z } from "zod";
import { nap } from "../../core/durations.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { LentRepo } from "../../core/hosts.ts";
import { log } from "../../core/log.ts";
import { isLoopback } from "../../core/loopback.ts";
import { proxyAgentFor } from "../../core/proxy.ts";
import type { News } from "../host.ts";
import { DAEMON_PATH, describeMismatch, FOR_GOOD, MAX_MESSAGE_BYTES, openLink } from "../link.ts";
import { fromDevice, PROTOCOL } from "../news.ts";
import type { Runner } from "../runner.ts";
import { toDevice } from "../to-host.ts";
import { Tunnels } from "../tunnels.ts";

const RETRY_MS = 1000;
const HANDSHAKE_MS = 5000;
const CONDITION_EVERY_MS = 30_000;

const refusal = z.object({
  error: z.object({ code: z.unknown().optional(), message: z.string() }),
  protocol: z.number().optional(),
});

type FromServer = z.output<typeof toDevice>;

export interface ConnectionParts {
  servers: URL[];
  name: string;
  token: string;
  repos: LentRepo[];
  runner: Runner;
  /** Comes before the runner acts on it. */
  onMessage(message: FromServer): void;
}

export function serverAt(typed: string): URL {
  const url = URL.parse(typed.trim().replace(/^ws/, "http"));
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Refusal("invalid", "--server must be Drover's address, such as https://drover.example.com.");
  if (url.protocol === "http:" && !isLoopback(url))
    throw new Refusal(
      "invalid",
      `${url.origin} would carry the token and your code unencrypted. Put Drover behind TLS and use https://, or use an SSH tunnel to this device's loopback.`,
    );
  return url;
}

/** Returns when `signal` aborts, and refuses once the server will not have this device. */
export async function stayConnected(parts: ConnectionParts, signal: AbortSignal): Promise<void> {
  let said: string | undefined;
  while (!signal.aborted) {
    for (const server of parts.servers) {
      const onOpen = (): void => {
        log.info(`Connected to ${server.origin} as ${parts.name}.`);
        said = undefined;
      };
      const reason = await connect(server, parts, onOpen, signal);
      if (signal.aborted) return;
      if (said === undefined)
        log.warn(`No connection to ${server.origin} (${reason}). Commands go on, and so does trying.`);
      said = reason;
    }
    await nap(RETRY_MS, signal);
  }
}

/** Resolves to why the connection has ended. */
async function connect(server: URL, parts: ConnectionParts, onOpen: () => void, signal: AbortSignal): Promise<string> {
  const url = new URL(`${DAEMON_PATH}?${new URLSearchParams({ name: parts.name, protocol: `${PROTOCOL}` })}`, server);
  const headers = { authorization: `Bearer ${parts.token}` };
  const socket = new WebSocket(url, {
    headers,
    agent: proxyAgentFor(url),
    handshakeTimeout: HANDSHAKE_MS,
    maxPayload: MAX_MESSAGE_BYTES,
  });
  const ended = Promise.withResolvers<string>();
  socket.on("error", (error) => ended.resolve(messageOf(error)));
  socket.on("close", (code, reason) =>
    code === FOR_GOOD ? ended.reject(new Refusal("forbidden", String(reason))) : ended.resolve("it was closed"),
  );
  socket.on(
    "unexpected-response",
    (_, response) => void reasonIn(response, parts.name).then(ended.resolve, ended.reject),
  );
  socket.on("upgrade", ({ socket: wire }) =>
    socket.once("open", () => {
      onOpen();
      serve(socket, wire, parts);
    }),
  );
  const leave = (): void => socket.close();
  signal.addEventListener("abort", leave);
  return ended.promise.finally(() => {
    signal.removeEventListener("abort", leave);
    socket.terminate();
  });
}

function serve(
  socket: WebSocket,
  wire: IncomingMessage["socket"],
  { runner, repos, onMessage }: ConnectionParts,
): void {
  let missing: string | undefined;
  const tell = (news: News): void => link.send(news as z.output<typeof fromDevice>);
  const report = (isDue: boolean): void => {
    const condition = runner.condition();
    if (isDue || missing !== condition.missing.join()) tell({ kind: "condition", condition });
    missing = condition.missing.join();
  };
  const tunnels = new Tunnels((message) => link.send(message));
  const link = openLink(socket, wire, { incoming: toDevice, outgoing: fromDevice }, (message) => {
    onMessage(message);
    if (message.kind === "open-tunnel") tunnels.join(message.tunnel, runner.tunnel(message.job));
    if (message.kind === "tunnelled") tunnels.hear(message);
    if (message.kind === "start") runner.start(message.request);
    if (message.kind !== "follow") return;
    runner.follow(message.desired);
    report(false);
  });
  link.send({ kind: "hello", life: runner.life, jobs: runner.listen(tell), repos });
  const reports = setInterval(() => report(true), CONDITION_EVERY_MS);
  socket.on("close", () => clearInterval(reports)).on("close", () => tunnels.closeAll());
}

/** Only Drover's own "no" is final. A proxy's error passes. */
async function reasonIn(response: IncomingMessage, device: string): Promise<string> {
  const { statusCode = 0 } = response;
  const { data } = refusal.safeParse(await json(response).catch(() => undefined));
  if (!data || statusCode >= 500) return `HTTP ${statusCode}`;
  // The first release does not say which protocol it speaks, nor which side is the older.
  const isOldServer = data.error.code === "conflict" && data.protocol === undefined;
  throw new Refusal("unauthorized", isOldServer ? describeMismatch(device, "server") : data.error.message);
}
