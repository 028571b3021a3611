import type { Duplex } from "node:stream";
import type { AgentLaunch } from "../../core/coding-agents.ts";
import { Refusal } from "../../core/errors.ts";
import type { Save } from "../../core/hosts.ts";
import type { WorkId } from "../../core/ids.ts";
import type { Attachment } from "../../core/messages.ts";
import type { Author, Repo } from "../../core/repos.ts";
import { type Footing, foundationOf } from "../../core/stacks.ts";
import { isExposed } from "../../core/work.ts";
import type { Bench } from "../checks/fresh-checkout.ts";
import type { Branches } from "../git/branches.ts";
import type { Source } from "../git/source.ts";
import type { Library, MissingLibrary } from "../libraries/library.ts";
import type { Room } from "../limits/room.ts";
import type { Run } from "../sandbox/command.ts";
import type { LibraryFacts, WorkFacts } from "../shapes/work.ts";
import type { Recipe } from "../templates/build.ts";
import type { Template } from "../templates/template.ts";
import type { Workspace } from "./workspace.ts";

/** What a job has to hand. */
export interface Assignment {
  work: WorkFacts;
  workspace: Workspace;
  /** Undefined for a scratch folder. */
  project: Project | undefined;
  attachment?: Pick<Attachment, "id" | "name" | "content">;
  savesUnder: Pick<Required<Save>, "base" | "bundle">[];
  /** The changes to other repositories that it follows. They are fetched when first asked for. */
  libraries(): Promise<Libraries>;
  /** Where a person's checkout goes, unless they name a folder. */
  checkouts: string;
  room: Room;
  signal: AbortSignal;
  /** Starts the workspace's sandbox if it is not running. */
  enter(): Promise<Run>;
  launchAgent(work: WorkId, name: string): Promise<AgentLaunch>;
  /** Until the job ends, this is how a node reaches the server that it runs. */
  offerTunnel(open: () => Duplex): void;
  onBlocked(host: string): void;
  onProgress: Run["onProgress"];
}

export type LibraryRequest = LibraryFacts & {
  /** What other nodes have saved of its changes. */
  saves?: Pick<Required<Save>, "base" | "bundle">[];
};

export interface Libraries {
  found: Library[];
  missing: MissingLibrary[];
}

export interface Project {
  repo: Repo;
  source: Source;
  /** Those that its audience may see. */
  branches: Branches;
  author: Author;
  /** The person whose git identity this machine has. */
  user: string;
  trustsCommits: boolean;
  /** A template that serves this base commit, which is built if there is none. `preferred` names one to take anyway. */
  withTemplate<Result>(
    wanted: { commit: string; preferred?: string; isNewWork: boolean },
    use: (template: Template, recipe: Recipe) => Promise<Result>,
  ): Promise<Result>;
  /** Lets people see that the work is waiting for this setup. */
  whileSettingUp<Result>(setup: Promise<Result>): Promise<Result>;
}

/**
 * For the jobs that only make sense on a repository, once its base commit has been chosen. The source has its `foundation`.
 * In a stack, that is not its `base`, which only its results have.
 */
export function cloneOf({
  project,
  work,
}: Assignment): Project & { footing: Footing; base: string; foundation: string } {
  if (!project || !work.base) throw new Refusal("invalid", "This work has no clone of a repository.");
  return { ...project, footing: work.base, base: work.base.commit, foundation: foundationOf(work.base) };
}

export function withoutLibraries(assignment: Assignment): Assignment {
  return { ...assignment, libraries: async () => ({ found: [], missing: [] }) };
}

export function withBench<Result>(
  assignment: Assignment,
  use: (bench: Bench) => Promise<Result>,
  footing = cloneOf(assignment).footing,
): Promise<Result> {
  const { work, workspace, signal, onProgress, onBlocked } = assignment;
  // Work that has become tainted could not install again what its Worker already has.
  const preferred = work.tainted ? workspace.state.template : undefined;
  const parts = { results: workspace.results, isExposed: isExposed(work), signal, onProgress, onBlocked };
  const wanted = { commit: foundationOf(footing), preferred, isNewWork: workspace.state.template === undefined };
  return cloneOf(assignment).withTemplate(wanted, async (template, recipe) =>
    use({ ...parts, template, recipe, libraries: (await assignment.libraries()).found, base: footing.commit }),
  );
}
