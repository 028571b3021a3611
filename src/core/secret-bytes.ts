// Apart from `secrets.ts`, which the console loads too, and which therefore has no Buffer.

import { redact } from "./secrets.ts";

/** `redact`, for a file of any kind. Latin-1 leaves every other byte as it is. */
export function redactBytes(content: Uint8Array): Buffer {
  return Buffer.from(redact(Buffer.from(content).toString("latin1")), "latin1");
}
