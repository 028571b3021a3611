import { existsSync } from "node:fs";
import { hasOtherCommits } from "../clone/clone.ts";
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
