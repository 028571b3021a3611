import type { Audience, Origin, Person, RoomAddress } from "./authority.ts";
import { mayDecide, mayRead } from "./authority.ts";
import type { Change } from "./changes.ts";
import type { AgentId, EventId, ReportId, WorkId } from "./ids.ts";
import type { Tip } from "./memories.ts";
import type { RepoRef } from "./repos.ts";
import type { Footing } from "./stacks.ts";
import { clip, listed, oneLine } from "./text.ts";
import type { WaitingReason } from "./waiting.ts";

const LONGEST_TITLE = 100;
const SHORTEST_RANGE = 4;

export type WorkState = "queued" | "running" | "waiting" | "done" | "failed" | "abandoned" | "stopped";

/** Where a work item stands. People see the three that hold a place to run as one state, `running`. */
export type Phase =
  | { name: "queued" | "working" }
  /** `setupSince` is when it began to wait for its repository's setup, in ISO 8601. */
  | { name: "preparing"; setupSince?: string }
  /** Its Worker has finished, and its change is on its way out. */
  | { name: "delivering" }
  | { name: "waiting"; on: Exclude<WaitingReason, "host" | "pause"> }
  /** With `resumesInPlace`, its commands may still be running there, so it goes on from just where it stood. */
  | { name: "waiting"; on: "host"; resumesInPlace: boolean }
  | { name: "waiting"; on: "pause"; endsOnCorrection: boolean }
  | { name: "done" | "failed" | "abandoned" }
  /** `afterEvent` is the place of the last event before it. `resumesAs` is set if everything, or its plan, was stopped at once. */
  | { name: "stopped"; afterEvent: number; resumesAs: Resumption | null };

export type Resumption = "running" | "paused" | "with its plan";

/** What `work/transition.ts` decides. */
export interface WorkLife {
  phase: Phase;
  /** The Worker's last word, once `done` has been accepted. */
  result: string | null;
  /** The Worker's question, until it is answered. */
  question: ReportId | null;
}

export const OPEN_STATES = ["queued", "running", "waiting"] as const satisfies WorkState[];

export type Start =
  | { kind: "default" }
  /** With `isTarget`, it is the one that changes land on: the remote's, though there is a local one of that name. */
  | { kind: "branch"; name: string; isTarget?: boolean }
  | { kind: "uncommitted" }
  | { kind: "pull"; number: number };

export interface Base extends Footing {
  /** Follows "from commit …", such as "on main". */
  description: string;
  /** The branch that a pull request goes into, if not the default one. */
  branch?: string;
  /** The branch that it is on, which its change lands on. */
  target?: string;
  /** The remote could not be reached, so its branch may be further on. */
  isStale?: boolean;
}

/** A round of work that a subscription began. */
export interface Round {
  kind: "comment" | "repair";
  /** Where its answer belongs. */
  at: Omit<Origin, "event"> & { event?: EventId };
  /** What was on the branch before. */
  head: string | null;
  /** The line comments that it has brought, oldest first. */
  onLines?: LineComment[];
  /** It has brought a comment that stands in no review thread, and is no review's own text. */
  hasPlainComment?: boolean;
  /** They wait here through failed checks and for a go, until the round is answered. */
  replies?: Reply[];
}

export interface LineComment {
  id: EventId;
  /** The first post of its review thread. */
  thread: string;
  isFirst: boolean;
  /** What was on the branch when it came. */
  head: string | null;
}

/** What a Worker says to one line comment, or with no `to`, to the review as a whole. */
export interface Reply {
  to?: string;
  text: string;
  /** It says that it has done what was asked. */
  fixed?: boolean;
}

/** For the files of a result, and again for those that its Worker shows. */
export const DOWNLOAD_LIMITS = { files: 50, bytes: 25_000_000 };

export interface Download {
  path: string;
  content: Uint8Array;
}

export interface WorkRow extends WorkLife {
  id: WorkId;
  number: number;
  /** The name of its `WorkKind`. */
  kind: string;
  /** What standing rules call such work: the name that the Router started it under. */
  category: string;
  /** Work that nobody has asked for takes only spare places, and stays `hidden` from people until it is `offered`. */
  standing: "requested" | "offered" | "hidden";
  title: string;
  brief: string;
  intent: "think" | "execute";
  /** Null for a scratch folder. */
  repo: RepoRef | null;
  start: Start;
  base: Base | null;
  /** It goes ahead of other work in the queue. */
  urgent: boolean;
  host: string;
  worker: AgentId;
  cause: EventId | ReportId;
  origin: Origin;
  /** Where its requester last spoke about it, if not at its origin. */
  heardAt: Origin | null;
  /** Those of one group speak with one voice. It is their plan, or else the first that their message started. */
  group: WorkId;
  /** The work item whose plan made it. */
  plan: WorkId | null;
  /** The work that it is still to wait for. */
  after: WorkId[];
  /** Its person is still to hear that it has started. */
  owesBriefing: boolean;
  /** It has had news since then, which the summary of its group will tell. */
  untoldSince: Date | null;
  /** Who may see it: the origin's audience until its go, and then the team. */
  audience: Audience;
  tainted: boolean;
  /** A wider audience than its origin's, once somebody there has steered it. Its Worker then recalls only what they may read. */
  sharedWith: "team" | "public" | null;
  /** It was ordered in public, where anybody may read its answers. */
  isPublic: boolean;
  /** The hosts that a person let this one work item reach. */
  allowedHosts: string[];
  round: Round | null;
  /** The commits that it has set out to repair since a person last spoke. */
  repairs: number;
  /** They become memories once it is finished. */
  tips: Tip[];
  /** Its phase as people see it, for queries. */
  state: WorkState;
  waitingOn: WaitingReason | null;
  endedAt: Date | null;
  /** Null while it runs, and once its workspace has been reclaimed. */
  restingSince: Date | null;
}

/** It is always read with its change. Each has one writer: `work/writer.ts` and `changes/writer.ts`. */
export type Work = Readonly<WorkRow & { change: Readonly<Change> }>;

export type ReportKind = "progress" | "question" | "blocked" | "answer" | "done" | "failed" | "abandoned";

export interface Report {
  id: ReportId;
  work: WorkId;
  kind: ReportKind;
  text: string;
  /** What code vouches for, such as the branch and the checks. It reaches the person whatever the Router says. */
  facts: string | null;
  /** The likely answers to a question. */
  options: string[];
  /** An earlier question of its group, whose answer is its answer too. */
  joins: ReportId | null;
}

export function isOpen(work: Pick<Work, "state">): boolean {
  return OPEN_STATES.some((state) => state === work.state);
}

export function stateOf(phase: Phase): Pick<WorkRow, "state" | "waitingOn"> {
  const { name } = phase;
  const isRunning = name === "preparing" || name === "working" || name === "delivering";
  return { state: isRunning ? "running" : name, waitingOn: phase.name === "waiting" ? phase.on : null };
}

/** It is open, or a comment on its pull request would take it up again. */
export function goesOn(work: Pick<Work, "state"> & { change: Pick<Change, "pull"> }): boolean {
  return isOpen(work) || work.change.pull?.state === "open";
}

/** Its Worker may take steps. */
export function isAtWork({ phase }: Pick<Work, "phase">): boolean {
  return phase.name === "working";
}

/** Where its requester last spoke about it. */
export function recipientOf(work: Pick<Work, "heardAt" | "origin">): Origin {
  return work.heardAt ?? work.origin;
}

export function canDeliver(work: Pick<Work, "intent" | "repo">): boolean {
  return work.intent === "execute" && work.repo !== null;
}

/** Its Worker is mending it although nobody has asked, so nobody is to be disturbed for that. */
export function isMendingAhead({ change }: { change: Pick<Change, "mend" | "approvals"> }): boolean {
  return change.mend !== null && !change.mend.isRestack && change.approvals.merge === undefined;
}

export function mayControl(work: Pick<Work, "origin">, person: Person): boolean {
  return mayDecide(person, { person: work.origin.person.id });
}

/** Its answers are public, or it may be following a stranger, so it gets nothing of the user's but the code. */
export function isExposed(work: Pick<Work, "tainted" | "isPublic">): boolean {
  return work.tainted || work.isPublic;
}

export function readerOf({ sharedWith, origin }: Pick<Work, "sharedWith" | "origin">): Audience {
  return sharedWith ?? origin.audience;
}

/** Whether its Worker may be shown the other's brief and code. */
export function mayHearOf(work: Work, other: Work): boolean {
  return mayRead(readerOf(work), other.audience) && (work.tainted || !other.tainted);
}

/** How people see a work item named. */
export function labelOf(work: Pick<Work, "number" | "title">): string {
  return `#${work.number} ${work.title}`;
}

/** Such as "#3 and #4" or "#1, #3 to #9 and #12". */
export function numbersOf(items: Pick<Work, "number">[]): string {
  const numbers = [...new Set(items.map(({ number }) => number))].sort((one, other) => one - other);
  const runs = Map.groupBy(numbers, (number, index) => number - index).values();
  const names = [...runs].map((run) => run.map((number) => `#${number}`));
  return listed(names.flatMap((run) => (run.length < SHORTEST_RANGE ? run : `${run[0]} to ${run.at(-1)}`)));
}

/** The topic of a notice that shows this result of its Worker's. */
export function topicOfResult({ id }: Pick<Work, "id">, result: string | null): string {
  return `result ${id} ${result}`;
}

export function titleFrom(typed: string): string {
  return clip(oneLine(typed), LONGEST_TITLE);
}

/** The number in "#3" or "3". */
export function numberIn(name: string): number | undefined {
  return /^#?\d{1,9}$/.test(name) ? Number(name.replace("#", "")) : undefined;
}

export function branchNameOf(work: Pick<Work, "id" | "title">): string {
  const words =
    work.title
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const slug = words.slice(0, 6).join("-").slice(0, 48);
  return `drover/${slug || "work"}-${work.id.slice(-4)}`;
}

export function addressOfPull({ id, repo }: Pick<Work, "id" | "repo">, { number }: { number: number }): RoomAddress {
  if (!repo?.forge) throw new Error(`${id} is on no forge`);
  return { ...repo.forge, thread: String(number) };
}

export function setupSinceOf(phase: Phase): string | undefined {
  return phase.name === "preparing" ? phase.setupSince : undefined;
}
