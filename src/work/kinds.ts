// All that is particular to a kind of work stands in one value. The rest of Drover asks that, and never names a kind.

import type { Expression, SqlBool } from "kysely";
import { sql } from "kysely";
import type { Proposal } from "../core/actions.ts";
import type { Mail } from "../core/agents.ts";
import type { Cause } from "../core/authority.ts";
import type { Stakes } from "../core/changes.ts";
import type { Finding } from "../core/evidence.ts";
import type { JobId, RevisionId, WorkId } from "../core/ids.ts";
import type { Decision } from "../core/messages.ts";
import { slot } from "../core/slots.ts";
import { isMendingAhead, type Report, type Work } from "../core/work.ts";
import type { WorkFacts } from "../hosts/shapes/work.ts";
import type { Reach } from "../hosts/to-host.ts";
import type { Tx } from "../store/store.ts";
import type { WorkNews } from "./transition.ts";

/** What a Worker says with `report`, beyond its kind and its text. */
export interface Reported extends Pick<Report, "kind" | "text"> {
  stakes?: Stakes;
  /** The paths of the decision records that its task goes against. */
  contradicts?: string[];
}

/** What its host must know of it, beyond what all work has. */
export type HostNeeds = Pick<WorkFacts, "isReadOnly" | "resetTo" | "keptCommit" | "reproduction">;

export interface WorkKind {
  /** Stored with each work item. */
  name: string;
  /** It began with a request. If not, it teaches nothing, is no other coding agent's, and a draft is all that it comes to. */
  wasOrdered: boolean;
  /** Its person gets a notice when it starts. */
  isBriefed: boolean;
  /** If not, whatever would need a person's answer or a second model's opinion ends it. */
  mayAskPerson: boolean;
  /** It speaks for tasks of its own, and so not with the other work of its message. */
  hasTasks?: boolean;

  /**
   * The check behind this `done` has passed, and the job is now the kind's to end, by `acceptSubmission` or
   * `refuseSubmission`. Nothing of such work is delivered before a `done`.
   */
  weighDone?(tx: Tx, work: Work, job: JobId, revision: RevisionId): Promise<void>;
  /** What has been shown to be wrong with its last `done`. */
  knownFaults?(tx: Tx, work: Work): Promise<Finding[]>;
  /** Its Worker's `done` has been accepted. Without this, that is the work's result. */
  onDone?(tx: Tx, work: Work, text: string): Promise<void>;
  /** Whether its revision may be offered and delivered now. Without this, it may. */
  mayDeliver?(tx: Tx, work: Work): Promise<boolean>;
  /** Whether the ordinary go is asked for now. Without this, it is. */
  asksForGo?(tx: Tx, work: Work): Promise<boolean>;
  /** Returns what to tell the Worker, if it has dealt with the report. It may also throw a `Refusal`. */
  takeReport?(tx: Tx, work: Work, report: Reported): Promise<string | undefined>;
  /** Takes each report that is filed, in the Router's place. */
  onFiled?(tx: Tx, work: Work, report: Report): Promise<void>;
  onNews?(tx: Tx, work: Work, news: WorkNews): Promise<void>;
  /** Its base commit is known, and the hooks have had their say. */
  onBase?(tx: Tx, work: Work): Promise<void>;
  onPrepared?(tx: Tx, work: Work): Promise<void>;
  /** A person has said go to it, corrected it or resumed it. */
  onWanted?(tx: Tx, work: Work): Promise<void>;
  /** The owner has answered its go with "always". Makes the rule, and returns a line that says so. */
  onAlways?(tx: Tx, work: Work, decision: Decision): Promise<string>;
  /** A person has said no to what it proposed, or withdrawn that. */
  onUnwanted?(tx: Tx, work: Work): Promise<void>;
  /** Its Worker has been given a correction. Returns true if the current revision stands all the same. */
  onCorrection?(tx: Tx, work: Work, source: Mail["source"], changesTask: boolean): Promise<boolean>;
  /** Its Worker is to resolve a conflict or a failure with its target, and nothing else. */
  onMend?(tx: Tx, work: Work): Promise<void>;
  /** That is over, whether or not it has a new revision. */
  afterMend?(tx: Tx, work: Work): Promise<void>;
  /** The Router steers it. Returns true if that has been dealt with. */
  takeSteering?(tx: Tx, work: Work, cause: Cause, order: { title?: string; text: string }): Promise<boolean>;
  /** Returns true if it has taken up work that had ended without a result. */
  resume?(tx: Tx, work: Work, text: string): Promise<boolean>;
  /** Keeps a proposed action for later, and returns what to tell the Worker. */
  holdAction?(tx: Tx, work: Work, proposal: Proposal, words?: string): Promise<string>;
  /** Everything is being stopped. Without this, it is stopped so that it can be resumed. */
  giveUp?(tx: Tx, work: Work): Promise<void>;

  hostNeeds?(tx: Tx, work: Work): Promise<HostNeeds>;
  /** Which of the hosts that need no go it may reach. Without this, all unless it is tainted. */
  usualReach?(tx: Tx, work: Pick<Work, "id" | "tainted">): Promise<Reach["usual"]>;
  /** For its briefing, in place of the ordinary words on the go. Its brief is then left out, since another follows. */
  describeGo?(tx: Tx, work: Work): Promise<{ text: string; decision?: Decision } | undefined>;
  /** What others have made of its result. Work that has this gets its go before there is a diff. */
  describeReviews?(tx: Tx, work: Work): Promise<string>;
  /** Its latest proposal, if an adversarial review has let that stand. */
  survivingProposal?(tx: Tx, work: Work): Promise<string | undefined>;
  /** The number of the issue that its pull request closes. */
  fixedIssue?(tx: Tx, work: Work): Promise<string | undefined>;
  /** Code's own words for what it is, where its title may be an outsider's. */
  labelOf?(tx: Tx, work: WorkId): Promise<string>;
}

export const TASK: WorkKind = { name: "task", wasOrdered: true, isBriefed: true, mayAskPerson: true };

export const workKinds = slot<WorkKind>();

/** Work of a feature that this Drover does not have goes on as an ordinary task. */
export function kindOf(tx: Pick<Tx, "registry">, { kind }: Pick<Work, "kind">): WorkKind {
  return workKinds.in(tx).find(({ name }) => name === kind) ?? TASK;
}

export function mayAskPerson(tx: Pick<Tx, "registry">, work: Work): boolean {
  return kindOf(tx, work).mayAskPerson && !isMendingAhead(work);
}

/** Of work items. */
export function wasOrdered(tx: Pick<Tx, "registry">): Expression<SqlBool> {
  const names = [TASK, ...workKinds.in(tx)].flatMap((kind) => (kind.wasOrdered ? kind.name : []));
  return sql<SqlBool>`work.kind in (${sql.join(names)})`;
}
