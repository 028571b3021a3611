// An envelope is acknowledged only once it is stored. Any failure ends the connection, and the next one catches up.
import { once } from "node:events";
import { SocketModeClient } from "@slack/socket-mode";
import PQueue from "p-queue";
import type { Inbox } from "../../core/channel.ts";
import { nap } from "../../core/durations.ts";
import { proxyDispatcher } from "../../core/proxy.ts";
import { APP_TOKEN, clientOptions, explained, silence, TIMEOUT_MS } from "./api.ts";
import { catchUp, markHeard } from "./catch-up.ts";
import { arrivalOf, type Envelope } from "./events.ts";
import type { Workspace } from "./workspace.ts";

// Longer than the client's pings take to notice a dead connection.
const CHECK_EVERY_MS = 60_000;

/** One connection, from start to end. It always ends in an error, since it is meant to last. */
export async function runConnection(
  workspace: Workspace,
  appToken: string,
  inbox: Inbox,
  stop: AbortSignal,
  working: () => void,
): Promise<void> {
  await workspace.signIn();

  const failure = new AbortController();
  const ended = AbortSignal.any([stop, failure.signal]);
  const fail = (error: unknown): void => failure.abort(error);
  const inOrder = new PQueue({ concurrency: 1 });
  // The client's own reconnecting would hide the gaps, and throws where nobody can catch it.
  const socket = new SocketModeClient({
    appToken,
    autoReconnectEnabled: false,
    logger: silence,
    // Left to itself, the client opens its WebSocket directly.
    dispatcher: proxyDispatcher(),
    clientOptions: clientOptions(workspace.url),
  });

  socket.on("disconnected", () => fail(new Error("The connection was closed.")));
  socket.on("slack_event", (envelope: Envelope & { ack(): Promise<void> }) => {
    const store = async (): Promise<void> => {
      if (stop.aborted) return;
      await inbox.receive([await arrivalOf(workspace, envelope)]);
      await envelope.ack();
    };
    inOrder.add(store).catch(fail);
  });

  async function keepUp(): Promise<void> {
    const timer = setTimeout(() => fail(new Error("Slack did not answer.")), 2 * TIMEOUT_MS).unref();
    await socket.start().catch((error) => fail(explained(error, APP_TOKEN)));
    clearTimeout(timer);
    ended.throwIfAborted();
    let openAt = Date.now();
    await catchUp(workspace, inbox, ended);
    if (!ended.aborted) working();
    for (;;) {
      await nap(CHECK_EVERY_MS, ended);
      await inOrder.add(() => {});
      if (ended.aborted) return;
      // One check behind: a machine that has just woken does not know yet that its connection is dead.
      await markHeard(inbox, openAt);
      openAt = Date.now();
      // The socket has a token of its own, and stays open when the bot's is revoked.
      await workspace.signIn();
    }
  }

  if (!ended.aborted) {
    keepUp().catch(fail);
    await once(ended, "abort");
  }
  await socket.disconnect();
  throw ended.reason;
}
