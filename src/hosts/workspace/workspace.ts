// One work item's place on this host: its site, the commits taken out of it, and what is remembered about both.

import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import PQueue from "p-queue";
import type { CheckOutcome } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import type { History } from "../../core/hosts.ts";
import { endCheck } from "../clone/check-tree.ts";
import { removeLocks } from "../clone/clone.ts";
import type { Installed } from "../clone/installed.ts";
import type { Run } from "../sandbox/command.ts";
import { Site, type SiteParts } from "../sandbox/site.ts";
import { isWithin } from "../sandbox/view.ts";
import { removeInside } from "../system/folders.ts";

const WITHDRAWN =
  "[You have read an outsider's text, so the person's ignored files, such as .env, and the repository's variables " +
  "are no longer yours, and whatever was running has been ended. Do not make them again.]";

/** Kept beside the site, out of the sandbox's reach. */
export interface WorkspaceState extends History, Installed {
  /** Its files are in place. False before the first step, and after it has been reclaimed. */
  isReady: boolean;
  /** The files that were copied from the user's checkout have been taken away again. */
  areCopiesWithdrawn?: boolean;
  /** What its Worker is told before its first step. */
  notes: string;
  /** The guides of the repository's folders, and its skills' files by their names. */
  guides?: string[];
  skills?: Record<string, string>;
  /** Its HEAD while it has no clone: since it was reclaimed, or came from another node. */
  saved?: string;
  wasReclaimed?: boolean;
  /** Stands for the save that it was last made from. */
  restoredFrom?: string;
}

export class Workspace {
  readonly site: Site;
  readonly results: string;
  readonly state: WorkspaceState;
  /** Edits and checks hold this, and commands wait for it before they start, so nothing moves under a check. */
  readonly gate = new PQueue({ concurrency: 1 });
  /** Checks that need not be run again, each by its commit and command. */
  readonly checked = new Map<string, CheckOutcome>();
  /** How the check behind a pull request has just failed, for a `done` that follows with nothing in between. */
  failedCheck: { key: string; refusal: Refusal } | undefined;
  /** What its Worker is told with the result of its next command. */
  news: string | undefined;
  readonly shownGuides = new Set<string>();
  runningCommands = 0;
  /** The last commit that was copied to its results. */
  secured: string | undefined;
  /** What the server has been sent. */
  lastSave: { stamp: string; head: string | undefined; history: string } | undefined;
  readonly #stateFile: string;

  constructor(folder: string, parts: SiteParts) {
    mkdirSync(folder, { recursive: true });
    this.site = new Site(folder, { ...parts, onStart: parts.objects.length > 0 ? tidyUp : undefined });
    this.results = join(folder, "results.git");
    this.#stateFile = join(folder, "state.json");
    this.state = existsSync(this.#stateFile)
      ? JSON.parse(readFileSync(this.#stateFile, "utf8"))
      : { isReady: false, notes: "", ignored: [], copied: [], byPerson: [], relabelled: {} };
  }

  remember(changes: Partial<WorkspaceState>): void {
    writeFileSync(`${this.#stateFile}.new`, JSON.stringify(Object.assign(this.state, changes)), { flush: true });
    renameSync(`${this.#stateFile}.new`, this.#stateFile);
  }

  /** Takes away the user's files and variables, and ends every process that may have read them. */
  withdrawSecrets(): Promise<void> {
    const { site, state } = this;
    return site.withdrawVariables({
      hasFiles: () => state.copied.length > 0 && !state.areCopiesWithdrawn,
      afterwards: async () => {
        for (const path of state.copied) await removeInside(site.files, path);
        this.remember({ areCopiesWithdrawn: true });
        this.news = WITHDRAWN;
      },
    });
  }

  /** A write elsewhere could seem to work, in one of the empty folders that hide the user's, and then be lost. */
  requireWritable(path: string): void {
    const { files, home, temporary } = this.site;
    const target = resolve(files, path);
    const ownTmp = process.platform === "linux" ? ["/tmp"] : [];
    if ([files, home, temporary, ...ownTmp].some((folder) => isWithin(target, folder))) return;
    throw new Refusal("forbidden", `${path} is outside your workspace. Write under ${files}, or in $TMPDIR.`);
  }
}

/** The last sandbox may have ended in the middle of anything. A clone too broken for this is the Worker's to mend. */
function tidyUp(run: Run): Promise<void> {
  return removeLocks(run)
    .then(() => endCheck(run))
    .catch(() => {});
}
