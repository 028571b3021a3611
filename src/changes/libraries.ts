// What people and Workers are told of the changes to other repositories that a change follows.

import type { WorkId } from "../core/ids.ts";
import { isLinked, type Link, linkedWork } from "../core/libraries.ts";
import { clip, lines, listed, oneLine } from "../core/text.ts";
import { numbersOf, type Work } from "../core/work.ts";
import type { Tx } from "../store/store.ts";
import { getWork } from "../store/work.ts";
import type { Stacks } from "../work/stacks.ts";

/** Its own, merged or not. */
export function librariesOf(tx: Tx, { change }: Work): Promise<Work[]> {
  return workAmong(tx, change.libraries);
}

/** Such as "#3 and #4 of money". */
export function withRepositories(items: Work[], name: (some: Work[]) => string = numbersOf): string {
  return listed([...Map.groupBy(items, ({ repo }) => repo?.name)].map(([repo, some]) => `${name(some)} of ${repo}`));
}

/** On a forge, a bare number would link to one of its own issues. */
export function describeLinks(work: Work, stacks: Stacks, place: "notice" | "pull request" = "notice"): string {
  const onForge = (items: Work[]): string =>
    listed(items.map(({ number, change: { pull } }) => `\`#${number}\`${pull ? ` (${pull.url})` : ""}`));
  return lines(
    ...linksOf(work, stacks).map(({ changes, packages, isByVersion, trouble }) => {
      const which = `${stateOf(changes)} ${withRepositories(changes, place === "notice" ? numbersOf : onForge)}`;
      if (trouble !== undefined)
        return `It was not checked against ${which}, which its host could not get.${place === "notice" ? ` ${clip(oneLine(trouble), 300)}` : ""}`;
      const names = listed(packages.map((name) => `\`${name}\``));
      const release = ` It takes ${names} by version, so unless it also passes without that change, a release must come between.`;
      return `It was checked against ${which}.${isByVersion ? release : ""}`;
    }),
  );
}

/** For its line in a summary. */
export function noteOnLibraries(work: Work, stacks: Stacks): string {
  const links = linksOf(work, stacks);
  const others = stacks
    .get(work.change.libraries)
    .filter((each) => each.change.status.name !== "merged" && !links.some(({ changes }) => changes.includes(each)));
  const notes = links.map(({ changes, isByVersion, trouble }) => {
    const checked = `${trouble === undefined ? "" : "not "}checked against ${stateOf(changes)} ${withRepositories(changes)}`;
    return isByVersion ? `${checked}, which may need a release first` : checked;
  });
  return [...notes, ...(others.length > 0 ? [`after ${withRepositories(others)}`] : [])].join(", ");
}

/** Of a change that fails without its links. It completes "#3 …". */
export async function describeAwaitedRelease(tx: Tx, { change }: Work): Promise<string | undefined> {
  const links = change.links.filter(({ isByVersion }) => isByVersion);
  if (links.length === 0) return undefined;
  const packages = listed(links.flatMap((link) => link.packages.map((name) => `\`${name}\``)));
  return `needs a release of ${packages} that has ${withRepositories(await workAmong(tx, linkedWork(links)))}, since its check fails without.`;
}

/** Why its Worker is woken, if that is for its libraries. */
export async function describeLibraryMend(tx: Tx, { change }: Work, hasFailed: boolean): Promise<string | undefined> {
  const { mend, links } = change;
  if (!mend || !hasFailed || !isLinked(change) || !(mend.isUnlinked || mend.isRestack)) return undefined;
  const libraries = withRepositories(await workAmong(tx, linkedWork(links)));
  if (!mend.isUnlinked)
    return `Your change is in conflict with the work that it follows, which has changed or been left out. It passed against ${libraries} before, and now fails its check.`;
  const packages = listed(links.flatMap((link) => link.packages));
  return (
    `Your change is in conflict with what it installs of ${packages}. It was checked against ${libraries}, which is now merged, and must now pass with no link. ` +
    "Depend on a version that has that change, and bring the lock file up to date. If none is released, report `failed` and say so: do not work around it."
  );
}

function linksOf({ change }: Work, stacks: Stacks): (Link & { changes: Work[] })[] {
  return change.links
    .map((link) => ({ ...link, changes: stacks.get(linkedWork([link])) }))
    .filter(({ changes }) => changes.length > 0);
}

function stateOf(changes: Work[]): string {
  return changes.every(({ change }) => change.status.name === "merged") ? "merged" : "unmerged";
}

async function workAmong(tx: Tx, ids: WorkId[]): Promise<Work[]> {
  const items: Work[] = [];
  for (const id of ids) items.push(await getWork(tx, id));
  return items;
}
