import { type Context, Hono } from "hono";
import { z } from "zod";
import { type Person, privateTo, readableBy } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import { isId } from "../core/ids.ts";
import type { Store, Tx } from "../store/store.ts";
import { answerDecision } from "../work/answers.ts";
import { findDecision } from "../work/decisions.ts";
import { findWork } from "../work/items.ts";
import { decisionsFor, listWork, viewOfDecision } from "../work/overview.ts";
import { allRules, describeRule, removeRule } from "../work/rules.ts";
import { stopEverything, stopOne } from "../work/stop.ts";
import { bodyOf, type Env, listQuery, queryOf, textField } from "./requests.ts";

const answerBody = z.object({ answer: textField });

export function workRoutes(store: Store): Hono<Env> {
  const respond = async (
    context: Context<Env>,
    act: (tx: Tx, caller: Person) => Promise<object>,
  ): Promise<Response> => {
    const priority = context.req.method === "GET" ? "dispatch" : "conversation";
    return context.json(await store.transact(priority, (tx) => act(tx, context.get("caller"))));
  };

  return new Hono<Env>()
    .get("/work", (context) =>
      respond(context, async (tx, caller) => ({
        items: await listWork(tx, privateTo(caller), queryOf(context, listQuery)),
      })),
    )
    .post("/work/:id/stop", (context) =>
      respond(context, async (tx, caller) => {
        const work = await findWork(tx, context.req.param("id"), privateTo(caller));
        const text = await stopOne(tx, work, caller);
        return { id: work.id, state: work.state, text };
      }),
    )
    .post("/stop", (context) => respond(context, async (tx, caller) => ({ text: await stopEverything(tx, caller) })))
    .get("/decisions", (context) =>
      respond(context, async (tx, caller) => {
        const { limit } = queryOf(context, listQuery);
        return { items: (await decisionsFor(tx, caller)).slice(-limit).map(viewOfDecision) };
      }),
    )
    .post("/decisions/:id", async (context) => {
      const id = context.req.param("id");
      const { answer } = await bodyOf(context, answerBody);
      return respond(context, async (tx, caller) => {
        const decision = isId("dec", id) ? await findDecision(tx, id) : undefined;
        if (!decision || !readableBy(privateTo(caller)).includes(decision.audience)) {
          throw new Refusal("not_found", "There is no such decision. GET /api/decisions lists the open ones.");
        }
        return { id, text: await answerDecision(tx, decision, caller, answer.trim()) };
      });
    })
    .get("/rules", (context) =>
      respond(context, async (tx) => ({
        items: (await allRules(tx)).map((rule) => ({ id: rule.id, text: describeRule(rule) })),
      })),
    )
    .delete("/rules/:id", (context) =>
      respond(context, async (tx, caller) => {
        const id = context.req.param("id");
        if (caller.trust !== "owner") throw new Refusal("forbidden", "Only the owner can remove a rule.");
        if (!isId("rul", id))
          throw new Refusal("not_found", "A rule's id starts with rul_. `drover rules` lists them.");
        await removeRule(tx, id);
        return { id };
      }),
    );
}
