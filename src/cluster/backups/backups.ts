// Backups as Drover makes them by itself, and the way back from one.

import { mkdirSync, readdirSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { CompiledQuery } from "kysely";
import { OWNER } from "../../core/authority.ts";
import type { Config } from "../../core/config-file.ts";
import { DAY_MS } from "../../core/durations.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { type Home, resolvePath } from "../../core/home.ts";
import { listed } from "../../core/text.ts";
import { postNotice, wasToldLately } from "../../notices/notices.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import { batchesIn, type HomeFiles, verifyBackup } from "../../store/backup-file.ts";
import { removeDeadDrafts } from "../../store/drafts.ts";
import { isEmpty, load, type Query } from "../../store/dump.ts";
import { MIGRATIONS } from "../../store/migrations/index.ts";
import { readSetting, saveSetting } from "../../store/settings.ts";
import { fillAnew, type Place, readAsItIs, type Store, type Tx } from "../../store/store.ts";
import { ownFilesOf, putBack } from "./home-files.ts";

const DAILY = /^daily-.*\.gz$/;
const SETTINGS =
  /^(config\.yaml|config\.schema\.json|secrets\.env|mcp\.json|token|key|lock|backups|admission\.md|roles|prompts|policies|skills)$/;
/** What a restore that was killed may have left. */
const LEFTOVERS = /^database\.restoring|^(config\.yaml|admission\.md)\.(from-backup|new|from-backup\.new)$/;
const HOLDS_DATA = new Refusal(
  "conflict",
  "The database in DROVER_DATABASE_URL already holds a Drover's data. Restore into an empty one.",
);

export interface Restored {
  at: string;
  rows: number;
  /** What is missing from the backup's config.yaml. */
  withheld: string[];
  /** The backup's versions of files that the home had already. */
  setAside: string[];
}

function folderOf(home: Home, { folder }: Partial<Config["backups"]>): string {
  return folder ? resolvePath(folder, home.root) : home.backups;
}

export function backupFileIn(home: Home, config: Partial<Config["backups"]>, kind: string): string {
  const place = folderOf(home, config);
  mkdirSync(place, { recursive: true, mode: 0o700 });
  return join(place, `${kind}-${new Date().toISOString().replace(/[:.]/g, "-")}.gz`);
}

export function backupBeforeUpgrade(home: Home, config: Config["backups"]): { file: string; own: HomeFiles } {
  return { file: backupFileIn(home, config, "before-upgrade"), own: ownFilesOf(home) };
}

/** The first is due a day after the first start. */
export async function backUpIfDue(store: Store, home: Home, config: Config["backups"]): Promise<void> {
  for (const folder of new Set([home.backups, folderOf(home, config)])) await removeDeadDrafts(folder);
  const last = await store.transact("work", (tx) => readSetting(tx, "backed up"));
  if (config.keep < 1 || (last && Date.now() - Number(last) < DAY_MS)) return;
  if (last) {
    const file = backupFileIn(home, config, "daily");
    const problem = await store.backUp(file, ownFilesOf(home)).then(() => undefined, messageOf);
    if (problem) return store.transact("work", (tx) => tellOwner(tx, problem));
    const newestFirst = readdirSync(dirname(file))
      .filter((name) => DAILY.test(name))
      .sort()
      .reverse();
    for (const name of newestFirst.slice(config.keep)) await rm(join(dirname(file), name));
  }
  await store.transact("work", (tx) => saveSetting(tx, "backed up", String(Date.now())));
}

async function tellOwner(tx: Tx, problem: string): Promise<void> {
  const lead = "The daily backup failed, and is tried again each hour.";
  if (!(await wasToldLately(tx, "backup", 7 * DAY_MS)))
    await postNotice(tx, {
      kind: "blocked",
      to: await findPerson(tx, OWNER),
      topic: "backup",
      lead: `${lead} ${problem}`,
    });
}

export async function restore(
  file: string,
  home: Home,
  place: Place,
  onProgress: (rows: number) => void,
): Promise<Restored> {
  const inTheWay = readdirSync(home.root).filter(
    (name) => !SETTINGS.test(name) && !LEFTOVERS.test(name) && join(home.root, name) !== file,
  );
  if (inTheWay.length > 0)
    throw new Refusal(
      "conflict",
      `${home.root} is not empty: it holds ${listed(inTheWay.slice(0, 5))}. Set DROVER_HOME to a new folder.`,
    );
  const head = await verifyBackup(file);
  if (!Object.hasOwn(MIGRATIONS, head.migration))
    throw new Refusal("conflict", `${file} was made by a newer Drover. Upgrade this one first.`);
  // One that is in use is refused before anything takes a lock on it.
  if ((await readAsItIs(place, isEmpty)) === false) throw HOLDS_DATA;

  // The last step makes it count: a server's commit, or the embedded database's taking its name.
  const draft = `${home.database}.restoring`;
  const dropDraft = (): Promise<void> => rm(draft, { recursive: true, force: true });
  const fill = async (tx: Pick<Tx, "db" | "signal">): Promise<Restored> => {
    const query: Query = async (text, values) =>
      (await tx.db.executeQuery<Record<string, string>>(CompiledQuery.raw(text, values))).rows;
    if (!(await isEmpty(query))) throw HOLDS_DATA;
    const rows = await load(query, head, batchesIn(file), onProgress);
    await saveSetting(tx, "restored", head.at);
    return { at: head.at, rows, withheld: head.withheld, setAside: putBack(home, head.files) };
  };
  try {
    await dropDraft();
    const restored = await fillAnew("url" in place ? place : { folder: draft }, head.migration, fill);
    if ("folder" in place) await rename(draft, place.folder);
    return restored;
  } finally {
    await dropDraft();
  }
}
