import { z } from "zod";
import { type Tools, tool } from "../../agent/tool.ts";
import { Refusal } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import { clip, oneLine } from "../../core/text.ts";
import { isOpen, type Start } from "../../core/work.ts";
import { postNotice } from "../../notices/notices.ts";
import { stopOne } from "../../work/controls.ts";
import { findWork } from "../../work/items.ts";
import { addRepo, chooseRepo } from "../../work/repos.ts";
import { proposeGoRule } from "../../work/rules.ts";
import { startWork } from "../../work/start.ts";
import { getEvent } from "../../work/unhandled.ts";
import { recallTool } from "../recall-tool.ts";
import { authorise, markHandled } from "./causes.ts";
import { reply } from "./reply.ts";
import { steer } from "./steer.ts";

const LONGEST_TITLE = 100;

const words = z.string().trim().min(1).max(100_000);
const causeId = z.string().describe("The id of the new message or report that this answers");
const workId = z.string().describe("A wrk_ id from the board");
const repoName = z.string().optional();

const replyTool = tool({
  description: "Tell the person something: answer their message, or pass on a report.",
  input: z.object({
    to: causeId,
    text: words.describe("At most 100 words"),
    details: z.string().max(100_000).optional().describe("Longer matter, in Markdown, shown folded"),
  }),
  needsNoLook: true,
  async run({ to, text, details }, { tx }) {
    await reply(tx, to, text, details);
    return "Sent.";
  },
});

const startWorkTool = tool({
  description: "Start a Worker on one task, at once. The person is shown the title and the brief.",
  input: z.object({
    cause: causeId,
    title: words.describe("A few words, like a commit subject"),
    brief: words.describe("All that the Worker needs to know"),
    intent: z
      .enum(["think", "execute"])
      .describe("execute makes something: a branch, or files; think only investigates and answers"),
    repo: repoName.describe('Needed only when there are several; "none" for research, a document or a data file'),
    from: z
      .string()
      .trim()
      .optional()
      .describe(
        'Only if the person asks for it: a branch to start from, or "uncommitted" to include their uncommitted changes',
      ),
    urgent: z.boolean().optional().describe("Only if the person says so: it jumps the queue"),
  }),
  needsNoLook: true,
  async run({ cause: cited, brief, intent, from, urgent = false, ...input }, { tx }) {
    const cause = await authorise(tx, cited, { kind: "start" });
    const chosen = input.repo === "none" ? null : await chooseRepo(tx, input.repo || undefined);
    const repo = chosen && { name: chosen.name, path: chosen.path };
    const title = clip(oneLine(input.title), LONGEST_TITLE);
    // A model that is asked again, after one of its other calls failed, may repeat this one.
    const earlier = await tx.db
      .selectFrom("work")
      .select(["id", "number", "repo"])
      .where("cause", "=", cause.id)
      .where("title", "=", title)
      .where("brief", "=", brief)
      .execute();
    const work =
      earlier.find((each) => each.repo?.path === repo?.path) ??
      (await startWork(tx, cause, { title, brief, intent, repo, urgent, start: startOf(from) }));
    // New work does not tell anyone what a report said.
    if (cause.kind === "event") await markHandled(tx, cause);
    return `Started ${work.id} (#${work.number}).`;
  },
});

const steerWorkTool = tool({
  description:
    "Send a Worker a correction, an addition or the answer to its question. It hears at once. Work that has ended, or waits for a go, is taken up again.",
  input: z.object({ cause: causeId, work: workId, text: words.describe("What is now wanted, and what no longer is") }),
  needsNoLook: true,
  async run({ cause, work, text }, { tx, agent }) {
    await steer(tx, agent.audience, cause, work, text);
    return "Passed on.";
  },
});

const stopWorkTool = tool({
  description: "Stop a work item now. Its files and any branch are kept.",
  input: z.object({ cause: causeId, work: workId }),
  needsNoLook: true,
  async run({ cause: cited, work: name }, { tx, agent }) {
    const work = await findWork(tx, name, agent.audience);
    const cause = await authorise(tx, cited, { kind: "stop", work: work.id });
    // A report on work that has already ended still has to reach its person.
    if (cause.kind === "report" && !isOpen(work)) return `It is already ${work.state}. Reply to the report.`;
    const lead = await stopOne(tx, work, cause.origin.person);
    await postNotice(tx, {
      kind: cause.kind === "event" ? "answer" : "abandoned",
      to: cause.origin,
      work: work.id,
      lead,
    });
    await markHandled(tx, cause);
    return "Stopped.";
  },
});

const proposeRuleTool = tool({
  description:
    "When the person says that work in a repository should always be delivered without asking. Code asks them to confirm.",
  input: z.object({ cause: causeId, repo: repoName }),
  needsNoLook: true,
  async run({ cause: cited, repo }, { tx }) {
    const cause = await authorise(tx, cited, { kind: "configure" });
    await proposeGoRule(tx, cause.origin, await chooseRepo(tx, repo || undefined));
    await markHandled(tx, cause);
    return "They have been asked to confirm.";
  },
});

const addRepoTool = (home: Home) =>
  tool({
    description:
      "Add a repository that the person names. Returns its name, and you then get another step, to start any work on it.",
    input: z.object({
      cause: causeId,
      location: words.describe("Its path or clone URL, exactly as their message has it"),
    }),
    async run({ cause: cited, location }, { tx }) {
      const cause = await authorise(tx, cited, { kind: "configure" });
      // Workers get to read whatever is added, so a model may only repeat what the owner typed.
      const typed = (await getEvent(tx, cause.origin.event)).text
        .split(/[\s"'`<>(),;]+/)
        .map((word) => word.replace(/[.:!?]+$/, ""));
      if (!typed.includes(location))
        throw new Refusal("forbidden", "That is not in their message. Ask them for its path or clone URL.");
      const { name } = await addRepo(tx, home, location, cause.origin);
      await markHandled(tx, cause);
      return `Added as "${name}". Code tells the person. Now start any work that they asked for there; if there is none, just say "ok".`;
    },
  });

function startOf(from: string | undefined): Start {
  if (!from) return { kind: "default" };
  return from === "uncommitted" ? { kind: "uncommitted" } : { kind: "branch", name: from };
}

export function routerTools(home: Home): Tools {
  return {
    reply: replyTool,
    start_work: startWorkTool,
    steer_work: steerWorkTool,
    stop_work: stopWorkTool,
    propose_always_go: proposeRuleTool,
    add_repository: addRepoTool(home),
    recall: recallTool,
  };
}
