// On what terms a machine takes work. A node does as it is told; a device has terms of its own, in daemon/lending.ts.

import { OWNER } from "../core/authority.ts";
import type { AgentLaunch } from "../core/coding-agents.ts";
import { clonePathOf, type Home } from "../core/home.ts";
import type { WorkId } from "../core/ids.ts";
import type { Author, Repo } from "../core/repos.ts";
import type { ForgeLogin } from "./git/source.ts";
import type { JobRequest } from "./host.ts";
import type { BuildTerms } from "./templates/build.ts";
import type { Reach } from "./to-host.ts";

export interface Terms extends BuildTerms {
  /** The request with this machine's own paths and settings. Refuses one that is not allowed here. */
  admit(request: JobRequest): JobRequest;
  /** What a sandbox may reach here. */
  hostsFor(reach: Reach, registries: string[]): string[];
  author(): Author;
  /** Whose checkouts are on this machine. */
  person(): string;
  forgeLogin: ForgeLogin;
  launchAgent(work: WorkId, name: string): Promise<AgentLaunch>;
  /** Whether Workers' commits go to the server with their results. */
  savesCommits: boolean;
}

export function termsOfNode(home: Home, author: Author, parts: Pick<Terms, "forgeLogin" | "launchAgent">): Terms {
  return {
    admit: (request) => ({
      ...request,
      repo: request.repo && onThisNode(home, request.repo),
      libraries: request.libraries?.map((each) => ({ ...each, repo: each.repo && onThisNode(home, each.repo) })),
    }),
    hostsFor: ({ hosts, usual }, registries) => (usual === "none" ? hosts : [...registries, ...hosts]),
    author: () => author,
    person: () => OWNER.id,
    ...parts,
    lendsLogins: true,
    trustsCommits: true,
    savesCommits: true,
  };
}

/** Each node has a clone of its own. */
export function onThisNode(home: Home, repo: Repo): Repo {
  return repo.url ? { ...repo, path: clonePathOf(home, repo.url) } : repo;
}
