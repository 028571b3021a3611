// Does the actions that have their go, in order per platform or person. One outlasts an outage, and none is sent twice.

import type { ForgeAction, QueuedAction } from "../core/actions.ts";
import { isPersonal } from "../core/actions.ts";
import { nap } from "../core/durations.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import type { JobResult } from "../core/jobs.ts";
import { listed } from "../core/text.ts";
import { finishAction, markBegun, queuedActions } from "../permissions/actions.ts";
import { persist, Sweeper } from "../store/sweeper.ts";
import type { ErrandParts } from "./errands.ts";
import { forgeOf } from "./forge-access.ts";
import type { Channels } from "./registry.ts";

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 60_000;
const UNKNOWN = "It is not known whether the email went out, so it was not sent again. Check before you ask again.";

export class ActionRunner {
  readonly #parts: ErrandParts;
  readonly #sweeper: Sweeper;
  readonly #busyLanes = new Map<string, Promise<void>>();
  readonly #shutdown = new AbortController();

  constructor(parts: ErrandParts) {
    this.#parts = parts;
    this.#sweeper = new Sweeper("Doing actions", parts.store, ["actions"], () => this.#sweep());
  }

  async stop(): Promise<void> {
    this.#shutdown.abort();
    await this.#sweeper.stop();
    await Promise.all(this.#busyLanes.values());
  }

  async #sweep(): Promise<void> {
    // A lane that finishes while the actions are being read would otherwise be given the one that it has just done.
    const busy = new Set(this.#busyLanes.keys());
    for (const [lane, [first]] of Map.groupBy(await this.#parts.store.transact("work", queuedActions), laneOf)) {
      if (!first || busy.has(lane)) continue;
      const seen = this.#see(first, lane).then(() => {
        this.#busyLanes.delete(lane);
        this.#sweeper.request();
      });
      this.#busyLanes.set(lane, seen);
    }
  }

  async #see(action: QueuedAction, lane: string): Promise<void> {
    const { store, health } = this.#parts;
    const { signal } = this.#shutdown;
    let result: JobResult | string = action.hasBegun ? { ok: false, text: UNKNOWN } : await this.#attempt(action);
    for (let wait = FIRST_WAIT_MS; typeof result === "string"; wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
      if (!signal.aborted) health.report(lane, "sending", result);
      await nap(wait, signal);
      if (signal.aborted) return;
      result = await this.#attempt(action);
      if (typeof result !== "string") health.report(lane, "sending");
    }
    const ending = result;
    const finish = (): Promise<void> => store.transact("work", (tx) => finishAction(tx, action, ending));
    // Also once it is stopping, so that the next lead does not do it again.
    await finish().catch(() => persist(`Finishing ${action.id}`, finish, signal));
  }

  /** Returns the problem, if trying again may help and does no harm. */
  async #attempt(queued: QueuedAction): Promise<JobResult | string> {
    const { store, channels, accounts } = this.#parts;
    const { id, action, origin } = queued;
    let isInDoubt = false;
    const mark = (hasBegun: boolean): Promise<void> => store.transact("work", (tx) => markBegun(tx, queued, hasBegun));
    const once = async (send: () => Promise<void>): Promise<void> => {
      await mark(true);
      isInDoubt = true;
      await send().catch(async (error: unknown) => {
        if (error instanceof Refusal) await mark(false);
        isInDoubt = !(error instanceof Refusal);
        throw error;
      });
    };
    try {
      if (!isPersonal(action)) return { ok: true, text: await onForge(action, id, channels) };
      return { ok: true, text: await (await accounts()).perform(action, origin.person.id, once) };
    } catch (error) {
      if (isInDoubt) return { ok: false, text: `${UNKNOWN} (${messageOf(error)})` };
      return mayPass(error) ? messageOf(error) : { ok: false, text: messageOf(error) };
    }
  }
}

function laneOf({ action, origin }: QueuedAction): string {
  return isPersonal(action) ? `email of ${origin.person.id}` : action.on.channel;
}

async function onForge(action: ForgeAction, key: string, channels: Channels): Promise<string> {
  const forge = forgeOf(channels, action.on);
  const { room } = action.on;
  switch (action.kind) {
    case "issue":
      return `Filed ${await forge.fileIssue(room, { key, title: action.title, text: action.text })}`;
    case "review":
      return `Reviewed: ${await forge.review(room, action.number, { key, text: action.text, comments: action.comments })}`;
    case "rerun": {
      const names = await forge.rerunFailed(room, action.commit);
      return names.length > 0 ? `Running again: ${listed(names)}.` : "Nothing that has failed there can be run again.";
    }
  }
}
