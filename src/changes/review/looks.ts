// How far each person has got with reading a change.

import { wordsIn } from "../../context/words.ts";
import type { Person } from "../../core/authority.ts";
import type { WorkId } from "../../core/ids.ts";
import type { Work } from "../../core/work.ts";
import type { Tx } from "../../store/store.ts";

const MOST_VIEWED = 2000;

interface Look {
  /** The commit that they last looked at, and the one before that. */
  commit: string | null;
  earlier: string | null;
  /** Digests of files' patches, so that a mark lapses when its file changes. */
  viewed: string[];
}

declare module "../../store/schema.ts" {
  interface Tables {
    looks: Look & { work: WorkId; person: string };
  }
}

export const LOOK_WORDS = wordsIn(
  "looks",
  { person: "none", commit: "none", earlier: "none", viewed: "none" },
  { goesWith: "person" },
);

export async function lookOf({ db }: Tx, work: Work, person: Person): Promise<Look> {
  const theirs = db.selectFrom("looks").where("work", "=", work.id).where("person", "=", person.id);
  const look = await theirs.select(["commit", "earlier", "viewed"]).executeTakeFirst();
  return look ?? { commit: null, earlier: null, viewed: [] };
}

/** Looking at a commit again, or reloading its page, does not make its news old. */
export function lookedAtBefore({ commit, earlier }: Look, shown: string): string | null {
  return commit === shown ? earlier : commit;
}

export async function noteLook(
  tx: Tx,
  work: Work,
  person: Person,
  commit: string,
  file?: { digest: string; isViewed: boolean },
): Promise<void> {
  const before = await lookOf(tx, work, person);
  const others = before.viewed.filter((digest) => digest !== file?.digest);
  const viewed = file?.isViewed ? [...others, file.digest].slice(-MOST_VIEWED) : others;
  const look = { commit, earlier: lookedAtBefore(before, commit), viewed };
  await tx.db
    .insertInto("looks")
    .values({ work: work.id, person: person.id, ...look })
    .onConflict((conflict) => conflict.columns(["work", "person"]).doUpdateSet(look))
    .execute();
}
