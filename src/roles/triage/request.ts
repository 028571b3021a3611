// What triage is shown, and how its answer is read.

import type { AssistantModelMessage } from "ai";
import { z } from "zod";
import { declare } from "../../agent/tool.ts";
import { batchItem, defuse } from "../../context/window/inline.ts";
import { lineOf, readBefore } from "../../context/window/threads.ts";
import { callsIn } from "../../context/window/window.ts";
import { mayRead, OWNER } from "../../core/authority.ts";
import { describePlace } from "../../core/messages.ts";
import type { People } from "../../core/team-config.ts";
import { nameOf } from "../../core/team-config.ts";
import { clip, clipMiddle, lines, oneLine, paragraphs } from "../../core/text.ts";
import type { Work } from "../../core/work.ts";
import { readerOf } from "../../core/work.ts";
import { relateToWork } from "../../intake/threads/fusion.ts";
import type { Triaged, Waiting } from "../../intake/triage-queue.ts";
import { TRIAGED_CHARACTERS } from "../../intake/triage-queue.ts";
import type { ModelRequest } from "../../model/request.ts";
import type { Tx } from "../../store/store.ts";
import { listRepos, reposFor } from "../../work/repos.ts";
import { readPrompt } from "../common/prompt.ts";
import { workForTriage } from "../common/slots.ts";

const CONTEXT = { messages: 4, characters: 300 };

const verdict = z.object({
  event: z.string(),
  verdict: z.enum(["request", "candidate", "ignore"]),
  reason: z.string().describe("A few words"),
});

const hint = z.object({
  about: z
    .enum(["bug", "wish", "question", "solved"])
    .optional()
    .describe(
      "With `candidate`: its kind. With `ignore`: `solved`, if it says that a bug is fixed, or a question answered",
    ),
  title: z.string().optional().describe("For a bug: its title in an issue tracker"),
  repo: z.string().optional().describe("For a bug, if there are several repositories"),
  same: z.string().optional().describe("The wrk_ id of what Drover is looking into already, if it is about that"),
});

export const ADMIT = {
  description: "Give each new message its verdict.",
  input: z.object({ verdicts: z.array(verdict.extend(hint.shape)) }),
};

const TOOLS = declare({ admit: ADMIT });

const PROMPT = readPrompt(import.meta.dirname, "triage.md");

export async function requestFor(tx: Tx, table: string, people: People, batch: Waiting[]): Promise<ModelRequest> {
  const threads: string[] = [];
  for (const events of Map.groupBy(batch, ({ thread }) => thread).values())
    threads.push(await describeThread(tx, events as [Waiting]));
  return {
    instructions: paragraphs(PROMPT, table, `The owner is called ${nameOf(people, OWNER.id)}.`),
    tools: TOOLS,
    messages: [{ role: "user", content: paragraphs(batch[0] && (await describeKnown(tx, batch[0])), ...threads) }],
  };
}

/** One malformed verdict spoils no other. */
export function verdictsIn(message: AssistantModelMessage): Map<string, Triaged> {
  const given = callsIn(message).flatMap(
    ({ input }) => z.object({ verdicts: z.array(z.unknown()) }).safeParse(input).data?.verdicts ?? [],
  );
  return new Map(
    given.flatMap((each): [string, Triaged][] => {
      const { data } = verdict.partial({ reason: true }).safeParse(each);
      if (!data) return [];
      const reason = `triage: ${clip(oneLine(data.reason || "no reason given"), 200)}`;
      const more = Object.entries(each as object).filter(([, value]) => value);
      return [
        [
          data.event,
          { judgement: { verdict: data.verdict, reason }, hint: hint.safeParse(Object.fromEntries(more)).data ?? {} },
        ],
      ];
    }),
  );
}

async function describeKnown(tx: Tx, { audience, address, tainted }: Waiting): Promise<string> {
  const repos = reposFor(await listRepos(tx), audience, [address]);
  const unasked: Work[] = [];
  for (const list of workForTriage.in(tx)) unasked.push(...(await list(tx)));
  const shown = unasked.filter((work) => mayRead(audience, readerOf(work)) && (tainted || !work.tainted));
  return defuse(
    lines(
      repos.length > 0 && `The team's repositories: ${repos.map(({ name }) => name).join(", ")}`,
      ...shown.map(({ id, title }) => `Drover is looking into ${id}: ${title}`),
    ),
  );
}

async function describeThread(tx: Tx, events: [Waiting, ...Waiting[]]): Promise<string> {
  const [first] = events;
  const earlier = await readBefore(tx, first, CONTEXT.messages);
  // An outsider must have no say in whether a member's words are an order.
  const context = earlier.map((each) =>
    lineOf({ ...each, tainted: each.tainted && !first.tainted }, CONTEXT.characters),
  );
  const [work] =
    first.tainted || first.address.thread === undefined
      ? []
      : (await relateToWork(tx, { ...first, text: "" }, [])).bound;
  return lines(
    defuse(
      lines(
        `## A thread, in the room: ${describePlace(first)}`,
        work &&
          `Drover has work from this thread${work.work.tainted ? "" : `: ${work.work.title}`} (${work.work.state})`,
        ...context,
      ),
    ),
    ...events.map((event) =>
      batchItem(
        event.id,
        `${clipMiddle(event.text, TRIAGED_CHARACTERS)}\n(by ${event.senderName}, ${event.sender.trust})`,
      ),
    ),
  );
}
