// A board is state that code reads from the tables. A window gets all of it once, and from then on what has changed,
// so that no earlier text has to change. All pure.

import { hash } from "node:crypto";
import { type Entry, isBoard, type Passage } from "../core/agents.ts";
import { lines } from "../core/text.ts";
import { defuse } from "./window/inline.ts";

export interface BoardRow {
  /** Names the row to the model once it has gone. */
  key: string;
  section?: string;
  text: string;
}

export interface Board {
  title: string;
  time: string;
  /** What was shown for one scope must not stay in the window of another. */
  scope?: string;
  rows: BoardRow[];
  /** Is shown when it is first needed, and once in a window. */
  advice?: string;
  /** Holds for the next answer only. */
  reminder?: string;
}

export function hasOtherScope(window: Entry[], { scope }: Board): boolean {
  return window.some((entry) => isBoard(entry) && entry.board.scope !== scope);
}

/** What the window lacks of the board. Nothing if the request is only being tried again, and no row has changed. */
export function boardUpdate(
  window: Entry[],
  { title, time, scope, rows, advice, reminder }: Board,
): Passage | undefined {
  const earlier = window.flatMap((entry) => (isBoard(entry) ? entry.board : []));
  const shown = new Map(earlier.flatMap(({ digests }) => Object.entries(digests)));
  const changed = rows.filter((row) => shown.get(row.key) !== digestOf(row));
  const keys = new Set(rows.map(({ key }) => key));
  const gone = [...shown].flatMap(([key, digest]) => (digest === null || keys.has(key) ? [] : key));
  const isUnchanged = changed.length + gone.length === 0;
  const last = window.at(-1);
  if (isUnchanged && last && isBoard(last)) return undefined;

  const isWhole = earlier.length === 0;
  const hasAdvice = advice !== undefined && !earlier.some((each) => each.hasAdvice);
  const sections = Map.groupBy(changed, ({ section }) => section);
  const text = lines(
    `## ${title}${isWhole ? "" : isUnchanged ? " unchanged" : " changes"} (${time})`,
    ...[...sections].flatMap(([section, members]) => [section, ...members.map((row) => row.text)]),
    gone.length > 0 && `No longer listed: ${gone.join(", ")}`,
    hasAdvice && `\n${advice}`,
    reminder,
  );
  const digests = Object.fromEntries([
    ...changed.map((row) => [row.key, digestOf(row)]),
    ...gone.map((key) => [key, null]),
  ]);
  return { kind: "mail", mail: "board", text: defuse(text), board: { isWhole, scope, digests, hasAdvice } };
}

function digestOf({ section = "", text }: BoardRow): string {
  return hash("sha1", `${section}\n${text}`, "base64url").slice(0, 8);
}
