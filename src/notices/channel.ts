import type { Address } from "../core/authority.ts";

export interface Outgoing {
  /** The same on every attempt to send the same thing. */
  key: string;
  address: Address;
  text: string;
  /** The whole notice, for a reader who could not open a link to it. */
  file?: { name: string; content: string };
}

export interface Channel {
  /** Makes one attempt: retries are the outbox's. A `Refusal` means surely not sent; any other error, unknown. */
  send(message: Outgoing): Promise<void>;
  /** Sending a key again has no effect. */
  isIdempotent?: boolean;
  /** Looks on the channel for the message with this key. */
  wasSent?(message: Outgoing): Promise<boolean>;
}
