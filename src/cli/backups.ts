import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { Readable } from "node:stream";
import { restore } from "../cluster/backups/backups.ts";
import { ownFilesOf } from "../cluster/backups/home-files.ts";
import { Refusal } from "../core/errors.ts";
import { type Home, homeOf } from "../core/home.ts";
import { lockHome } from "../core/lock.ts";
import { count, forTerminal, lines, listed } from "../core/text.ts";
import { verifyBackup, writeWhole } from "../store/backup-file.ts";
import { dump } from "../store/dump.ts";
import { placeOf, readAsItIs } from "../store/store.ts";
import type { Client } from "./common/client.ts";
import { showProgress } from "./common/progress.ts";
import { minuteOf, type Report } from "./common/report.ts";

export async function backUp(client: Client, typed: string): Promise<Report> {
  const [file, home] = [resolve(typed), homeOf(process.env)];
  if (existsSync(file) && !(await verifyBackup(file).catch(() => false)))
    throw new Refusal("conflict", `${file} exists, and is no backup. Give the name of a new file.`);
  showProgress("Reading the database…");
  if (await client.isRunning()) {
    const { body } = await client.api("GET /backup");
    await writeWhole(file, Readable.fromWeb(body as never));
  } else await backUpWhileStopped(home, file);
  showProgress("Checking the file…");
  const { at } = await verifyBackup(file);
  showProgress("");
  const bytes = statSync(file).size;
  return {
    data: { file, at, bytes },
    text: `Saved ${file} (${Math.max(bytes / 1e6, 0.1).toFixed(1)} MB). It holds everybody's private conversations, so keep it safe.`,
  };
}

async function backUpWhileStopped(home: Home, file: string): Promise<void> {
  const unlock = lockHome(home);
  const isSaved = await readAsItIs(placeOf(process.env, home), (query) =>
    dump(query, file, ownFilesOf(home)).then(() => true),
  ).finally(unlock);
  if (!isSaved)
    throw new Refusal("not_found", `Drover has no data in ${home.root}. Set DROVER_HOME or DROVER_DATABASE_URL.`);
}

export async function restoreFrom(typed: string): Promise<Report> {
  const home = homeOf(process.env);
  const unlock = lockHome(home);
  showProgress("Checking the file…");
  const onProgress = (rows: number): void => showProgress(`Restored ${count(rows, "row")}…`);
  const data = await restore(resolve(typed), home, placeOf(process.env, home), onProgress).finally(unlock);
  showProgress("");
  return {
    data,
    text: lines(
      `Restored ${count(data.rows, "row")}, as of ${minuteOf(data.at)}, into ${home.root}.`,
      data.setAside.length > 0 &&
        forTerminal(`Files that the home already had stay as they were. Compare them with ${listed(data.setAside)}.`),
      data.withheld.length > 0 &&
        forTerminal(`What may be secret was left out of the backup. Write in again: ${listed(data.withheld)}.`),
      "Keys and sign-ins are in no backup: give them again, such as with `drover init`. Stop the old Drover before you start this one.",
    ),
  };
}
