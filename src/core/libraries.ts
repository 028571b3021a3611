// A change may follow changes to other repositories, its libraries. It is checked against them, and lands after them.

import type { WorkId } from "./ids.ts";

/** What a check has had of one other repository. One that the commit does not depend on has no link. */
export interface Link {
  /** The checked commit of each of its changes. */
  commits: Record<WorkId, string>;
  /** Those that the commit depends on. */
  packages: string[];
  /** One of them comes from a registry, so only a release brings the change there. */
  isByVersion: boolean;
  /** Why its host could not get the commits. The check then ran without them. */
  trouble?: string;
  /** Its person has been told that the change cannot land without that release. */
  isReleaseAsked?: boolean;
}

export function linkedWork(links: Link[]): WorkId[] {
  return links.flatMap(({ commits }) => Object.keys(commits) as WorkId[]);
}

export function isLinked({ links }: { links: Link[] }): boolean {
  return links.some(({ packages }) => packages.length > 0);
}
