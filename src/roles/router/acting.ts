// How the Router's tools act. Each call cites an item of the turn, has only that item's authority, and handles it.

import { z } from "zod";
import type { Step, Tool } from "../../agent/tool.ts";
import type { Act, Cause } from "../../core/authority.ts";
import { mayAct } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import type { Work } from "../../core/work.ts";
import { findNamed } from "../../work/items.ts";
import { markRouterItems, routerItems } from "../../work/router-mail.ts";
import { causeOf } from "./causes.ts";

export const causeId = z.string().describe("The new item's id");

/** The step of a call that has been authorised. */
export type Acting = Step & { cause: Cause };

/** Text for the model. The item counts as handled, unless its person `isStillOwed` an answer. */
export type Acted = string | { text: string; isStillOwed: boolean };

type WorkAct = Extract<Act, { work: unknown }>;

interface Declaration<Input, Kind, Given> extends Omit<Tool<Input>, "run"> {
  /** What the cited item must allow. */
  act: Kind;
  run(input: Input, acting: Given): Promise<Acted>;
}

/** Its input cites the item as `cause`, or, for a reply, as `to`. */
export function actingTool<Input extends { cause: string } | { to: string }>({
  act,
  run,
  ...described
}: Declaration<Input, Exclude<Act, WorkAct>["kind"], Acting>): Tool<Input> {
  return {
    ...described,
    async run(input, step) {
      const cause = await citedIn(step, "cause" in input ? input.cause : input.to);
      return carryOut({ kind: act }, { ...step, cause }, (acting) => run(input, acting));
    },
  };
}

/** The same, for an act on a work item, which is looked for among those that the cause's audience may name. */
export function actingOnWork<Input extends { cause: string; work: string }>({
  act,
  run,
  ...described
}: Declaration<Input, WorkAct["kind"], Acting & { work: Work }>): Tool<Input> {
  return {
    ...described,
    async run(input, step) {
      const cause = await citedIn(step, input.cause);
      const work = await findNamed(step.tx, input.work, cause.origin);
      return carryOut({ kind: act, work: work.id }, { ...step, cause }, (acting) => run(input, { ...acting, work }));
    },
  };
}

async function carryOut(act: Act, acting: Acting, run: (acting: Acting) => Promise<Acted>): Promise<string> {
  const permission = mayAct(acting.cause, act);
  if (!permission.allowed) throw new Refusal("forbidden", `Not allowed: ${permission.reason}.`);
  const acted = await run(acting);
  const { text, isStillOwed } = typeof acted === "string" ? { text: acted, isStillOwed: false } : acted;
  if (!isStillOwed) await markRouterItems(acting.tx, [acting.cause.id], "handled");
  return text;
}

/** Models often leave out an id's prefix. */
export function cites(cited: unknown, id: string): boolean {
  return id === cited || id.endsWith(`_${cited}`);
}

/** Only an item of the current batch gives any authority, so old messages cannot be acted on again. */
async function citedIn({ tx, agent }: Step, cited: string): Promise<Cause> {
  const batch = (await routerItems(tx, "taken", "handled")).map(({ source }) => source);
  const id = batch.find((source) => cites(cited, source));
  if (!id) throw new Refusal("forbidden", `Cite an item of this turn: ${batch.join(", ")}.`);
  const cause = await causeOf(tx, id);
  return { ...cause, tainted: cause.tainted || agent.cleanUpTo !== null };
}
