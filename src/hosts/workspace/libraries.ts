// A work item's libraries on this host: getting their commits, and linking them into its Worker's own sandbox.

import { hash } from "node:crypto";
import { dirname, join } from "node:path";
import { messageOf, Refusal } from "../../core/errors.ts";
import type { Link } from "../../core/libraries.ts";
import { lines, listed, paragraphs } from "../../core/text.ts";
import type { Source } from "../git/source.ts";
import { treeOf } from "../git/three-way.ts";
import {
  keyOfLinks,
  type Library,
  type Linked,
  linkedAt,
  linkOf,
  type MissingLibrary,
  manifestsAt,
} from "../libraries/library.ts";
import { installLinks, LinkFailure, placeLibraries, RELINK } from "../libraries/linking.ts";
import { cratesOf } from "../libraries/traces.ts";
import { LINKS } from "../sandbox/command.ts";
import type { Assignment, Libraries, LibraryRequest, Project } from "./assignment.ts";
import { footingIn } from "./footing.ts";
import type { Workspace } from "./workspace.ts";

const ELSEWHERE = "Its repository is on another host, or this work may no longer read it.";

/** Their commits are kept among the work's own records, where no sandbox can read them. */
export async function obtainLibraries(
  workspace: Workspace,
  wanted: (LibraryRequest & { source?: Source })[],
  author: Project["author"],
): Promise<Libraries> {
  const [found, missing]: [Library[], MissingLibrary[]] = [[], []];
  for (const { name, commits, isInherited, repo, source, stacking, branch, saves = [] } of wanted)
    try {
      if (!repo || !source) throw new Refusal("not_found", ELSEWHERE);
      const results = join(dirname(workspace.results), `library-${hash("sha256", repo.path).slice(0, 16)}.git`);
      const made = await footingIn({ results, workspace, saves, branch }, { repo, source, author }, stacking);
      if ("kind" in made)
        throw new Refusal("conflict", `Its changes conflict with each other in ${listed(made.files.slice(0, 5))}.`);
      const history = made.stack ? results : source.folder;
      const tree = await treeOf(history, made.commit);
      found.push({
        name,
        commits,
        isInherited,
        commands: repo,
        history,
        tree,
        manifests: await manifestsAt(history, tree),
      });
    } catch (error) {
      missing.push({ name, commits, trouble: messageOf(error) });
    }
  return { found, missing };
}

export async function linkedTo({ libraries, workspace }: Assignment, commit: string): Promise<Linked[]> {
  return linkedAt(workspace.results, commit, (await libraries()).found);
}

/** What a check of this commit has had. */
export async function linksAt(assignment: Assignment, commit: string): Promise<Link[]> {
  const { missing } = await assignment.libraries();
  return [
    ...(await linkedTo(assignment, commit)).map(linkOf),
    ...missing.map(({ commits, trouble }) => ({ commits, packages: [], isByVersion: false, trouble })),
  ];
}

/**
 * Gives the Worker's sandbox the links that a check of `commit` has, unless it has them. `setUp` runs between building and
 * linking. Returns what to tell the Worker.
 */
export async function linkWorkspace(
  assignment: Assignment,
  commit: string,
  setUp?: (linked: Linked[]) => Promise<unknown>,
): Promise<string | undefined> {
  const { workspace } = assignment;
  const linked = await linkedTo(assignment, commit);
  const key = keyOfLinks(linked);
  if (linked.length === 0 || key === workspace.state.links?.key) return void (await setUp?.(linked));
  const run = await assignment.enter();
  const crates = cratesOf(linked);
  workspace.remember({ links: { key: "", crates } });
  const unbuilt = await troubleWith(placeLibraries(run, workspace.site.seen, linked));
  await setUp?.(linked);
  const trouble = unbuilt ?? (await troubleWith(installLinks(run, linked)));
  if (!trouble) workspace.remember({ links: { key, crates } });
  return paragraphs(describeLinks(linked), trouble);
}

/** For the Worker, on those that its sandbox does not have. */
export async function describeUnlinked(assignment: Assignment, commit: string): Promise<string> {
  const [{ found, missing }, linked] = [await assignment.libraries(), await linkedTo(assignment, commit)];
  const unused = found.filter(
    ({ name, manifests }) => manifests.some((each) => each.name) && !linked.some((each) => each.name === name),
  );
  return lines(
    ...missing.map(
      ({ name, trouble }) =>
        `The change to ${name} that you follow could not be linked, so you and your checks have only what is released of it. ${trouble}`,
    ),
    ...unused.map(
      ({ name }) =>
        `No manifest here depends on a package of ${name}, so its change is not linked. If you add one, \`done\` links it.`,
    ),
  );
}

function describeLinks(linked: Linked[]): string {
  const languages = new Set(linked.flatMap(({ uses }) => uses.map(({ provider }) => provider.language)));
  return lines(
    ...linked.map(({ name, uses }) => {
      const packages = uses.map(({ provider }) => [provider.name, provider.version].filter(Boolean).join(" "));
      return `The unreleased change to ${name} is linked, here and in your checks, as ${listed(packages)}. You can read it in ~/${LINKS}/${encodeURIComponent(name)}, but edits there reach nobody.`;
    }),
    "Never name that folder in a manifest. You may ask for the linked version in one, and leave its lock file until that is released.",
    (languages.has("npm") || languages.has("python")) && `If an install replaces the link, run: bash ${RELINK}`,
    languages.has("go") && "`go mod tidy` and `go get` do not see the link.",
    languages.has("cargo") &&
      "Cargo writes the link into Cargo.lock, so do not commit that yourself. `done` takes the link out.",
  );
}

/** The Worker may be able to mend it, so it must get to run. */
async function troubleWith(step: Promise<void>): Promise<string | undefined> {
  try {
    await step;
    return undefined;
  } catch (error) {
    if (error instanceof LinkFailure) return error.message;
    throw error;
  }
}
