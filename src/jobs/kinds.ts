// What is known of a stored task, from the declaration of its kind.

import { type JobKind, kindNamed } from "../core/job-kinds.ts";
import type { Finding, Task } from "../core/jobs.ts";
import { slot } from "../core/slots.ts";
import { clip, oneLine } from "../core/text.ts";
import { hostJobOf } from "../hosts/kinds/all.ts";
import type { Tx } from "../store/store.ts";

type Declaration = Omit<JobKind, "name" | "input" | "perform">;

export const errandKinds = slot<JobKind>();

export function describeTask(tx: Tx, task: Task): string {
  return declarationOf(tx, task).describe(task.kind === "errand" ? task.errand : task);
}

export function isRepeatable(tx: Tx, task: Task): boolean {
  return declarationOf(tx, task).isRepeatable;
}

export function canFind(tx: Tx, task: Task, finding: Finding): boolean {
  return Object.hasOwn(declarationOf(tx, task).findings, finding.kind);
}

function declarationOf(tx: Tx, task: Task): Declaration {
  if (task.kind === "errand") return kindNamed(errandKinds.in(tx), task.errand.kind);
  if (task.kind !== "subagent") return hostJobOf(task);
  // The loop runs a subagent, so there is nothing to perform.
  return { findings: {}, isRepeatable: false, describe: () => `subagent: ${clip(oneLine(task.task), 80)}` };
}
