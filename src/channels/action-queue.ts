// The actions that have their go, in order per platform or person. None is sent twice.

import type { ForgeAction, QueuedAction } from "../core/actions.ts";
import { isPersonal } from "../core/actions.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import type { JobResult } from "../core/jobs.ts";
import { listed } from "../core/text.ts";
import type { EffectQueue } from "../jobs/effect-runner.ts";
import { finishAction, markBegun, queuedActions } from "../permissions/actions.ts";
import type { ErrandParts } from "./errand.ts";
import { forgeOf } from "./forge-access.ts";
import type { Channels } from "./registry.ts";

const UNKNOWN = "It is not known whether the email went out, so it was not sent again. Check before you ask again.";

export function actionQueue(parts: ErrandParts): EffectQueue {
  return {
    signal: "actions",
    pending: async (tx) =>
      (await queuedActions(tx)).map((action) => ({
        id: action.id,
        lane: laneOf(action),
        channel: laneOf(action),
        perform: () => perform(action, parts),
        isPatient: true,
        finish: (tx, result) => finishAction(tx, action, result),
      })),
  };
}

/** Throws only if trying again can do no harm. */
async function perform(queued: QueuedAction, { store, channels, accounts }: ErrandParts): Promise<JobResult> {
  const { id, action, origin } = queued;
  if (queued.hasBegun) return { ok: false, text: UNKNOWN };
  if (!isPersonal(action)) return { ok: true, text: await onForge(action, id, channels) };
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
    return { ok: true, text: await (await accounts()).perform(action, origin.person.id, once) };
  } catch (error) {
    if (!isInDoubt) throw error;
    return { ok: false, text: `${UNKNOWN} (${messageOf(error)})` };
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
