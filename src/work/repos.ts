// The repositories that Drover works on. What the settings declare is laid over what it has found out and been granted.

import { existsSync, realpathSync } from "node:fs";
import type { Address, Audience, Origin } from "../core/authority.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import type { ForgeRef } from "../core/forge.ts";
import { clonePathOf, type Home, resolvePath } from "../core/home.ts";
import type { LentRepo } from "../core/hosts.ts";
import { lentAs, pathOnDevice } from "../core/hosts.ts";
import type { EventId } from "../core/ids.ts";
import {
  type DeclaredRepo,
  holdsLogin,
  isCloneUrl,
  LOGIN_IN_URL,
  mergeSettings,
  NO_NEEDS,
  nameFrom,
  type Repo,
  type RepoRef,
  type RepoSettings,
} from "../core/repos.ts";
import { postNotice } from "../notices/notices.ts";
import type { RepoRow } from "../store/schema.ts";
import type { Store, Tx } from "../store/store.ts";

const UNKNOWN = {
  declared: NO_NEEDS,
  learned: NO_NEEDS,
  forge: null,
  host: null,
  isPublic: false,
  isDeclared: false,
  isAdded: false,
  surveyed: false,
  addedBy: null,
};

export async function listRepos({ db }: Tx): Promise<Repo[]> {
  const rows = await db.selectFrom("repos").selectAll().orderBy("isDeclared", "desc").orderBy("seq").execute();
  return rows.filter((row) => row.isDeclared || row.isAdded).map(repoOf);
}

/** Also those that are no longer listed, since work may still be open on them. */
export async function knownRepos({ db }: Tx): Promise<Map<string, Repo>> {
  return new Map((await db.selectFrom("repos").selectAll().execute()).map((row) => [row.path, repoOf(row)]));
}

/** With its settings as they are now. */
export async function repoOfWork(tx: Tx, { repo }: { repo: RepoRef | null }): Promise<Repo | undefined> {
  return repo ? (await knownRepos(tx)).get(repo.path) : undefined;
}

export async function chooseRepo(tx: Tx, name: string | undefined): Promise<Repo> {
  return pickRepo(await listRepos(tx), name);
}

/** What is asked in public is answered there, so it is about that repository alone, or one that is named as public. */
export function reposFor(repos: Repo[], audience: Audience, places: Address[]): Repo[] {
  if (audience !== "public") return repos;
  return repos.filter((repo) => repo.isPublic || places.some((place) => repoOfRoom([repo], place)));
}

/** The one that work from there is to be done in. `none` is a scratch folder. */
export async function repoFor(
  tx: Tx,
  { audience, address }: Origin,
  name: string | undefined,
): Promise<RepoRef | null> {
  if (name === "none") return null;
  const repos = reposFor(await listRepos(tx), audience, [address]);
  return refOf(pickRepo(repos, name || repoOfRoom(repos, address)?.name));
}

export function repoOfRoom(repos: Repo[], { channel, room }: Address): Repo | undefined {
  return repos.find(({ forge }) => forge?.channel === channel && forge.room === room);
}

/** The name may be left out when there is only one. */
export function pickRepo(repos: Repo[], name: string | undefined): Repo {
  const [only] = repos;
  const repo =
    name === undefined
      ? repos.length === 1 && only
      : repos.find((each) => [each.name.toLowerCase(), each.forge?.room].includes(name.toLowerCase()));
  if (repo) return repo;
  if (!only)
    throw new Refusal(
      "not_found",
      'Drover has no repository that it may work on from here. In private, say "add repository" and its path or clone URL.',
    );
  const problem = name === undefined ? "Name the repository" : `There is no repository "${name}"`;
  throw new Refusal("not_found", `${problem}. There is ${repos.map((each) => each.name).join(", ")}.`);
}

/** At each start. Those that other nodes declare stay. Returns the paths by which all nodes know these. */
export async function declareRepos(tx: Tx, repos: DeclaredRepo[], declaredElsewhere: string[]): Promise<string[]> {
  const others = tx.db.updateTable("repos").where("path", "not in", ["", ...declaredElsewhere]);
  await others.set({ isDeclared: false, isPublic: false }).execute();
  const paths: string[] = [];
  for (const { settings, ...place } of repos) {
    const row = await upsert(tx, {
      ...place,
      path: await sharedPathOf(tx, place),
      // What a device has said of its remote stands until it says otherwise.
      forge: place.forge ?? (place.host ? ((await knownRepos(tx)).get(place.path)?.forge ?? null) : null),
      declared: settings,
      isDeclared: true,
    });
    paths.push(row.path);
  }
  tx.signal("repos");
  return paths;
}

/** Each node clones a URL into its own home, and the first one's path stands for them all. */
async function sharedPathOf({ db }: Tx, { path, url }: Pick<Repo, "path" | "url">): Promise<string> {
  return (url && (await db.selectFrom("repos").select("path").where("url", "=", url).executeTakeFirst())?.path) || path;
}

/** Lists what a device lends, unless the settings already name it. */
export async function takeLent(
  tx: Tx,
  device: string,
  lent: LentRepo[],
  forgeAt: (remote: string) => ForgeRef | undefined,
): Promise<void> {
  await withdrawLent(tx, device);
  const declared = (await listRepos(tx)).filter(({ host }) => host === device);
  for (const repo of lent) {
    const forge = (repo.remote && forgeAt(repo.remote)) || null;
    const known = declared.filter(({ path }) => lentAs(path, lent) === repo);
    for (const each of known) if (!each.forge) await update(tx, each.path, { forge });
    if (known.length > 0) continue;
    const name = await freeName(tx, nameFrom(repo.name));
    await upsert(tx, { path: pathOnDevice(device, repo.path), name, url: null, host: device, forge, isAdded: true });
  }
}

export async function withdrawLent(tx: Tx, device: string): Promise<void> {
  await tx.db.updateTable("repos").set({ isAdded: false }).where("host", "=", device).execute();
  tx.signal("repos");
}

async function freeName(tx: Tx, usual: string): Promise<string> {
  const taken = ["none", ...(await listRepos(tx)).map((repo) => repo.name.toLowerCase())];
  let name = usual;
  for (let number = 2; taken.includes(name.toLowerCase()); number++) name = `${usual}-${number}`;
  return name;
}

/** The repository that a person means by a path or a clone URL, before anything is known about it. */
export function repoAt(home: Home, location: string): Repo {
  if (holdsLogin(location)) throw new Refusal("invalid", `That ${LOGIN_IN_URL}`);
  const url = isCloneUrl(location) ? location : null;
  if (!url && !/^(\/|~\/)/.test(location))
    throw new Refusal("invalid", "Give a clone URL, or a path that starts with / or ~/.");
  const typed = url ? clonePathOf(home, url) : resolvePath(location, "/");
  const path = !url && existsSync(typed) ? realpathSync(typed) : typed;
  return {
    ...NO_NEEDS,
    name: nameFrom(url ?? path),
    path,
    url,
    host: null,
    forge: null,
    isPublic: false,
    surveyed: false,
  };
}

/** Lists it at once, so that work can be started on it. `addedBy` hears once its host has looked at it. */
export async function addRepo(tx: Tx, home: Home, location: string, addedBy: Origin | null): Promise<Repo> {
  const typed = repoAt(home, location);
  const path = await sharedPathOf(tx, typed);
  const name = (await listRepos(tx)).find((repo) => repo.path === path)?.name ?? (await freeName(tx, typed.name));
  const row = await upsert(tx, { path, url: typed.url, name, isAdded: true, addedBy });
  tx.signal("repos");
  return repoOf(row);
}

/** The message has asked for a repository that its host has not looked at yet. */
export async function isAddingRepo({ db }: Tx, event: EventId): Promise<boolean> {
  const adding = await db.selectFrom("repos").select("addedBy").where("addedBy", "is not", null).execute();
  return adding.some(({ addedBy }) => addedBy?.event === event);
}

export async function verifyAddedRepos(store: Store, verify: (repo: Repo) => Promise<void>): Promise<void> {
  const added = await store.transact("work", ({ db }) =>
    db.selectFrom("repos").selectAll().where("addedBy", "is not", null).execute(),
  );
  for (const repo of added.map(repoOf)) {
    const problem = await verify(repo).then(() => undefined, messageOf);
    await store.transact("work", (tx) => concludeAdding(tx, repo, problem));
  }
}

async function concludeAdding(tx: Tx, { path, url, name }: Repo, problem: string | undefined): Promise<void> {
  const { addedBy, forge } = await rowOf(tx, path);
  await update(tx, path, { addedBy: null, isAdded: problem === undefined });
  if (!addedBy) return;
  if (problem)
    return postNotice(tx, { kind: "failure", to: addedBy, lead: `Could not add ${url ?? path}. ${problem}` });
  await postNotice(tx, {
    kind: "answer",
    to: addedBy,
    lead: `Added ${name}. ${forge ? `Its pull requests go to ${forge.room}` : `Its branches are delivered in ${path}`}.`,
  });
}

/** Gives each repository whose settings name no forge the one that its remote is on. */
export async function findForges(store: Store, forgeOf: (repo: Repo) => Promise<ForgeRef | undefined>): Promise<void> {
  for (const repo of await store.transact("work", listRepos)) {
    const forge = repo.forge || repo.host ? undefined : await forgeOf(repo);
    if (forge) await store.transact("work", (tx) => update(tx, repo.path, { forge }));
  }
}

/** Saves what was found out or granted. What is saved already stays. */
export async function learn(tx: Tx, path: string, settings: Partial<RepoSettings>, isSurveyed: boolean): Promise<void> {
  const { declared, learned, surveyed } = await rowOf(tx, path);
  // A command that the settings give is theirs to take away again.
  const own = {
    ...NO_NEEDS,
    ...settings,
    setup: declared.setup ? undefined : settings.setup,
    check: declared.check ? undefined : settings.check,
  };
  await update(tx, path, { learned: mergeSettings(learned, own), surveyed: surveyed || isSurveyed });
  tx.signal("jobs");
}

/** Drops all that was saved about it. One that the settings declare stays, and is looked at afresh. */
export async function forgetRepo(tx: Tx, { path }: Repo): Promise<void> {
  await update(tx, path, { learned: NO_NEEDS, surveyed: false, isAdded: false });
  tx.signal("jobs");
}

function repoOf({ name, path, url, host, forge, isPublic, surveyed, declared, learned }: RepoRow): Repo {
  return { name, path, url, host, forge, isPublic, surveyed, ...mergeSettings(declared, learned) };
}

function rowOf({ db }: Tx, path: string): Promise<RepoRow> {
  return db.selectFrom("repos").selectAll().where("path", "=", path).executeTakeFirstOrThrow();
}

async function update({ db }: Tx, path: string, changes: Partial<RepoRow>): Promise<void> {
  await db.updateTable("repos").set(changes).where("path", "=", path).execute();
}

function upsert({ db }: Tx, fields: Pick<RepoRow, "path" | "name" | "url"> & Partial<RepoRow>): Promise<RepoRow> {
  return db
    .insertInto("repos")
    .values({ ...UNKNOWN, ...fields })
    .onConflict((conflict) => conflict.column("path").doUpdateSet(fields))
    .returningAll()
    .executeTakeFirstOrThrow();
}

export function refOf({ name, path, forge }: Repo): RepoRef {
  return { name, path, forge };
}
