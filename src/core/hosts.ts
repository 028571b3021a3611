// Where commands run: a node's own sandbox, or a device's daemon.

import type { LoggedError } from "./errors.ts";
import type { WorkId } from "./ids.ts";

/** Only a node is ever `lost`, and only then does its work move. A device's work waits for as long as it takes. */
export const HOST_STATES = ["present", "draining", "away", "lost"] as const;

export const HOST_NAME = /^[a-z0-9][a-z0-9._-]{0,62}$/i;

export interface HostRow {
  name: string;
  kind: "node" | "device";
  /** Whose device it is. */
  person: string | null;
  /** Of a device's token, or of the owner's token that a node was started with. */
  digest: string;
  state: (typeof HOST_STATES)[number];
  since: Date;
  /** The node that hands it its jobs, and which of that node's connections to it does. */
  node: string | null;
  link: string | null;
  /** Another for each start of its process. */
  life: string | null;
  /** The paths of the repositories that a node's settings name. */
  declared: string[];
  readings: Readings;
}

/** What a sandbox can take too much of. */
export const RESOURCES = ["disk", "memory", "processes"] as const;
export type Resource = (typeof RESOURCES)[number];

/** How a host is, by its own account. */
export interface Condition {
  /** Each with its remedy. */
  problems: string[];
  freeMegabytes: number;
  /** Work that is under way there, and whose workspace is gone. */
  missing: WorkId[];
}

/** What no other table holds. Those beyond its condition are a node's. */
export interface Readings extends Partial<Condition> {
  /** The paths of the repositories that are on its disk. */
  repos?: string[];
  channels?: { name: string; problem?: string }[];
  outages?: { model: string; reason: string }[];
  /** The latest, and when it last gave an account of them. */
  errors?: { list: LoggedError[]; since: number };
  /** Stands for its config.yaml and its roles. */
  settings?: string;
}

export function isConnected({ state }: Pick<HostRow, "state">): boolean {
  return state === "present" || state === "draining";
}

/** What a workspace remembers of its branch beyond its own clone. */
export interface History {
  /** The last commit that the person's checkout and the Worker both had. */
  shared?: string;
  /** The commits that the person made there. */
  byPerson: string[];
  /** What each commit became when it was delivered. */
  relabelled: Record<string, string>;
  /** The head of its branch on the remote as last seen, and the commit in the clone that stands for it. */
  pushed?: { head: string; commit: string };
  /** The head of its pull request's base branch as last fetched, and the part of that which it has merged. */
  upstream?: { head: string; merged?: string };
  /** A base commit that has been taken off its branch. */
  formerBase?: string;
}

/** A Worker's commits, for another host to go on from. */
export interface Save {
  base: string;
  head: string;
  /** The commits since the base, empty if there are none. Left out where they are those of the last save. */
  bundle?: Uint8Array;
  history: History;
}

/** `isBehind` where its latest commits are too large to save. It then has no bundle, and the last one stands. */
export type SaveNews = Save & { isBehind?: true };

export interface LentRepo {
  name: string;
  path: string;
  /** Its path from its user's home, such as ~/code/app. */
  fromHome?: string;
  /** The URL of its remote, without any login. */
  remote?: string;
}

/** What stands for a path where the repository is on a device. `wanted` is its path there, or else its name. */
export function pathOnDevice(device: string, wanted: string, orTheOnlyOne = false): string {
  return `${device}:${wanted.replace(/(?<=.)\/+$/, "")}${orTheOnlyOne ? "?" : ""}`;
}

/** The lent repository that such a path means. */
export function lentAs<Lent extends LentRepo>(path: string, lent: Lent[]): Lent | undefined {
  const wanted = path.slice(path.indexOf(":") + 1).replace(/\?$/, "");
  const only = lent.length === 1 && path.endsWith("?") ? lent[0] : undefined;
  return lent.find((each) => [each.path, each.fromHome, each.name].includes(wanted)) ?? only;
}
