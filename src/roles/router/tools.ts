import { z } from "zod";
import type { Tools } from "../../agent/tool.ts";
import { proposeGoRule } from "../../changes/go-rules.ts";
import { Refusal } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import { isOpen } from "../../core/work.ts";
import { recordIntent } from "../../intake/common/events.ts";
import { postNotice } from "../../notices/notices.ts";
import { stopOne } from "../../requests/controls.ts";
import { getEvent } from "../../store/events.ts";
import { haltingAs } from "../../work/halts.ts";
import { addRepo, listRepos, pickRepo } from "../../work/repos.ts";
import type { Library } from "../common/recall-tool.ts";
import { recallTool } from "../common/recall-tool.ts";
import { namedStarts } from "../common/slots.ts";
import { taintTurn } from "../common/throwaway.ts";
import { actingOnWork, actingTool, causeId } from "./acting.ts";
import { intentOf } from "./intent.ts";
import { namedStartFor, order } from "./orders.ts";
import { ownWordsOf } from "./own-words.ts";
import { rememberTool } from "./remember-tool.ts";
import { replyTool } from "./reply.ts";
import { steer } from "./steer.ts";

const words = z.string().trim().min(1).max(100_000);
const workId = z.string().describe("A wrk_ id from the board");

const startWorkTool = actingTool({
  description: "Start a Worker on one task. The person sees its title and brief.",
  input: z.object({
    cause: causeId,
    title: words.describe("A few words, like a commit subject"),
    brief: z.string().trim().max(100_000).optional().describe("By default, the message as typed"),
    intent: z.enum(["think", "execute"]).describe("execute makes a branch or files; think changes nothing"),
    pipeline: z.string().optional().describe("From the board. Always name one for execute"),
    after: z
      .union([z.string(), z.array(z.string()).max(50)])
      .optional()
      .describe("Work that it needs, and builds on: wrk_ ids, or the exact titles of earlier calls in this answer"),
    skipPreview: z.boolean().optional().describe("Only if told to skip a plan's preview. Delivery still takes a go"),
    repo: z.string().optional().describe('Only if there are several; "none" for research, a document or a data file'),
    from: z
      .string()
      .trim()
      .optional()
      .describe(
        'Only if asked for: a branch to start from, a pull request to review or add to ("#12"), or "uncommitted" to include such changes',
      ),
    urgent: z.boolean().optional().describe("Only if told to: it jumps the queue"),
  }),
  needsNoLook: true,
  effect: ({ cause, title }, ok) => (ok ? `started "${title}" for ${cause}` : undefined),
  act: "start",
  async run({ cause: _, brief, ...given }, { tx, agent, cause }) {
    const request = { ...given, brief: brief || (await ownWordsOf({ tx, agent }, cause)), isAsTyped: !brief };
    const intent = intentOf("start_work", request, namedStarts.in(tx));
    if (cause.kind === "event" && intent) await recordIntent(tx, cause.id, intent);
    const named = namedStartFor(namedStarts.in(tx), request);
    if (named && "handle" in named) return named.handle(tx, cause, request);
    const { id, number } = await order(tx, cause, request, named?.shape(request) ?? {});
    const text = `Started ${id} (#${number}).`;
    // New work does not tell anyone what a report said.
    return { text, isStillOwed: cause.kind === "report" };
  },
});

const steerWorkTool = actingOnWork({
  description:
    "Send a Worker a correction, an addition or the answer to its question. It hears at once. Work that has ended, or waits for a go, is taken up again.",
  input: z.object({
    cause: causeId,
    work: workId,
    text: words.describe("What is now wanted, and what no longer is"),
    title: words.optional().describe("A new one, if its title would now mislead"),
    conflicts: z
      .boolean()
      .optional()
      .describe("It goes against what somebody else asked of this work. Code then asks them"),
  }),
  needsNoLook: true,
  act: "steer",
  async run(input, { tx, cause, work }) {
    await steer(tx, cause, work, input);
    return "Passed on.";
  },
});

const stopWorkTool = actingOnWork({
  description: "Stop a work item now. Its files and any branch are kept.",
  input: z.object({ cause: causeId, work: workId }),
  needsNoLook: true,
  act: "stop",
  async run(_, { tx, cause, work }) {
    // A report on work that has already ended still has to reach its person.
    if (cause.kind === "report" && !isOpen(work))
      return { text: `It is already ${work.state}. Reply to the report.`, isStillOwed: true };
    const { person } = cause.origin;
    const stop = (): Promise<string> => stopOne(tx, work, person);
    // After a report, it is the Router's own choice.
    const lead = await (cause.kind === "event" ? haltingAs(tx, person, stop) : stop());
    await postNotice(tx, {
      kind: cause.kind === "event" ? "answer" : "abandoned",
      to: cause.origin,
      work: work.id,
      lead,
    });
    return "Stopped.";
  },
});

const proposeRuleTool = actingTool({
  description:
    "When the person says that work in some repositories should always be delivered without asking. Code asks them to confirm. For merging without asking, the owner must type: merge routine changes in REPO.",
  input: z.object({ cause: causeId, repos: z.array(z.string()).optional() }),
  needsNoLook: true,
  act: "configure",
  async run({ repos = [] }, { tx, cause }) {
    const known = await listRepos(tx);
    await proposeGoRule(
      tx,
      cause.origin,
      repos.length > 0 ? repos.map((name) => pickRepo(known, name)) : [pickRepo(known, undefined)],
    );
    return "They have been asked to confirm.";
  },
});

const addRepoTool = (home: Home) =>
  actingTool({
    description: "Add a repository that the person names. You then get another step, to start work on it.",
    input: z.object({
      cause: causeId,
      location: words.describe("Its path or clone URL, exactly as their message has it"),
    }),
    act: "configure",
    async run({ location }, { tx, cause }) {
      // Workers get to read whatever is added, so a model may only repeat what the owner typed.
      const typed = (await getEvent(tx, cause.origin.event)).text
        .split(/[\s"'`<>(),;]+/)
        .map((word) => word.replace(/[.:!?]+$/, ""));
      if (!typed.includes(location))
        throw new Refusal("forbidden", "That is not in their message. Ask them for its path or clone URL.");
      const { name } = await addRepo(tx, home, location, cause.origin);
      return `Added as "${name}". Code tells the person. Now start any work that they asked for there; if there is none, just say "ok".`;
    },
  });

export function ownTools(home: Home, library: Library): Tools {
  return {
    reply: replyTool,
    start_work: startWorkTool,
    steer_work: steerWorkTool,
    stop_work: stopWorkTool,
    propose_always_go: proposeRuleTool,
    add_repository: addRepoTool(home),
    recall: recallTool({ readerFor: async ({ agent }) => agent.audience, taint: taintTurn }, library),
    remember: rememberTool,
  };
}
