// The shapes that the HTTP API gives its clients, beyond those of the overview.
import type { DecisionId, EventId, NoticeId, RuleId, WorkId } from "./ids.ts";
import type { NoticeKind } from "./messages.ts";
import type { Overview } from "./overview.ts";
import type { RepoRef, RepoSettings } from "./repos.ts";
import type { WorkState } from "./work.ts";

export interface NoticeView {
  id: NoticeId;
  kind: NoticeKind;
  text: string;
  /** The whole notice, when `text` shows only its start. */
  details?: string;
  channel: string;
  room?: string;
  replyTo?: EventId;
  work?: WorkId;
  decision?: DecisionId;
  at: string;
}

export interface Status extends Overview {
  /** The Router's, if one is connected. */
  model?: string;
  repos: string[];
  /** Messages and reports that the Router has yet to handle. */
  unhandled: number;
  /** What keeps Drover from working, each with its remedy. */
  problems: string[];
}

/** How far a message has got. */
export interface Progress {
  /** The Router's turn on it is over. */
  answered: boolean;
  /** It is kept until a person connects a model or raises a cap. */
  held: boolean;
  /** The work that it started, steered or said go to. */
  work: { id: WorkId; state: WorkState }[];
  /** A report on that work is still on its way to a person. */
  reporting: boolean;
}

export interface RuleView {
  id: RuleId;
  text: string;
}

export type RepoView = RepoRef & Omit<RepoSettings, "env"> & { url?: string /** Names only. */; env: string[] };
