// The jobs behind a Worker's tools.

import { z } from "zod";
import { type ResultWith, said } from "../../core/job-kinds.ts";
import { clip, lines, oneLine } from "../../core/text.ts";
import { type Run, runCommand } from "../sandbox/command.ts";
import { id, text } from "../shapes/values.ts";
import type { Assignment } from "../workspace/assignment.ts";
import { editInPlace, placeAttachment, readPage, writeWhole } from "../workspace/files.ts";
import { guidesOver, loadSkill } from "../workspace/guides.ts";
import { alone, enterWithServices, hostJob } from "./host-job.ts";

export const command = hostJob({
  name: "command",
  input: { command: text, timeoutSeconds: z.number() },
  findings: {},
  isRepeatable: false,
  describe: (task) => `bash: ${clip(oneLine(task.command), 80)}`,
}).does(async (task, assignment) => {
  const { workspace } = assignment;
  const run = await alone(assignment, () => enterWithServices(assignment));
  const result = await runCommand(run, task.command, task.timeoutSeconds);
  const { news } = workspace;
  workspace.news = undefined;
  return { ok: result.ok, text: lines(news, result.text) };
});

export const read = hostJob({
  name: "read",
  input: { path: text, offset: z.int().optional(), limit: z.int().optional() },
  unlogged: ["offset", "limit"],
  findings: {},
  isRepeatable: true,
  describe: ({ path }) => `read ${path}`,
}).does((task, assignment) => onFile(assignment, task.path, (run) => readPage(run, task)));

export const write = hostJob({
  name: "write",
  input: { path: text, content: text },
  unlogged: ["content"],
  findings: {},
  isRepeatable: true,
  describe: ({ path }) => `write ${path}`,
}).does((task, assignment) => changeFile(assignment, task.path, (run) => writeWhole(run, task)));

export const edit = hostJob({
  name: "edit",
  input: { path: text, old: text, new: text },
  unlogged: ["old", "new"],
  findings: {},
  isRepeatable: false,
  describe: ({ path }) => `edit ${path}`,
}).does((task, assignment) => changeFile(assignment, task.path, (run) => editInPlace(run, task)));

/** `files` are given for a skill that is not in the repository. */
export const skill = hostJob({
  name: "skill",
  input: { name: text, files: z.array(z.object({ path: text, content: z.base64() })).optional() },
  unlogged: ["files"],
  findings: {},
  isRepeatable: true,
  describe: () => "skill",
}).does((task, assignment) =>
  alone(assignment, async () => said(await loadSkill(await assignment.enter(), assignment.workspace, task))),
);

export const attachment = hostJob({
  name: "attachment",
  input: { id: id("fil") },
  findings: {},
  isRepeatable: true,
  describe: () => "attachment",
}).does((_, assignment) =>
  alone(assignment, async () => said(await placeAttachment(await assignment.enter(), assignment))),
);

/**
 * Ends with the next step of another coding agent, which is first given `text`, or `opening` if it has to be started.
 * A nudge only tells it to go on. When its turn has ended, the result's text is its last words.
 */
export const agent = hostJob({
  name: "agent",
  input: { name: text, text: text.optional(), opening: text.optional(), isNudge: z.boolean().optional() },
  findings: { "agent-edited": {}, "turn-ended": {}, "turn-ended-unchanged": {} },
  isRepeatable: false,
  describe: () => "agent",
}).does(async (task, assignment) => {
  const { nextStep } = await import("../agents/steps.ts");
  return nextStep(await alone(assignment, () => enterWithServices(assignment)), assignment, task);
});

/** Adds the guides of the file's folders that the Worker has not seen yet. */
function onFile(assignment: Assignment, path: string, act: (run: Run) => Promise<string>): Promise<ResultWith<never>> {
  return alone(assignment, async () => {
    const run = await assignment.enter();
    const result = await act(run);
    const guides = await guidesOver(run, assignment.workspace, path);
    return said(guides ? `${result}\n\n${guides}` : result);
  });
}

async function changeFile(
  assignment: Assignment,
  path: string,
  act: (run: Run) => Promise<string>,
): Promise<ResultWith<never>> {
  assignment.workspace.requireWritable(path);
  return onFile(assignment, path, act);
}
