// What features add to the roles.

import type { z } from "zod";
import type { Role } from "../../agent/role.ts";
import type { Step, Tools } from "../../agent/tool.ts";
import type { Board } from "../../context/board.ts";
import type { Agent } from "../../core/agents.ts";
import type { Audience, Cause } from "../../core/authority.ts";
import type { Handout } from "../../core/coding-agents.ts";
import type { Intent } from "../../core/messages.ts";
import { slot } from "../../core/slots.ts";
import type { Ability } from "../../core/specialists.ts";
import type { Work } from "../../core/work.ts";
import type { NewWork } from "../../requests/start.ts";
import type { Tx } from "../../store/store.ts";

/** The arguments of the Router's `start_work`. */
export interface WorkRequest {
  title: string;
  brief: string;
  intent: NewWork["intent"];
  repo?: string;
  from?: string;
  urgent?: boolean;
  pipeline?: string;
  after?: string | string[];
  skipPreview?: boolean;
}

/** A name that `start_work` takes as its `pipeline`. */
export type NamedStart = { name: string; purpose?: string; intentOf(request: Partial<WorkRequest>): Intent } & (
  | /** Says how the work differs from a plain task. It may throw a `Refusal`. */ {
      shape(request: WorkRequest): Partial<NewWork>;
    }
  /** Does something else than start work, and returns what to tell the Router. */
  | { handle(tx: Tx, cause: Cause, request: WorkRequest): Promise<string> }
);

export const namedStarts = slot<NamedStart>();

/** Gives work that is under way already and now serves the request, if there is any. */
export const adopters = slot<(tx: Tx, cause: Cause, wanted: NewWork) => Promise<Work | undefined>>();

export const routerTools = slot<Tools>();

export const boardSections = slot<{ heading: string; rows(tx: Tx, audience: Audience): Promise<Board["rows"]> }>();

/** `ability` is what a specialist's file must name to get them. Without `isForWorkers`, only such specialists do. */
export const workerTools = slot<{ tools: Tools; ability: Ability; isForWorkers: boolean }>();

/** Paragraphs for the end of a Worker's prompt. */
export const workerPrompts = slot<(step: Step) => Promise<string | undefined>>();

/** A further argument of a Worker's `report`. */
export interface ReportField<Value = unknown> {
  name: string;
  schema: z.ZodType<Value>;
  take(tx: Tx, work: Work, value: Value): Promise<void>;
}

export const reportFields = slot<ReportField>();

/** Files for another coding agent, which has none of Drover's tools. `given` are the folders that it has. */
export const handoutSources = slot<(step: Step, given: Set<string>) => Promise<Handout[]>>();

/** A role that is a Worker's with changes. The Worker that it is made from has no tools on platforms. */
export const workerVariants = slot<{ role: Agent["role"]; from(worker: Role): Role }>();

/** Work that triage is told of, so that it can say which messages are about the same thing. */
export const workForTriage = slot<(tx: Tx) => Promise<Work[]>>();
