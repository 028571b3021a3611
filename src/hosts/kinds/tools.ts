// The jobs behind a Worker's tools.

import { posix } from "node:path";
import { z } from "zod";
import { found, type ResultWith, said } from "../../core/job-kinds.ts";
import { PAGE_CHARACTERS } from "../../core/jobs.ts";
import { clip, lines, oneLine, paragraphs } from "../../core/text.ts";
import { expand } from "../files/paths.ts";
import { runCommand } from "../sandbox/command.ts";
import { bytes, download, id, isPlainPath, text } from "../shapes/values.ts";
import type { Assignment } from "../workspace/assignment.ts";
import { type Collision, collision, findCollisions, type Rival, rival } from "../workspace/collisions.ts";
import { takeFile } from "../workspace/downloads.ts";
import { editInPlace, placeAttachment, readFile, type Target, writeWhole } from "../workspace/files.ts";
import { guidesOver, loadSkill, type Reader } from "../workspace/guides.ts";
import { noteWritten, sourcesWrittenBy } from "../workspace/left-out.ts";
import { freshenBranchesFor } from "../workspace/other-branches.ts";
import { alone, enterWithServices, hostJob } from "./host-job.ts";

const reader = z.object({ agent: text, window: z.int() }).optional();
const rivals = z.array(rival).optional();
/** Of a file in the clone, by its path there. */
const changed = { "file-changed": { path: text, collisions: z.array(collision) } };

type OnFile = { path: string; reader?: Reader };

export const command = hostJob({
  name: "command",
  input: { command: text, timeoutSeconds: z.number() },
  findings: {},
  isRepeatable: false,
  describe: (task) => `bash: ${clip(oneLine(task.command), 80)}`,
}).does(async (task, assignment) => {
  const { workspace } = assignment;
  const run = await alone(assignment, () => enterWithServices(assignment));
  await freshenBranchesFor(task.command, run, assignment);
  noteWritten(workspace, sourcesWrittenBy(task.command));
  const result = await runCommand(run, task.command, task.timeoutSeconds);
  const { news } = workspace;
  workspace.news = undefined;
  return { ok: result.ok, text: lines(news, result.text) };
});

export const read = hostJob({
  name: "read",
  input: { path: text, offset: z.int().optional(), limit: z.int().optional(), room: z.int().optional(), reader },
  unlogged: ["offset", "limit", "room", "reader"],
  findings: { picture: { name: text, content: bytes } },
  isRepeatable: true,
  describe: ({ path }) => `read ${path}`,
}).does((task, assignment) =>
  onFile(assignment, task, (target) => readFile(target, { ...task, room: task.room ?? PAGE_CHARACTERS.least })),
);

export const write = hostJob({
  name: "write",
  input: { path: text, content: text, reader, rivals },
  unlogged: ["content", "reader"],
  findings: changed,
  isRepeatable: true,
  describe: ({ path }) => `write ${path}`,
}).does((task, assignment) => changeFile(assignment, task, (target) => writeWhole(target, task.content)));

export const edit = hostJob({
  name: "edit",
  input: { path: text, old: text, new: text, all: z.boolean().optional(), reader, rivals },
  unlogged: ["old", "new", "reader"],
  findings: changed,
  isRepeatable: false,
  describe: ({ path }) => `edit ${path}`,
}).does((task, assignment) => changeFile(assignment, task, (target) => editInPlace(target, task)));

export const show = hostJob({
  name: "show",
  input: { path: text, caption: text },
  unlogged: ["caption"],
  findings: { shown: { download } },
  isRepeatable: true,
  describe: ({ path }) => `show ${path}`,
}).does(({ path }, assignment) =>
  alone(assignment, async () =>
    found({ kind: "shown", download: await takeFile(await assignment.enter(), assignment.workspace.site.seen, path) }),
  ),
);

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

/** Adds the guides of the file's folders that its reader lacks. */
function onFile<Found>(
  assignment: Assignment,
  task: OnFile,
  act: (target: Target) => Promise<ResultWith<Found>>,
): Promise<ResultWith<Found>> {
  const { workspace } = assignment;
  return alone(assignment, async () => {
    const [run, path] = [await assignment.enter(), expand(task.path, workspace.site.seen)];
    const { reader = { agent: "", window: 0 } } = task;
    const result = await act({ run, workspace, path, name: task.path, agent: reader.agent });
    return { ...result, text: paragraphs(result.text, await guidesOver(run, workspace, path, reader)) };
  });
}

function changeFile(
  assignment: Assignment,
  task: OnFile & { rivals?: Rival[] },
  act: (target: Target) => Promise<string>,
): Promise<ResultWith<{ kind: "file-changed"; path: string; collisions: Collision[] }>> {
  return onFile(assignment, task, async (target) => {
    target.workspace.requireWritable(target.path);
    const outcome = await act(target);
    const path = posix.relative(target.workspace.site.seen.files, target.path);
    if (!isPlainPath(path)) return said(outcome);
    noteWritten(target.workspace, [path]);
    const collisions = await findCollisions(assignment, target, path, task.rivals ?? []);
    return found({ kind: "file-changed", path, collisions }, outcome);
  });
}
