import {
  closeSync,
  existsSync,
  fdatasyncSync,
  fsyncSync,
  globSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { PGlite, types } from "@electric-sql/pglite";
import { PGliteDialect } from "kysely";
import { fromPglite } from "pg-boss";
import { Refusal } from "../core/errors.ts";
import { type Backend, type Presence, SESSION_SETTINGS } from "./backend.ts";
import type { Query } from "./dump.ts";
import { SpareRoom, watchForDeath } from "./embedded-faults.ts";
import { DROP_SLOTS, withLiveCopy } from "./live-copy.ts";
import { withPreparedStatements } from "./prepared-pglite.ts";

const POSTGRES_VERSION = "19";

const START_PARAMS = [
  // `-F` turns syncing off.
  ...PGlite.defaultStartParams.filter((param) => param !== "-F"),
  ...["wal_sync_method=fsync", "shared_buffers=16MB", "max_wal_size=128MB", "default_statistics_target=10"].flatMap(
    (setting) => ["-c", setting],
  ),
];

/** PGlite's own take seconds for a file of some megabytes. */
const BYTES = {
  serializers: { [types.BYTEA]: (bytes: Uint8Array) => `\\x${Buffer.from(bytes).toString("hex")}` },
  parsers: { [types.BYTEA]: (text: string) => Buffer.from(text.slice(2), "hex") },
};

interface EmscriptenFiles {
  realPath(node: unknown): string;
  stream_ops: { fsync?: (stream: { nfd?: number; node: unknown }) => number };
}

export async function openEmbedded(folder: string): Promise<Backend> {
  if (!existsSync(folder)) await initialise(folder);
  checkVersion(folder);
  for (const copy of globSync(`${basename(folder)}.{copy-*,restoring*}`, { cwd: dirname(folder) }))
    rmSync(join(dirname(folder), copy), { recursive: true });
  const spare = new SpareRoom(folder);
  spare.releaseIfShort();
  const pglite = await PGlite.create(folder, { startParams: START_PARAMS, ...BYTES });
  const died = watchForDeath(pglite, folder);
  enableSync(pglite);
  spare.serve(pglite);
  await pglite.exec(`create schema if not exists drover; ${SESSION_SETTINGS}; ${DROP_SLOTS}`);
  return {
    dialect: new PGliteDialect({ pglite: withPreparedStatements(pglite) }),
    bossOptions: { db: fromPglite(pglite), backend: "pglite" },
    isShared: false,
    snapshot: (use) => use(queryOn(pglite)),
    // Its one connection cannot be spared for a whole backup, so its files are copied, and the copy is read at leisure.
    share: (use, inTurn) => withLiveCopy(folder, queryOn(pglite), inTurn, (copy) => use({ folder: copy })),
    announce: () => {},
    async attend(node, { onFatal }) {
      // Whether its last commit took effect is unknown, which a start sorts out as it does after any crash.
      void died.then(onFatal);
      return alone(node, spare.keepFilled());
    },
  };
}

function queryOn(pglite: PGlite): Query {
  return async (text, values) => (await pglite.query<Record<string, string>>(text, values)).rows;
}

/** The lock on the home makes this node the only one. */
function alone(node: string, onClose: () => void): Presence {
  return {
    tenure: Symbol(),
    isLeader: true,
    absentAmong: async (_, nodes) => nodes.filter((name) => name !== node),
    resign: () => {},
    close: async () => onClose(),
  };
}

/** Builds it elsewhere first, so that a first start that is killed leaves no half-made database. */
async function initialise(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  await (await PGlite.create(draft)).close();
  for (const file of readdirSync(draft, { recursive: true, encoding: "utf8" })) syncPath(join(draft, file));
  renameSync(draft, folder);
  syncPath(dirname(folder));
}

function checkVersion(folder: string): void {
  const file = join(folder, "PG_VERSION");
  const version = existsSync(file) ? readFileSync(file, "utf8").trim() : "unknown";
  if (version === POSTGRES_VERSION) return;
  throw new Refusal(
    "conflict",
    `${folder} holds a database of PostgreSQL version ${version}, and this Drover opens version ${POSTGRES_VERSION}. ` +
      "Run the Drover that wrote it, or move the folder away to start afresh.",
  );
}

/** PGlite's file system has no `fsync`, so PostgreSQL's calls to it would do nothing. */
function enableSync(pglite: PGlite): void {
  const files = (pglite.Module as unknown as { NODEFS: EmscriptenFiles }).NODEFS;
  files.stream_ops.fsync = ({ nfd, node }) => {
    if (nfd === undefined) syncPath(files.realPath(node));
    // As PostgreSQL does on Linux. To store the time of each write too would take a second write.
    else fdatasyncSync(nfd);
    return 0;
  };
}

function syncPath(path: string): void {
  const descriptor = openSync(path, "r");
  fsyncSync(descriptor);
  closeSync(descriptor);
}
