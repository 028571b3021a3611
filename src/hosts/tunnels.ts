// Tunnels over the link between a node and a daemon. Each end has one of these. What goes through paces itself.

import { Duplex } from "node:stream";
import { z } from "zod";
import { tagged } from "../core/job-kinds.ts";
import { bytes } from "./shapes/values.ts";

/** With no `data`, it has closed. */
export const tunnelled = tagged("tunnelled", { tunnel: z.int(), data: bytes.optional() });
type Tunnelled = z.output<typeof tunnelled>;

export class Tunnels {
  readonly #open = new Map<number, Duplex>();
  readonly #send: (message: Tunnelled) => void;

  constructor(send: (message: Tunnelled) => void) {
    this.#send = send;
  }

  open(tunnel: number): Duplex {
    const end = new Duplex({
      read() {},
      write: (data, _, done) => {
        this.#send({ kind: "tunnelled", tunnel, data });
        done();
      },
    });
    this.#open.set(tunnel, end);
    return end.on("close", () => {
      this.#open.delete(tunnel);
      this.#send({ kind: "tunnelled", tunnel });
    });
  }

  /** Takes the other end's `open`, and leads it on. With nowhere to lead, it closes at once. */
  join(tunnel: number, onward: Duplex | undefined): void {
    const end = this.open(tunnel);
    if (!onward) return void end.destroy();
    end.on("close", () => onward.destroy()).pipe(onward);
    onward.on("close", () => end.destroy()).pipe(end);
  }

  hear({ tunnel, data }: Tunnelled): void {
    if (data) this.#open.get(tunnel)?.push(data);
    else this.#open.get(tunnel)?.destroy();
  }

  closeAll(): void {
    for (const end of this.#open.values()) end.destroy();
  }
}
