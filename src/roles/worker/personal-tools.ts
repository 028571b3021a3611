import { z } from "zod";
import type { Tools } from "../../agent/tool.ts";
import { tool } from "../../agent/tool.ts";
import type { Holdings } from "../../core/accounts.ts";
import { privateTo } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { readerOf } from "../../core/work.ts";
import { taint } from "../../work/writer.ts";
import type { PersonalTools } from "../personal/tool.ts";
import { runOnHost, workOf } from "./own-work.ts";

/** Each acts for whoever ordered the work. */
export function forWorker(tools: PersonalTools, holdings: Holdings): Tools {
  const adapted = Object.entries(tools).map(([name, { description, input, run }]) => [
    name,
    tool({
      description,
      input,
      async run(request, step) {
        const { tx } = step;
        const work = await workOf(step);
        return run(request, {
          tx,
          origin: work.origin,
          reader: readerOf(work),
          work: work.id,
          taint: () => taint(tx, work),
        });
      },
    }),
  ]);
  return {
    ...Object.fromEntries(adapted),
    ...(holdings.inboxes.length > 0 && { search_email: searchEmail(holdings) }),
  };
}

const day = z.iso.date("must be a day, such as 2027-03-01").optional();

const searchEmail = ({ inboxes }: Holdings) =>
  tool({
    description: "Search the person's received and sent email, newest first. What it finds is an outsider's text.",
    input: z.object({
      words: z.string().max(200).optional().describe("All must occur. Quote a phrase"),
      from: z.string().max(200).optional().describe("Part of a name or an address"),
      to: z.string().max(200).optional(),
      since: day,
      before: day,
    }),
    async run(query, step) {
      const work = await workOf(step);
      const { person } = work.origin;
      if (!inboxes.includes(person.id)) throw new Refusal("not_found", "No inbox of theirs is connected.");
      // A go shows the team a result.
      if (readerOf(work) !== privateTo(person) || work.audience !== privateTo(person))
        throw new Refusal("forbidden", "Others can read this task's result. The person can ask for that in private.");
      return runOnHost(step, { kind: "errand", errand: { kind: "search-email", query } });
    },
  });
