// Keeps a commit's server running for a person to try, and offers a way to its one port.

import { Duplex } from "node:stream";
import { nap } from "../../core/durations.ts";
import { Refusal } from "../../core/errors.ts";
import { TRY_MINUTES } from "../../core/showing.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Assignment } from "../workspace/assignment.ts";
import { onCommit, type Server, startServer } from "./starting.ts";

const SHARED_LOOPBACK =
  "Sandboxes on its host share that machine's loopback, as on macOS or with the sandbox turned off. There, a browser " +
  "could be led to hand the change's server Drover's cookie. Use `drover checkout` instead.";

/**
 * The far end of a tunnel, inside the sandbox. It speaks HTTP/2 on its input and output, and each stream is a connection to
 * the port. That gives many connections over one pipe, none of which can send faster than its reader takes.
 */
const FAR_END = `
const { Duplex, pipeline } = require("node:stream");
const wire = Duplex.from({ readable: process.stdin, writable: process.stdout });
require("node:http2").performServerHandshake(wire).on("stream", (stream) => {
  stream.respond();
  const socket = require("node:net").connect({ host: "localhost", port: Number(process.argv[1]), allowHalfOpen: true });
  pipeline(stream, socket, stream, () => socket.destroy());
});`;
const RUN_NODE =
  'node=$1; shift; [ -x "$node" ] || node=node; NODE_OPTIONS= exec "$node" --input-type=commonjs --eval "$@"';

/** Returns when its time is over. */
export function serve(assignment: Assignment, commit: string, server: Server): Promise<void> {
  if (!assignment.workspace.site.hasOwnNetwork) throw new Refusal("forbidden", SHARED_LOOPBACK);
  return onCommit(assignment, commit, async (run) => {
    const { failed } = await startServer(run, server);
    assignment.offerTunnel(() => tunnelTo(run.sandbox, server.port));
    // A node ends the job sooner, but a device may be cut off from it.
    await nap(TRY_MINUTES * 60_000, AbortSignal.any([run.signal, failed]));
    failed.throwIfAborted();
  });
}

function tunnelTo(sandbox: Sandbox, port: number): Duplex {
  const closed = new AbortController();
  const tunnel = new Duplex({
    read() {},
    write(data, _, done) {
      farEnd.write(data);
      done();
    },
  });
  const farEnd = sandbox.converse({
    script: RUN_NODE,
    args: [process.execPath, FAR_END, String(port)],
    signal: closed.signal,
    onOutput: (data, stream) => stream === "stdout" && tunnel.push(data),
  });
  void farEnd.exit.then(() => tunnel.destroy());
  return tunnel.on("close", () => closed.abort());
}
