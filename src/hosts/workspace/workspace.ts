// One work item's place on this host: its site, the commits taken out of it, and what is remembered about both.

import { existsSync, globSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import PQueue from "p-queue";
import type { CommitDiff } from "../../core/changes.ts";
import { replaceFile } from "../../core/disk.ts";
import { Refusal } from "../../core/errors.ts";
import type { History } from "../../core/hosts.ts";
import type { WorkId } from "../../core/ids.ts";
import type { Footing } from "../../core/stacks.ts";
import { removeLocks } from "../clone/clone.ts";
import type { Run } from "../sandbox/command.ts";
import { recordsOf } from "../sandbox/placement.ts";
import { Site, type SiteParts } from "../sandbox/site.ts";
import { isWithin } from "../sandbox/view.ts";
import { removeInside } from "../system/folders.ts";

const RESULTS = "results.git";
const STATE = "state.json";

const WITHDRAWN =
  "[You have read an outsider's text, so the person's ignored files, such as .env, and the repository's variables " +
  "are no longer yours, and whatever was running has been ended. Do not make them again.]";

/** Kept beside the site, out of the sandbox's reach. */
export interface WorkspaceState extends History {
  /** The name of the template that its files come from. */
  template?: string;
  /** The ignored paths that setup made. */
  ignored?: string[];
  /** The files that its Worker has written itself. */
  written?: string[];
  /** The ignored paths of its clone that a check has been seen to make too. */
  built?: string[];
  /** The ignored files that came from the user's checkout. */
  copied: string[];
  /** Its files are in place. False before the first step, and after it has been reclaimed. */
  isReady: boolean;
  /** The files that were copied from the user's checkout have been taken away again. */
  areCopiesWithdrawn?: boolean;
  /** Its clone can read other branches, which one that the first release made cannot. */
  hasOrigin?: boolean;
  /** What its Worker is told before its first step. */
  notes: string;
  /** The guides of the repository's folders, and its skills' files by their names. */
  guides?: string[];
  skills?: Record<string, string>;
  /** Its HEAD while it has no clone: since it was reclaimed, or came from another node. */
  saved?: string;
  wasReclaimed?: boolean;
  /** Its HEAD when git's log of it was last as `stamp` says. That commit is among its results. */
  lastSeen?: { stamp: string; head: string | undefined };
  /** Code has started to merge the commit `onto`, when the work's base was `base`. */
  merging?: { base: string; onto: Footing };
  /** Its sandbox has libraries linked, with these crates among them. `key` stands for the links, once they all work. */
  links?: { key: string; crates: string[] };
  /** Stands for the save that it was last made from. */
  restoredFrom?: string;
}

export class Workspace {
  readonly site: Site;
  readonly results: string;
  readonly state: WorkspaceState;
  /** Edits and commits hold this, and commands wait for it before they start. */
  readonly gate = new PQueue({ concurrency: 1 });
  /** What its Worker is told with the result of its next command. */
  news: string | undefined;
  /** The guides that each agent has been shown, and the window that they were shown in. */
  readonly shownGuides = new Map<string, { window: number; paths: Set<string> }>();
  /** Which lines of a file an agent has read or written. */
  readonly readings = new Map<string, { lineCount: number; seen: Set<number> }>();
  /** The refs of other branches that its clone was last given. */
  givenBranches: string | undefined;
  /** The last commit that was copied to its results. */
  secured: string | undefined;
  /** Set while a job holds the gate, with the change that it is committing or checking. */
  holder: { change?: Promise<CommitDiff & { base: string; footing: Footing }> } | undefined;
  /** What the server has been sent. */
  lastSave: { head: string | undefined; history: string } | undefined;
  readonly #stateFile: string;
  readonly #asked = new Set<string>();

  constructor(folder: string, parts: SiteParts) {
    const records = recordsOf(folder);
    mkdirSync(records, { recursive: true });
    moveRecordsOut(folder);
    this.site = new Site(folder, { ...parts, onStart: parts.objects.length > 0 ? tidyUp : undefined });
    this.results = join(records, RESULTS);
    this.#stateFile = join(records, STATE);
    this.state = existsSync(this.#stateFile)
      ? JSON.parse(readFileSync(this.#stateFile, "utf8"))
      : { isReady: false, notes: "", copied: [], byPerson: [], relabelled: {} };
  }

  /** The site of other work on this host. */
  folderOf(work: WorkId): string {
    return join(dirname(this.site.folder), work);
  }

  resultsOf(work: WorkId): string {
    moveRecordsOut(this.folderOf(work));
    return join(recordsOf(this.folderOf(work)), RESULTS);
  }

  remember(changes: Partial<WorkspaceState>): void {
    replaceFile(this.#stateFile, JSON.stringify(Object.assign(this.state, changes)));
  }

  /** For what its Worker is asked to think over once, and may then insist on. */
  isFirstTime(question: string): boolean {
    const isNew = !this.#asked.has(question);
    this.#asked.add(question);
    return isNew;
  }

  /** Takes away the user's files and variables, and ends every process that may have read them. */
  withdrawSecrets(): Promise<void> {
    const { site, state } = this;
    return site.withdrawVariables({
      hasFiles: () => state.copied.length > 0 && !state.areCopiesWithdrawn,
      afterwards: async () => {
        for (const path of state.copied) await removeInside(site.folder, join("files", path));
        this.remember({ areCopiesWithdrawn: true });
        this.news = WITHDRAWN;
      },
    });
  }

  /** A write elsewhere could seem to work, in one of the empty folders that hide the user's, and then be lost. */
  requireWritable(path: string): void {
    const { files, home, temporary } = this.site.seen;
    const ownTmp = process.platform === "linux" ? ["/tmp"] : [];
    if ([files, home, temporary, ...ownTmp].some((folder) => isWithin(path, folder))) return;
    throw new Refusal("forbidden", `${path} is outside your workspace. Write under ${files}, or in $TMPDIR.`);
  }
}

/** The last sandbox may have ended in the middle of anything. A clone too broken for this is the Worker's to mend. */
function tidyUp(run: Run): Promise<void> {
  return removeLocks(run).catch(() => {});
}

/** The first release kept them in the site's folder, of which a sandbox then saw only parts. */
function moveRecordsOut(folder: string): void {
  const records = recordsOf(folder);
  if (existsSync(join(records, STATE))) return;
  for (const name of [RESULTS, STATE].filter((each) => existsSync(join(folder, each)))) {
    mkdirSync(records, { recursive: true });
    renameSync(join(folder, name), join(records, name));
  }
}

export function templatesInUse(workspaces: string): Set<string> {
  const live = globSync("wrk_*/files", { cwd: workspaces }).map((files) => join(workspaces, dirname(files)));
  const states = live.map((folder) => join(recordsOf(folder), STATE)).filter((file) => existsSync(file));
  return new Set(states.flatMap((file) => (JSON.parse(readFileSync(file, "utf8")) as WorkspaceState).template ?? []));
}
