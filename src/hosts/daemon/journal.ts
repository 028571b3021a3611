// The device's own record of what it was told to run, a line of JSON for each start and each end.

import type { JobResult } from "../../core/jobs.ts";
import { appendTo } from "../../core/log.ts";
import { clip } from "../../core/text.ts";
import type { JobRequest } from "../host.ts";
import { hostJobOf, without } from "../kinds/all.ts";

export function noteStart(file: string, { job, task, work, repo }: JobRequest): void {
  const { runsRepoCommands, unlogged } = hostJobOf(task);
  const ran = runsRepoCommands
    ? {
        setup: repo?.setup,
        check: repo?.check,
        otherChecks: repo?.otherChecks,
        reproduction: work.reproduction?.command,
      }
    : {};
  const variables = Object.keys(repo?.env ?? {}).join(" ") || undefined;
  const services = Object.keys(repo?.services ?? {}).length > 0 ? repo?.services : undefined;
  const about = { job, work: work.id, person: work.origin.person.id, repo: repo?.name };
  note(file, { ...about, ...without(task, unlogged), ...ran, services, variables });
}

export function noteEnd(file: string, { job }: JobRequest, { ok, text, finding }: JobResult): void {
  const delivered = finding?.kind === "delivered" ? finding.delivered.branch : undefined;
  note(file, { job, ok, delivered, problem: ok ? undefined : clip(text.split("\n").at(-1) ?? "", 300) });
}

function note(file: string, fields: object): void {
  appendTo(file, JSON.stringify({ at: new Date(), ...fields }));
}
