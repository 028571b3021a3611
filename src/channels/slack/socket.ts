// An envelope is acknowledged only once it is stored. Any failure ends the listening, and the next attempt catches up.

import { once } from "node:events";
import PQueue from "p-queue";
import type { Inbox } from "../../core/channel.ts";
import { nap } from "../../core/durations.ts";
import { catchUp, markHeard } from "./catch-up.ts";
import { Connections } from "./connections.ts";
import { arrivalOf } from "./events.ts";
import type { Workspace } from "./workspace.ts";

// Longer than the client's pings take to notice a dead connection.
const CHECK_EVERY_MS = 60_000;

/** Listens for as long as there is no gap. It always ends in an error, since it is meant to last. */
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
  const connections = new Connections(appToken, workspace.url, {
    onGap: fail,
    onEnvelope(envelope) {
      const store = async (): Promise<void> => {
        if (stop.aborted) return;
        await inbox.receive([await arrivalOf(workspace, envelope)]);
        // Its connection may have been replaced meanwhile. Slack then delivers it again, which is harmless.
        await envelope.ack().catch(() => {});
      };
      inOrder.add(store).catch(fail);
    },
  });

  async function keepUp(): Promise<void> {
    await connections.open();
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
  await connections.close();
  throw ended.reason;
}
