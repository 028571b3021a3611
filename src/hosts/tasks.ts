import { Refusal } from "../core/errors.ts";
import type { HostTask, JobResult } from "../core/jobs.ts";
import { branchNameOf, type Work } from "../core/work.ts";
import { type Run, runCommand } from "./command.ts";
import { editInPlace, readPage, writeWhole } from "./files.ts";
import { prepare } from "./prepare.ts";
import { placeBranch } from "./repository.ts";
import type { Source } from "./source.ts";
import { submit } from "./submit.ts";
import type { Workspace } from "./workspace.ts";

export interface Assignment extends Omit<Run, "sandbox"> {
  task: HostTask;
  work: Work;
  workspace: Workspace;
  source: Source | undefined;
}

export async function perform({ task, work, workspace, source, signal, onProgress }: Assignment): Promise<JobResult> {
  const begin = async (): Promise<Run> => {
    signal.throwIfAborted();
    return { sandbox: await workspace.sandbox(), signal, onProgress };
  };
  const alone = <Result>(act: (run: Run) => Promise<Result>): Promise<Result> =>
    workspace.gate.add(async () => act(await begin()));

  switch (task.kind) {
    case "pin":
      return { ok: true, text: "", finding: { kind: "pinned", base: await required(source).pin() } };
    case "prepare": {
      const notes = await workspace.gate.add(() => prepare(work, workspace, begin));
      return { ok: true, text: "", finding: { kind: "prepared", notes } };
    }
    case "read":
      return { ok: true, text: await alone((run) => readPage(run, task)) };
    case "write":
      workspace.requireWritable(task.path);
      return { ok: true, text: await alone((run) => writeWhole(run, task)) };
    case "edit":
      workspace.requireWritable(task.path);
      return { ok: true, text: await alone((run) => editInPlace(run, task)) };
    case "submit":
      return alone((run) => submit(run, work, workspace, task));
    case "command": {
      const run = await alone(async (begun) => {
        workspace.runningCommands++;
        return begun;
      });
      return runCommand(run, task.command, task.timeoutSeconds).finally(() => workspace.runningCommands--);
    }
    case "deliver": {
      const { commit } = task;
      const branch = await workspace.gate.add(() =>
        placeBranch(required(work.repo).path, {
          from: workspace.results,
          commit,
          branch: work.delivered?.branch ?? branchNameOf(work),
          previous: work.delivered?.commit,
        }),
      );
      return { ok: true, text: "", finding: { kind: "delivered", branch, commit } };
    }
  }
}

function required<Value>(value: Value | null | undefined): Value {
  if (!value) throw new Refusal("invalid", "This work has no repository.");
  return value;
}
