// The tools that Workers and subagents share.

import { z } from "zod";
import { findJob, killJob } from "../../agent/jobs.ts";
import { post } from "../../agent/mailbox.ts";
import { type Step, UNLISTED } from "../../agent/tool.ts";
import { windowNumberOf } from "../../agent/transcript.ts";
import { rivalsOver } from "../../changes/rivals.ts";
import { findObject } from "../../context/objects/objects.ts";
import { isShowable } from "../../context/window/images.ts";
import { inline } from "../../context/window/inline.ts";
import { Refusal } from "../../core/errors.ts";
import { isId } from "../../core/ids.ts";
import { type HostTask, PAGE_CHARACTERS } from "../../core/jobs.ts";
import { WITHHELD } from "../../core/secrets.ts";
import { lines } from "../../core/text.ts";
import { readerOf } from "../../core/work.ts";
import { getAttachment } from "../../intake/attachments.ts";
import { describeTask } from "../../jobs/kinds.ts";
import { taint } from "../../work/writer.ts";
import type { Library, Recaller } from "../common/recall-tool.ts";
import { recallTool } from "../common/recall-tool.ts";
import { runOnHost, workOf } from "./own-work.ts";
import type { WorkerTools } from "./worker-tool.ts";
import { workerTool } from "./worker-tool.ts";

const TIMEOUT_SECONDS = { foreground: 600, background: 3600 };
/** Linux takes no single argument over 128 kB, and a character is up to four bytes. */
export const LONGEST_COMMAND = 30_000;

/** A single plain command of these changes nothing. */
const ONLY_LOOKS = /^\s*(ls|cat|head|tail|wc|grep|rg|pwd|sed -n|git (status|diff|log|show|grep))\b[^;&|>`$\n]*$/;

const path = z.string().min(1).max(4096).describe("Relative to the working folder");

/** A model that copies redacted text back would put the placeholder in the file, in place of the real value. */
const fileText = z
  .string()
  .refine(
    (text) => !text.includes(WITHHELD),
    `holds ${WITHHELD}, which is not the real text. Use \`edit\` on the lines around it, and never write a secret.`,
  );

async function readerAt({ tx, agent }: Step): Promise<{ agent: string; window: number }> {
  return { agent: agent.id, window: await windowNumberOf(tx, agent) };
}

async function aroundEdit(step: Step, path: string): Promise<Pick<HostTask & { kind: "edit" }, "reader" | "rivals">> {
  return { reader: await readerAt(step), rivals: await rivalsOver(step.tx, await workOf(step), path) };
}

const bash = workerTool({
  abilities: ["shell"],
  description:
    "Run a command in a fresh bash shell, in the working folder, with no input. Returns its exit code and output, of which 12,000 characters show.",
  input: z.object({
    command: z.string().min(1).max(LONGEST_COMMAND, "Too long. Put it in a file with `write`, and run that."),
    background: z.boolean().optional().describe("Return at once with a job id, and get the result as a message"),
    timeout: z
      .number()
      .positive()
      .max(6 * 3600)
      .optional()
      .describe("Seconds until it is killed: 600 unless set, or 3600 in the background"),
  }),
  effect: ({ command }, ok) => (ONLY_LOOKS.test(command) ? undefined : `ran${ok ? "" : ", and it failed"}: ${command}`),
  run({ command, background = false, timeout }, step) {
    const timeoutSeconds = timeout ?? TIMEOUT_SECONDS[background ? "background" : "foreground"];
    return runOnHost(step, { kind: "command", command, timeoutSeconds }, background);
  },
});

const read = workerTool({
  abilities: ["read"],
  description: "Read a text file, with line numbers, or look at an image. A very long file comes a page at a time.",
  input: z.object({
    path,
    offset: z.int().min(1).optional().describe("The line to start at, from 1"),
    limit: z.int().min(1).optional().describe("How many lines"),
  }),
  onlyLooks: true,
  async run(input, step) {
    // As many characters as the window has tokens fill about a quarter of it.
    const room = Math.min(Math.max(Math.floor(step.windowTokens ?? 0), PAGE_CHARACTERS.least), PAGE_CHARACTERS.most);
    return runOnHost(step, { kind: "read", ...input, room, reader: await readerAt(step) });
  },
});

const write = workerTool({
  abilities: ["edit"],
  description: "Create or replace a whole file. Missing folders are made.",
  input: z.object({ path, content: fileText }),
  effect: (input, ok) => (ok ? `changed ${input.path}` : undefined),
  run: async (input, step) => runOnHost(step, { kind: "write", ...input, ...(await aroundEdit(step, input.path)) }),
});

const edit = workerTool({
  abilities: ["edit"],
  description: "Replace one piece of a file, and touch nothing else.",
  input: z.object({
    path,
    old: z.string().min(1).describe("Exact text that stands in the file exactly once, without line numbers"),
    new: fileText,
    all: z.boolean().optional().describe("Replace every match"),
  }),
  effect: (input, ok) => (ok ? `changed ${input.path}` : undefined),
  run: async (input, step) => runOnHost(step, { kind: "edit", ...input, ...(await aroundEdit(step, input.path)) }),
});

const show = workerTool({
  abilities: ["read"],
  description: "Hand the person a picture or a file, such as a screenshot of what you have changed.",
  input: z.object({ path, caption: z.string().trim().min(1).max(300) }),
  run: (input, step) => runOnHost(step, { kind: "show", ...input }),
});

const job = workerTool({
  abilities: ["shell", "delegate"],
  description: "Control one of your jobs: read its latest output, wait until it ends, or kill it.",
  input: z.object({ id: z.string(), action: z.enum(["read", "wait", "kill"]) }),
  effect: UNLISTED,
  async run({ id, action }, { tx, agent }) {
    const found = isId("job", id) ? await findJob(tx, id) : undefined;
    if (found?.agent !== agent.id) throw new Refusal("not_found", `You have no job ${id}.`);
    const output = inline(id, found.output);
    if (found.state === "ended") return lines(`It has ${found.ok ? "finished" : "failed"}.`, output);
    if (action === "wait") return { job: found.id };
    if (action === "read")
      return lines(`Still running (${describeTask(tx, found.task)}). Its latest output:`, output || "(none yet)");
    await killJob(tx, found, "at your request", "never");
    return lines("Killed.", output);
  },
});

const RECALLER: Recaller = {
  async readerFor(step, id) {
    const work = await workOf(step);
    const isStep = work.sharedWith !== null && id !== undefined && /^(job|ent|sum)_/.test(id);
    const isOwn = isStep && (await (await findObject(step.tx, id, work.origin.audience)).links()).includes(work.id);
    return isOwn ? work.origin.audience : readerOf(work);
  },
  taint: async (step) => taint(step.tx, await workOf(step)),
};

const openAttachment = workerTool({
  abilities: ["read"],
  description:
    "Put an attached file (fil_) into your sandbox, to open it with commands. Returns its path. An image is also shown to you.",
  input: z.object({ id: z.string() }),
  async run({ id }, step) {
    const work = await workOf(step);
    if (!isId("fil", id)) throw new Refusal("invalid", "An attached file's id starts with fil_.");
    if ((await findObject(step.tx, id, readerOf(work))).tainted) await taint(step.tx, work);
    const { tx, agent } = step;
    if (isShowable(await getAttachment(tx, id, readerOf(work))))
      await post(tx, {
        agent: agent.id,
        audience: agent.audience,
        kind: "note",
        text: `This is ${id}.`,
        about: [id],
        urgency: "ride",
      });
    return runOnHost(step, { kind: "attachment", id });
  },
});

export function workspaceTools(library: Library): WorkerTools {
  const recall = workerTool({ ...recallTool(RECALLER, library), abilities: ["read"] });
  return { bash, read, write, edit, show, job, recall, open_attachment: openAttachment };
}
