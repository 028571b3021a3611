import type { Generated } from "kysely";
import type { QueuedAction } from "../core/actions.ts";
import type { Agent, Checkpoint, Mail, Passage, SpendingRole, Summary } from "../core/agents.ts";
import type { Amount } from "../core/amounts.ts";
import type { Audience, Origin } from "../core/authority.ts";
import type { Change, Revision } from "../core/changes.ts";
import type { HostRow, Save } from "../core/hosts.ts";
import type { AgentId, EntryId, EventId, Id, MeetingId, NoticeId, ThreadId, WorkId } from "../core/ids.ts";
import type { Job } from "../core/jobs.ts";
import type { Occurrence, StoredMeeting } from "../core/meetings.ts";
import type { Memory } from "../core/memories.ts";
import type { Attachment, Decision, Event, LivePost, Notice, StandingRule } from "../core/messages.ts";
import type { RepoRef, RepoSettings } from "../core/repos.ts";
import type { Taken } from "../core/showing.ts";
import type { Consultation, Incident, Intervention, PromptChange } from "../core/watching.ts";
import type { Download, Report, WorkRow } from "../core/work.ts";
import type { Forgetting, Traces } from "./forgettings.ts";
import type { SearchTables } from "./search-schema.ts";

export type Row<Shape> = Shape & { seq: Generated<number>; at: Generated<Date> };

interface ModelCall {
  agent: AgentId;
  role: SpendingRole;
  work: WorkId | null;
  /** Null for what serves everybody, such as triage of the members' talk. */
  person: string | null;
  day: string;
  model: string;
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  /** Null when the model has no known price. */
  usd: number | null;
  /** The provider gave no count, because the call is under way or was cut short. */
  estimated: boolean;
  /** How long it took, and how it ended. Null while it is under way. */
  ms?: number | null;
  outcome?: string | null;
}

export interface RepoRow extends RepoRef {
  url: string | null;
  host: string | null;
  declared: RepoSettings;
  learned: RepoSettings;
  isPublic: boolean;
  isDeclared: boolean;
  isAdded: boolean;
  surveyed: boolean;
  /** Who added it, until they have been told how that went. */
  addedBy: Origin | null;
}

/** A feature adds its own to these. */
export interface Tables extends SearchTables {
  counters: { name: string; last: number };
  repos: Row<RepoRow>;
  /** Those that a Worker has shown, or code has `taken`, have a caption. The others are files of its result. */
  downloads: Download & { work: WorkId; caption: string | null; taken: Taken | null };
  pictures: Row<{ id: Id<"fil">; work: WorkId; content: Uint8Array }>;
  /** `tries` counts the triage calls that have given it no verdict. One that `isPressing` is triaged at once. */
  events: Event & {
    seq: Generated<number>;
    position: Generated<number>;
    tries: Generated<number>;
    isPressing: Generated<boolean>;
    dueAt: Generated<Date>;
  };
  identities: { channel: string; account: string; name: string; person: string };
  pairings: { digest: string; person: string; expires: Date };
  cursors: { channel: string; name: string; value: string };
  subscriptions: { thread: ThreadId; work: WorkId };
  /** What Drover has written on a platform, by the platform's ids. */
  posts: { channel: string; room: string; post: string; notice: NoticeId };
  livePosts: LivePost;
  /** The messages that are still to get their reaction. */
  acknowledgements: { event: EventId };
  attachments: Row<Attachment>;
  memories: Memory & { seq: Generated<number> };
  summaries: Row<Summary>;
  unindexed: { seq: Generated<number>; id: string };
  actions: Row<QueuedAction>;
  meetings: StoredMeeting;
  occurrences: Occurrence & { meeting: MeetingId; person: string; remindAt: Date | null };
  notices: Row<Notice> & { position: Generated<number>; topic?: string | null };
  sessions: { digest: string; kind: "link" | "cookie"; person: string; expires: Date };
  decisions: Row<Decision>;
  rules: Row<StandingRule>;
  work: Row<WorkRow>;
  changes: Change & { work: WorkId };
  revisions: Row<Revision>;
  reports: Row<Report>;
  agents: Row<Agent>;
  mail: Row<Mail>;
  /** `shows` names the messages and files whose words it holds, so that a deletion finds their readers. */
  entries: Row<{
    id: EntryId;
    agent: AgentId;
    audience: Audience;
    checkpoint: boolean;
    shows: string[] | null;
    body: Passage | Checkpoint;
  }>;
  jobs: Row<Job>;
  modelCalls: Row<ModelCall>;
  incidents: Row<Incident>;
  interventions: Row<Intervention>;
  consultations: Row<Consultation>;
  amendments: Row<PromptChange>;
  ceilings: Amount & { scope: string };
  settings: { name: string; value: Uint8Array };
  /** The wake-ups that a node has taken, and so the agents that it is running. */
  rings: { id: string; agent: AgentId; node: string };
  hosts: HostRow;
  saves: Required<Save> & { work: WorkId; host: string; isBehind: boolean };
  ownTexts: { name: string; node: string; text: string | null; digest: string; position: Generated<number> };
  /** The sums of model calls, by work item, by day, and by person and day. A trigger keeps them. */
  tallies: Amount & { scope: string };
  audit: Row<{ kind: "approval" | "override" | "effect"; person: string | null; work: WorkId | null; text: string }>;
  forgettings: Omit<Forgetting, "seq"> & { seq: Generated<number> };
  traces: { seq: Generated<number>; forgetting: number; traces: Traces };
  rates: { key: string; total: number; at: Generated<Date> };
}
