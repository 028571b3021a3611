import { resolve } from "node:path";
import type { Finding, HostTask, JobResult } from "../core/jobs.ts";
import { lines } from "../core/text.ts";
import { blobsAt, outlineAt } from "./git/outline.ts";
import { type Run, runCommand } from "./sandbox/command.ts";
import { type Assignment, cloneOf } from "./workspace/assignment.ts";
import { checkOut } from "./workspace/checkout.ts";
import { deliver } from "./workspace/deliver.ts";
import { editInPlace, placeAttachment, readPage, writeWhole } from "./workspace/files.ts";
import { guidesOver, loadSkill } from "./workspace/guides.ts";
import { prepare } from "./workspace/prepare.ts";
import { reclaim } from "./workspace/reclaim.ts";
import { recheck, reproduce } from "./workspace/reproduction.ts";
import { submit } from "./workspace/submit.ts";

const said = (text: string): JobResult => ({ ok: true, text });
const found = (finding: Finding): JobResult => ({ ok: true, text: "", finding });

/** A `Refusal` is the job's failure. */
export async function perform(task: HostTask, assignment: Assignment): Promise<JobResult> {
  const { work, workspace, project, signal, enter } = assignment;
  const alone = <Result>(act: () => Promise<Result>): Promise<Result> =>
    workspace.gate.add(async () => {
      signal.throwIfAborted();
      if (task.kind !== "submit") workspace.failedCheck = undefined;
      if (work.tainted) await workspace.withdrawSecrets();
      return act();
    });
  const enterWithServices = async (): Promise<Run> => {
    const run = await enter();
    await workspace.site.serve(run);
    return run;
  };
  const onFile = (path: string, act: (run: Run) => Promise<string>): Promise<JobResult> =>
    alone(async () => {
      const run = await enter();
      const text = await act(run);
      const guides = await guidesOver(run, workspace, path);
      return said(guides ? `${text}\n\n${guides}` : text);
    });

  switch (task.kind) {
    case "pin": {
      if (!project) throw new Error(`${work.id} has no repository`);
      const base = await project.source.pin(project.repo, work.start);
      return found({ kind: "pinned", base, outline: await outlineAt(project.source.folder, base.commit, task.cited) });
    }
    case "hash-files": {
      const { source, base } = cloneOf(assignment);
      return found({ kind: "hashed", blobs: await blobsAt(source.folder, base, task.paths) });
    }
    case "prepare":
      return found(await alone(() => prepare(assignment)));
    case "read":
      return onFile(task.path, (run) => readPage(run, task));
    case "write":
      workspace.requireWritable(task.path);
      return onFile(task.path, (run) => writeWhole(run, task));
    case "edit":
      workspace.requireWritable(task.path);
      return onFile(task.path, (run) => editInPlace(run, task));
    case "skill":
      return said(await alone(async () => loadSkill(await enter(), workspace, task)));
    case "agent":
      return (await import("./agents/steps.ts")).nextStep(await alone(enterWithServices), assignment, task);
    case "attachment":
      return said(await alone(async () => placeAttachment(await enter(), assignment)));
    case "command": {
      const run = await alone(async () => {
        const entered = await enterWithServices();
        workspace.runningCommands++;
        return entered;
      });
      const { ok, text } = await runCommand(run, task.command, task.timeoutSeconds).finally(
        () => workspace.runningCommands--,
      );
      const { news } = workspace;
      workspace.news = undefined;
      return { ok, text: lines(news, text) };
    }
    case "submit":
      return found(await alone(async () => submit(await enterWithServices(), assignment, task)));
    case "reproduce":
      return found(await alone(async () => reproduce(await enter(), assignment, task.command)));
    case "recheck":
      return found(await alone(() => recheck(assignment)));
    case "deliver":
      return found(await alone(() => deliver(assignment, task.commit)));
    case "checkout": {
      const folder = resolve(assignment.checkouts, task.folder);
      await alone(() => checkOut(assignment, folder));
      return { ...found({ kind: "checked-out", folder }), text: folder };
    }
    case "reclaim":
      await alone(() => reclaim(assignment));
      return said("");
  }
}
