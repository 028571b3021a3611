// Slack replaces a connection every few hours, and says so first. The next is opened while the old one still delivers.
import { SocketModeClient } from "@slack/socket-mode";
import { z } from "zod";
import { proxyDispatcher } from "../../core/proxy.ts";
import { APP_TOKEN, clientOptions, explained, silence, TIMEOUT_MS } from "./api.ts";
import type { Envelope } from "./events.ts";

const Refresh = z.object({ type: z.literal("disconnect"), reason: z.enum(["warning", "refresh_requested"]) });

export interface Listener {
  onEnvelope(envelope: Envelope & { ack(): Promise<void> }): void;
  /** No connection is open, so events may be missed. */
  onGap(error: unknown): void;
}

/** One connection. With its reconnecting off, the library would hang up as soon as a refresh is announced. */
class Connection extends SocketModeClient {
  protected override async onWebSocketMessage(
    ...message: Parameters<SocketModeClient["onWebSocketMessage"]>
  ): Promise<void> {
    if (isRefresh(message[0])) this.emit("refresh");
    else await super.onWebSocketMessage(...message);
  }
}

export class Connections {
  readonly #appToken: string;
  readonly #url: string | undefined;
  readonly #listener: Listener;
  readonly #all = new Set<Connection>();
  /** The newest that Slack has greeted. */
  #current: Connection | undefined;
  #isClosed = false;

  constructor(appToken: string, url: string | undefined, listener: Listener) {
    this.#appToken = appToken;
    this.#url = url;
    this.#listener = listener;
  }

  /** A failure goes to `onGap`. The connection that this one replaces is left for Slack to close. */
  async open(): Promise<void> {
    if (this.#isClosed) return;
    const { onEnvelope, onGap } = this.#listener;
    // The library's own reconnecting would hide the gaps, and throws where nobody can catch it.
    const connection = new Connection({
      appToken: this.#appToken,
      autoReconnectEnabled: false,
      logger: silence,
      // Left to itself, the library opens its WebSocket directly.
      dispatcher: proxyDispatcher(),
      clientOptions: clientOptions(this.#url),
    });
    this.#all.add(connection);
    connection.on("slack_event", onEnvelope);
    connection.once("refresh", () => void this.open());
    connection.once("connected", () => {
      this.#current = connection;
    });
    connection.once("disconnected", () => {
      this.#all.delete(connection);
      if (connection === this.#current) onGap(new Error("The connection was closed."));
    });

    const timer = setTimeout(() => onGap(new Error("Slack did not answer.")), 2 * TIMEOUT_MS).unref();
    await connection.start().catch((error) => onGap(explained(error ?? new Error("Slack hung up."), APP_TOKEN)));
    clearTimeout(timer);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#all].map((connection) => connection.disconnect()));
  }
}

function isRefresh(data: string | ArrayBuffer): boolean {
  try {
    return Refresh.safeParse(JSON.parse(typeof data === "string" ? data : new TextDecoder().decode(data))).success;
  } catch {
    return false;
  }
}
