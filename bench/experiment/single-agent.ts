// `drover start`, with one agent in place of the Router and the Workers. It keeps Drover's admission, loop and sandbox.
import { z } from "zod";
import { post } from "../../src/agent/mailbox.ts";
import { tool } from "../../src/agent/tool.ts";
import { start } from "../../src/cli/start.ts";
import { batchItem } from "../../src/context/window/inline.ts";
import { originOf } from "../../src/core/messages.ts";
import { postNotice } from "../../src/notices/notices.ts";
import { startWork } from "../../src/requests/start.ts";
import { startSubagent } from "../../src/roles/worker/delegate.ts";
import { getEvent } from "../../src/store/events.ts";
import { listRepos, refOf } from "../../src/work/repos.ts";
import { markRouterItems, routerItems } from "../../src/work/router-mail.ts";

const WAYS = {
  interleaving: "Run commands in the background, and work on other tasks meanwhile.",
  blocking: "You hear nothing while a command runs.",
  delegating: "Hand every task to a subagent, with all that it must know. Do none of it yourself.",
};
const way = process.env.SINGLE_AGENT;
const INSTRUCTIONS = `You are a software team's only agent. Their messages come as \`[new evt_…]\`.
Accept each request with \`say\`. Do it on a branch of its own, in a git worktree under $TMPDIR, run the repository's check, and commit.
Then \`say\` the answer. ${WAYS[way]} With nothing to do, answer without a tool call.`;

const say = tool({
  description: "Answer a message: with `acceptance` as you take it on, and with `answer` once it is finished.",
  input: z.object({ to: z.string(), kind: z.enum(["acceptance", "answer"]), text: z.string() }),
  needsNoLook: true,
  async run({ to, kind, text }, { tx }) {
    await postNotice(tx, { kind, to: originOf(await getEvent(tx, to)), lead: text });
    return "Sent.";
  },
});

/** A Worker's `delegate` allows only a few at once. */
const delegate = tool({
  description: "Hand a task to a subagent. Its report arrives as a message.",
  input: z.object({ task: z.string() }),
  needsNoLook: true,
  run: async ({ task }, step) => `Started ${await startSubagent(step, task)}.`,
});

function singleAgent(worker) {
  const { bash, read, write, edit, job } = worker.tools;
  const start = {
    ...bash,
    description: "Run a command in the background, and sleep until there is news.",
    needsNoLook: true,
    run: (input, step) => bash.run({ ...input, background: true }, step),
  };
  const tools = {
    bash,
    read,
    write,
    edit,
    job,
    say,
    ...(way === "interleaving" && { start_and_sleep: start }),
    ...(way === "delegating" && { delegate }),
  };
  return { ...worker, tools, instructions: async () => INSTRUCTIONS, onPlainAnswer() {} };
}

/** The first message hires the agent. All else that the Router would get goes to it, with no model call. */
async function forwardMail({ tx }) {
  for (const { source } of await routerItems(tx, "waiting")) {
    await markRouterItems(tx, [source], "closed");
    const event = await getEvent(tx, source);
    const work = await tx.db.selectFrom("work").select("worker").executeTakeFirst();
    const [text, urgency] = [batchItem(source, event.text), way === "blocking" ? "wake" : "interrupt"];
    if (work) await post(tx, { agent: work.worker, audience: event.audience, kind: "event", source, text, urgency });
    else await hire(tx, event);
  }
  return "carry-on";
}

async function hire(tx, event) {
  const [repo] = await listRepos(tx);
  const cause = { kind: "event", id: event.id, go: true, origin: originOf(event), tainted: false };
  const task = { title: "Serve the team", brief: event.text, intent: "execute", repo: refOf(repo) };
  await startWork(tx, cause, { ...task, start: { kind: "default" }, urgent: false });
}

await start({}, (roleOf) => (agent) => {
  if (agent.role === "router") return { ...roleOf(agent), beforeRequest: forwardMail };
  return agent.role === "worker" ? singleAgent(roleOf(agent)) : roleOf(agent);
});
