import { clip, clipMiddle, fenced, paragraphs } from "../core/text.ts";
import { branchNameOf, type Work } from "../core/work.ts";
import { ignoredPaths } from "./check-tree.ts";
import { ignoreUntracked } from "./clone.ts";
import { type Run, runCommand, runScript } from "./command.ts";
import type { Workspace } from "./workspace.ts";

const SETUP_TIMEOUT_SECONDS = 30 * 60;
const MAX_GUIDE_CHARACTERS = 32_000;

/** Makes the workspace and runs the repository's setup. Returns what an agent should know before its first step. */
export async function prepare(work: Work, workspace: Workspace, begin: () => Promise<Run>): Promise<string> {
  const { repo, base } = work;
  const branch = branchNameOf(work);
  await workspace.create(base ? { commit: base.commit, branch } : undefined);
  const run = await begin();
  if (!repo || !base) return `Your working folder is ${workspace.files}. It is empty, and there is no repository.`;

  return paragraphs(
    `Your working folder is ${workspace.files}: a clone of ${repo.name}, on branch ${branch}, from commit ${base.commit}.`,
    repo.setup && (await runSetup(run, workspace, repo.setup)),
    repo.check && `The repository's check is: ${repo.check}`,
    !repo.check &&
      work.intent === "execute" &&
      "The repository has no check set. Find the command that runs its tests, and give it as `check` with `done`.",
    await readGuide(run),
  );
}

async function runSetup(run: Run, workspace: Workspace, setup: string): Promise<string> {
  const { ok, text } = await runCommand(run, setup, SETUP_TIMEOUT_SECONDS);
  const changed = await ignoreUntracked(run);
  await workspace.recordPathsFromSetup(await ignoredPaths(run));
  const output = clipMiddle(text, 4000, () => "[…]");
  return paragraphs(
    ok ? `The repository's setup has been run: ${setup}` : `The repository's setup failed: ${setup}\n${fenced(output)}`,
    changed &&
      `It changed these tracked files. Restore them before you finish, unless the task needs them:\n${clip(changed, 1000)}`,
  );
}

async function readGuide(run: Run): Promise<string> {
  const maxBytes = 4 * MAX_GUIDE_CHARACTERS;
  const script = `if [ -f AGENTS.md ]; then head -c ${maxBytes} AGENTS.md; fi`;
  const guide = new TextDecoder().decode(await runScript(run, { script, maxBytes })).trim();
  if (!guide) return "The repository has no AGENTS.md at its top.";
  return paragraphs(
    "The repository's AGENTS.md, which you follow:",
    fenced(clip(guide, MAX_GUIDE_CHARACTERS)),
    guide.length > MAX_GUIDE_CHARACTERS && "It goes on: read the rest from the file.",
  );
}
