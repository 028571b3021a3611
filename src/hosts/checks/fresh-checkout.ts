// The one way in which anything is run on a commit: in a checkout of its own, over what setup installs for that commit,
// in a sandbox of its own. Nothing that a Worker has left lying about, or left running, is there.

import { dirname, join } from "node:path";
import { Refusal } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import { clipMiddle, fenced, lines } from "../../core/text.ts";
import { inClone } from "../clone/clone.ts";
import { patternFor } from "../clone/litter.ts";
import { chooseCommands, detectCommandsIn } from "../detection/commands.ts";
import { copyLargeFiles } from "../git/lfs.ts";
import { type Library, type Linked, linkedAt } from "../libraries/library.ts";
import { installLinks, LinkFailure, placeLibraries, setUpBeside } from "../libraries/linking.ts";
import { hideLockFiles } from "../libraries/traces.ts";
import type { Run } from "../sandbox/command.ts";
import { recordsOf } from "../sandbox/placement.ts";
import { Site, type SitePaths } from "../sandbox/site.ts";
import { isReal, plainFolder, removeInside, removeTrees, writePlainFile } from "../system/folders.ts";
import { orNothing } from "../system/program.ts";
import type { Recipe } from "../templates/build.ts";
import type { Template } from "../templates/template.ts";
import type { TrialParts } from "../templates/trial.ts";

const CHECK_OUT = 'git checkout --quiet --force --detach "$1"';
/** With no index, git writes every file again. The user's own files are named after the commit. */
const START_OVER = `rm .git/index; ${CHECK_OUT}; shift; git clean --quiet -ffdx "$@"`;
const UPDATE_SUBMODULES = "[ ! -e .gitmodules ] || git submodule --quiet update --recursive";
/** Only the sandbox sees a template's layers as one tree. The arguments are the user's own files, which are left out. */
const GATHER_INSTALLED = `rm -rf -- "$@" "$TMPDIR/installed"; mkdir "$TMPDIR/installed"
git ls-files -z --others --directory | tar -c -f - --null -T - | tar -x -f - -C "$TMPDIR/installed"`;

/** All that checking needs of a work item. */
export interface Bench {
  template: Template;
  recipe: Recipe;
  /** What a failure is compared with. In a stack, it is a later commit than its recipe's. */
  base: string;
  /** The repository that has its Worker's commits. */
  results: string;
  /** Those that a commit depends on are linked into its checkout. */
  libraries: Library[];
  /** The work may not have the user's files or variables. */
  isExposed: boolean;
  isExtra?: Run["isExtra"];
  signal: AbortSignal;
  onProgress: Run["onProgress"];
  onBlocked(host: string): void;
}

export interface Checkout extends TrialParts {
  run: Run;
  /** The commit's own setup failed like this, perhaps only for want of a login, so the template's files stand in. */
  borrowedAfter?: string;
}

type Copy = Omit<Checkout, "trouble"> & { site: Site };

/** The commit cannot be set up, though its base could. */
export class SetupFailure extends Refusal {
  readonly output: string;

  constructor(output: string) {
    super("conflict", `The repository's setup fails on a fresh checkout of your commit: ${output}`);
    this.output = output;
  }
}

export function unlessSetupFails<Result>(running: Promise<Result>): Promise<Result | undefined> {
  return running.catch((error: unknown) => {
    if (error instanceof SetupFailure) return undefined;
    throw error;
  });
}

export function inFreshCheckout<Result>(
  bench: Bench,
  commit: string,
  use: (checkout: Checkout) => Promise<Result>,
): Promise<Result> {
  return withSetUpCopy(bench, commit, async ({ site, ...copy }) =>
    use({ ...copy, trouble: await site.serve(copy.run) }),
  );
}

/** `use` gets a folder with all that setup adds to the commit, in which nothing runs any more, and the paths that setup saw. */
export function takeInstalled<Result>(
  bench: Bench,
  commit: string,
  use: (installed: { folder: string; seen: SitePaths; borrowedAfter?: string }) => Promise<Result>,
): Promise<Result> {
  return withSetUpCopy(bench, commit, async ({ site, run, borrowedAfter }) => {
    const theirs = bench.template.record.copied;
    await inClone(run, GATHER_INSTALLED, theirs);
    await site.close();
    const folder = join(site.temporary, "installed");
    if (!isReal(folder)) throw new Refusal("conflict", "The repository's setup has moved its own folder.");
    return use({ folder, seen: site.seen, borrowedAfter });
  });
}

async function withSetUpCopy<Result>(
  bench: Bench,
  commit: string,
  use: (copy: Copy) => Promise<Result>,
): Promise<Result> {
  const { template, results } = bench;
  const linked = await linkedAt(results, commit, bench.libraries);
  // A setup may have failed only for want of the library.
  const isServed = !(linked.length > 0 && template.record.hasSetupFailed) && (await template.serves(commit, results));
  if (isServed) return inCopy(bench, commit, linked, "as installed", use);
  try {
    return await inCopy(bench, commit, linked, "set up again", use);
  } catch (error) {
    if (!(error instanceof SetupFailure) || !template.record.hadLogins) throw error;
    return inCopy(bench, commit, linked, "as installed", (copy) => use({ ...copy, borrowedAfter: error.output }));
  }
}

async function inCopy<Result>(
  bench: Bench,
  commit: string,
  linked: Linked[],
  how: "as installed" | "set up again",
  use: (copy: Copy) => Promise<Result>,
): Promise<Result> {
  const { template, recipe, results, signal } = bench;
  const folder = join(dirname(template.folder), newId("try"));
  const blocked = new Set<string>();
  const objects = [...recipe.site.objects, join(results, "objects")];
  const onBlocked = (host: string): void => {
    blocked.add(host);
    bench.onBlocked(host);
  };
  const site = new Site(folder, { ...recipe.site, objects, onBlocked });
  try {
    await template.copyTo(
      folder,
      { room: recipe.site.runtime.room, signal },
      how === "as installed" ? "all" : "caches",
    );
    await site.furnish();
    await writePlainFile(folder, "files/.git/objects/info/alternates", `${objects.join("\n")}\n`);
    await copyLargeFiles(results, await plainFolder(folder, "files/.git"));
    if (bench.isExposed) for (const path of template.record.copied) await removeInside(folder, join("files", path));
    const run = { ...(await site.enter(signal, bench.onProgress)), isExtra: bench.isExtra };
    const kept = template.record.copied.map((path) => `--exclude=${patternFor(path)}`);
    if (how === "set up again") await inClone(run, START_OVER, [commit, ...kept]);
    else if (commit !== template.record.commit) await inClone(run, CHECK_OUT, [commit]);
    if (linked.length > 0) await placeLibraries(run, site.seen, linked).catch(asSetupFailure);
    if (how === "set up again") await setUp(run, site, bench, linked);
    if (linked.length > 0) await installLinks(run, linked).then(() => hideLockFiles(run), asSetupFailure);
    return await use({ site, run, blocked });
  } finally {
    await site.close();
    void orNothing(removeTrees(folder, recordsOf(folder)));
  }
}

function asSetupFailure(error: unknown): never {
  throw error instanceof LinkFailure ? new SetupFailure(error.message) : error;
}

/** A model wrote this commit, so its setup is lent no logins, and what it installs goes with the copy. */
async function setUp(run: Run, site: Site, { template, recipe, results }: Bench, linked: Linked[]): Promise<void> {
  const { setup } = chooseCommands(recipe.repo, detectCommandsIn(site.files).commands);
  const { ok, text } = await setUpBeside(run, linked, lines(`${UPDATE_SUBMODULES} || exit`, setup), {
    history: results,
    commit: recipe.commit,
  });
  run.signal.throwIfAborted();
  // A setup that fails on the base commit too is not the Worker's doing.
  if (!ok && !template.record.hasSetupFailed) throw new SetupFailure(lines(setup, fenced(clipMiddle(text, 4000))));
}
