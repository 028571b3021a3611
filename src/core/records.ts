// A repository's architecture decision records, and its outline.

import { keywordsOf } from "./keywords.ts";

export interface DecisionRecord {
  path: string;
  title: string;
  /** In lower case. Null where it states none. */
  status: string | null;
  /** The start of what it decides. */
  gist: string;
}

export type RecordRef = Pick<DecisionRecord, "path" | "title">;

/** A repository at one commit. */
export interface Outline {
  folders: { name: string; files: number }[];
  records: (DecisionRecord & { blob: string })[];
  /** Git's ids for the contents of the paths that were asked about. One that is missing is left out. */
  blobs: Record<string, string>;
}

const IN_ANY_TITLE = new Set(
  "use using add support remove record records decision decisions architecture architectural instead".split(" "),
);

/** Many teams write a status only where it is not "accepted". */
export function isInForce({ status }: Pick<DecisionRecord, "status">): boolean {
  return (
    status === null || /^(accepted|approved|adopted|decided|active|amended|partly|partially|已接受|已采纳)/.test(status)
  );
}

export function citeRecord({ title, path }: RecordRef): string {
  return `"${title}" (${path})`;
}

/** The records that an order names, by file or number, or whose title it mostly repeats. */
export function recordsTouchedBy<Item extends RecordRef>(order: string, records: Item[]): Item[] {
  const words = new Set(
    order
      .match(/[\s\S]{1,500}(?=\s|$)|[\s\S]{1,500}/g)
      ?.slice(0, 20)
      .flatMap((part) => [...keywordsOf(part)]),
  );
  const numbers = [...order.matchAll(/\bADR[ -]?#?(\d+)/gi)].map(([, number]) => Number(number));
  return records.filter(({ path, title }) => {
    const file = path.split("/").at(-1) ?? path;
    const telling = keywordsOf(title).difference(IN_ANY_TITLE);
    const shared = telling.intersection(words).size;
    return (
      order.includes(file) ||
      numbers.includes(Number(/\d+/.exec(file)?.[0])) ||
      (shared > 0 && shared * 2 >= telling.size)
    );
  });
}

/** One that is in force at a work item's base commit. `isTouched` says that the task seems to bear on it. */
export type RecordInForce = RecordRef & { isTouched: boolean };
