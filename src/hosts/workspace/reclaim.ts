import { existsSync } from "node:fs";
import { hasOtherCommits } from "../clone/clone.ts";
import { recordsOf } from "../sandbox/placement.ts";
import { removeTrees } from "../system/folders.ts";
import type { Assignment } from "./assignment.ts";
import { secure } from "./commits.ts";

/** Frees an idle workspace's disk. If its changes cannot be saved as commits first, nothing is removed. */
export async function reclaim(assignment: Assignment): Promise<void> {
  const { workspace, project } = assignment;
  const { site } = workspace;
  if (project && workspace.state.isReady && existsSync(site.files)) {
    const run = await assignment.enter();
    if (await hasOtherCommits(run)) return;
    workspace.remember({ saved: await secure(run, assignment), isReady: false, wasReclaimed: true });
  }
  await site.close();
  // A scratch folder's files are the work itself.
  await removeTrees(...(project ? [site.folder] : [site.home, site.temporary]));
}

/** Removes what is left of work that is forgotten. A scratch folder has no commits, so all of it goes. */
export async function discard(assignment: Assignment, keepsCommits: boolean): Promise<void> {
  const { workspace, project } = assignment;
  if (keepsCommits && project) return reclaim(assignment);
  const { site } = workspace;
  await site.close();
  workspace.remember({ isReady: false, saved: undefined, lastSeen: undefined, notes: "" });
  await removeTrees(site.folder, recordsOf(site.folder));
}
