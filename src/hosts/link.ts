// One end of the WebSocket between a node and a daemon. Silence ends it, since a closed lid says no goodbye.

import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import { z } from "zod";
import { awakeTimeout } from "../core/awake.ts";
import { log } from "../core/log.ts";
import { parseOrNothing } from "../core/text.ts";

const PING_MS = 2000;
const SILENCE_MS = 10_000;

/** Room for the largest attachment. */
export const MAX_MESSAGE_BYTES = 80_000_000;
export const DAEMON_PATH = "/api/daemon";
/** The code with which a node closes a link that the daemon must not open again. */
export const FOR_GOOD = 4000;

/** Why a daemon and a server that speak different protocols cannot work together, and the remedy. */
export function describeMismatch(device: string, older: "daemon" | "server"): string {
  const remedy =
    older === "daemon"
      ? `Upgrade Drover on ${device}, and start the daemon again with the same command.`
      : "Upgrade the server, and then start the daemon again.";
  return `The daemon on ${device} is too ${older === "daemon" ? "old" : "new"} for the server. ${remedy} Its work waits until then.`;
}

export interface Link<Outgoing> {
  /** Throws if the message does not have its shape. */
  send(message: Outgoing): void;
}

export function openLink<In extends z.ZodType, Out extends z.ZodType>(
  socket: WebSocket,
  wire: Duplex,
  shapes: { incoming: In; outgoing: Out },
  onMessage: (message: z.output<In>) => void,
): Link<z.output<Out>> {
  const silence = awakeTimeout(SILENCE_MS);
  const pings = setInterval(() => socket.ping(), PING_MS);
  silence.signal.onabort = () => socket.terminate();
  // Any bytes count, as a long message keeps pings waiting behind it.
  wire.on("data", silence.refresh);
  socket.on("error", () => socket.terminate());
  socket.on("close", () => {
    silence.clear();
    clearInterval(pings);
  });
  socket.on("message", (data) => {
    const parsed = shapes.incoming.safeParse(parseOrNothing(String(data)));
    if (parsed.success) return onMessage(parsed.data);
    log.warn(`A link was ended for a message of the wrong shape. ${z.prettifyError(parsed.error)}`);
    socket.terminate();
  });
  return { send: (message) => socket.send(JSON.stringify(z.encode(shapes.outgoing, message))) };
}
