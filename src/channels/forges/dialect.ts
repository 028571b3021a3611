import type { Arrival, Inbox } from "../../core/channel.ts";
import type { Forge, ForgeName, MergeOrder, MergeOutcome, Review } from "../../core/forge.ts";
import type { Api } from "./api.ts";
import type { Scene } from "./arrivals.ts";
import type { CiDialect } from "./checks.ts";
import type { Issue, Pull, User } from "./shapes.ts";

/** Where GitHub and Gitea differ. All else is written once, in this folder. */
export interface Dialect extends CiDialect, Pick<Forge, "webUrl" | "gitLogin" | "diff" | "membersOf"> {
  name: ForgeName;
  title: string;
  api: Api;
  whoAmI(): Promise<string>;
  /** By the name of a webhook's event. */
  events: Record<string, EventReader>;
  /** A pull request's submitted reviews and their line comments, each dated when others could first see it. */
  reviews(scene: Scene, number: number): Promise<Arrival[]>;
  /** Assignments to Drover, its label and requests for its review, among the issues and pull requests that have changed. */
  requests(scene: Scene, changed: Issue[], since: Date, memory: Memory): Promise<Arrival[]>;
  /** Among them are all open pull requests of the branch, and those that were closed lately. */
  pullsFor(repo: string, branch: string): Promise<Pull[]>;
  hasConflicts(repo: string, pull: Pull): Promise<boolean>;
  merger: Merger;
  /** The repositories where pull requests stay drafts until a person says otherwise, or `*`. */
  drafts?: string[];
  /** Without it, a prefix of the title makes a draft. */
  setDraft?(repo: string, pull: Pull, isDraft: boolean): Promise<void>;
  /** Left out where the forge always does that itself. */
  askCodeOwners?(repo: string, pull: Pull): Promise<void>;
  /** By the id of the thread's first comment. */
  resolveThread?(repo: string, number: number, first: number): Promise<void>;
  /** Where a review's comment goes, in the forge's terms. */
  placeOf(comment: Review["comments"][number]): object;
}

export interface Merger extends Pick<Forge, "mayMerge" | "cancelMerge"> {
  /** `pull` is open and as the order expects it. Undefined means that it should be looked at again in a moment. */
  merge(repo: string, pull: Pull, order: MergeOrder): Promise<MergeOutcome | undefined>;
}

/** What survives a restart. */
export type Memory = Pick<Inbox, "cursor" | "saveCursor">;

/** A webhook whose signature is right. */
export interface Delivery {
  scene: Scene;
  action: string;
  sender: User;
  payload: unknown;
  memory: Memory;
  /** Polls the repository now, for what the payload leaves out. False if that has not finished in time. */
  catchUp(): Promise<boolean>;
}

/** Gives the arrivals, or the reason why it is noise. Throws a `ZodError` at a payload of another shape. */
export type EventReader = (delivery: Delivery) => Reading | Promise<Reading>;

export type Reading = Arrival[] | string;
