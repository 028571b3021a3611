// What there is to learn: Drover itself, each repository's architecture and records, and single proposals.

import { hash } from "node:crypto";
import type { Audience } from "../../core/authority.ts";
import { readableBy } from "../../core/authority.ts";
import type { Outline, RecordRef } from "../../core/records.ts";
import { citeRecord, isInForce } from "../../core/records.ts";
import type { RepoRef } from "../../core/repos.ts";
import type { Tx } from "../../store/store.ts";
import { DROVER_TOPICS } from "./drover-topics.ts";
import type { Topic } from "./tables.ts";

export type NewTopic = Omit<Topic, "course" | "blobs" | "writer">;

export async function listTopics({ db }: Tx, reader: Audience): Promise<Topic[]> {
  const stored = db.selectFrom("topics").selectAll().where("audience", "in", readableBy(reader));
  return [...DROVER_TOPICS, ...(await stored.orderBy("id").execute())];
}

export async function findTopic(tx: Tx, id: string, reader: Audience): Promise<Topic | undefined> {
  const stored = tx.db
    .selectFrom("topics")
    .selectAll()
    .where("id", "=", id)
    .where("audience", "in", readableBy(reader));
  return DROVER_TOPICS.find((topic) => topic.id === id) ?? stored.executeTakeFirst();
}

export function architectureTopic({ name }: RepoRef): string {
  return `${name.toLowerCase().replace(/\s+/g, "-")}/architecture`;
}

export function recordTopic(repo: RepoRef, { path }: RecordRef): string {
  const file = path.split("/").at(-1) ?? path;
  return architectureTopic(repo).replace(/architecture$/, () =>
    file
      .toLowerCase()
      .replace(/\.\w+$/, "")
      .replace(/\s+/g, "-"),
  );
}

/** A topic that is there already gets a new lesson. */
export async function saveTopic({ db }: Tx, topic: NewTopic): Promise<void> {
  const row = { ...topic, course: null, blobs: {} };
  await db
    .insertInto("topics")
    .values({ ...row, writer: null })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
    .execute();
}

export async function updateTopic({ db }: Tx, { id }: Pick<Topic, "id">, changes: Partial<Topic>): Promise<void> {
  await db.updateTable("topics").set(changes).where("id", "=", id).execute();
}

/** The files whose change would outdate a lesson. */
export async function citedIn({ db }: Tx, repo: string): Promise<string[]> {
  const topics = await db
    .selectFrom("topics")
    .select("blobs")
    .where("repo", "=", repo)
    .where("course", "is not", null)
    .execute();
  return [...new Set(topics.flatMap(({ blobs }) => Object.keys(blobs)))];
}

/** From the default branch, as it is now. */
export async function renewTopics(tx: Tx, repo: RepoRef, { folders, records, blobs }: Outline): Promise<void> {
  const ofRepo = { repo: repo.path, audience: "team" } as const;
  const wanted: NewTopic[] = [
    {
      ...ofRepo,
      id: architectureTopic(repo),
      title: `the architecture of ${repo.name}`,
      subject: "How this repository is built: its parts, how they depend on each other, and where a change belongs.",
      edition: hash("sha256", folders.map(({ name }) => name).join("/")),
    },
    ...records.filter(isInForce).map((record) => ({
      ...ofRepo,
      id: recordTopic(repo, record),
      title: `the decision "${record.title}"`,
      subject: `The decision record ${citeRecord(record)}: what it rules out, why, and where the code shows it.`,
      edition: record.blob,
    })),
  ];
  const stored = await tx.db
    .selectFrom("topics")
    .select(["id", "edition", "blobs"])
    .where("repo", "=", repo.path)
    .execute();
  for (const topic of wanted)
    if (!stored.some(({ id, edition }) => id === topic.id && edition === topic.edition)) await saveTopic(tx, topic);
  for (const topic of stored) {
    const isGone = topic.id.includes("/") && !wanted.some(({ id }) => id === topic.id);
    if (isGone) await tx.db.deleteFrom("topics").where("id", "=", topic.id).execute();
    else if (Object.entries(topic.blobs).some(([path, blob]) => blobs[path] !== blob))
      await updateTopic(tx, topic, { course: null, blobs: {} });
  }
}
