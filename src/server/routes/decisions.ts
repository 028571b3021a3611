import { offeredBy, orderMerge } from "../../changes/landing/orders.ts";
import { Refusal } from "../../core/errors.ts";
import { isId } from "../../core/ids.ts";
import { labelOf } from "../../core/work.ts";
import { answerDecision, requireOpen } from "../../decisions/answers.ts";
import { saysMerge } from "../../decisions/choices.ts";
import { findDecision } from "../../decisions/decisions.ts";
import { allRules, describeRule, removeRule } from "../../decisions/standing-rules.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import { decisionsFor, maySee, viewsOfDecisions } from "../../views/overview.ts";
import { listRepos } from "../../work/repos.ts";
import type { Handlers } from "./handlers.ts";

export const decisionRoutes = {
  "GET /decisions": async ({ query, caller, reader, transact }) => ({
    items: await transact(async (tx) =>
      viewsOfDecisions(tx, (await decisionsFor(tx, caller, reader)).slice(-query.limit), caller),
    ),
  }),

  "POST /decisions/:id": ({ params: { id }, body, caller, reader, transact }) =>
    transact(async (tx) => {
      const decision = isId("dec", id) ? await findDecision(tx, id) : undefined;
      if (!decision || !(await maySee(tx, reader, decision))) {
        throw new Refusal("not_found", "There is no such decision. GET /api/decisions lists the open ones.");
      }
      const seen = body.commit ?? undefined;
      if (decision.isQuestion || !saysMerge(body.answer))
        return { id, text: (await answerDecision(tx, decision, caller, body.answer.trim(), seen)).reply };
      requireOpen(decision, seen);
      const work = await offeredBy(tx, decision);
      await orderMerge(tx, [work], {
        to: await findPerson(tx, caller),
        at: new Date(),
        seen: seen ? [seen] : undefined,
      });
      return { id, text: `Merging ${labelOf(work)}.` };
    }),

  "GET /rules": ({ transact }) =>
    transact(async (tx) => {
      const repos = await listRepos(tx);
      return { items: (await allRules(tx)).map((rule) => ({ id: rule.id, text: describeRule(tx, rule, repos) })) };
    }),

  async "DELETE /rules/:id"({ params: { id }, transact }) {
    if (!isId("rul", id)) throw new Refusal("not_found", "A rule's id starts with rul_. `drover rules` lists them.");
    await transact((tx) => removeRule(tx, id));
    return { id };
  },
} satisfies Partial<Handlers>;
