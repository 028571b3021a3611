import type { Audience, Origin, Reader } from "../../core/authority.ts";
import type { Id } from "../../core/ids.ts";
import { slot } from "../../core/slots.ts";
import type { Tx } from "../../store/store.ts";

type Link = string | null | undefined;

/** How much of an object is wanted. Only a thread and a transcript heed it, since they have no bound. */
export interface View {
  reader: Reader;
  /** How many of the newest lines to pass over. */
  offset: number;
  characters: number;
  /** Objects that the reader has before it already. */
  held: ReadonlySet<string>;
}

export interface Described {
  kind: string;
  /** What it is, in a few words of Drover's own: never an outsider's. */
  title: string;
  text: string;
  at: Date;
  /** The nearest first. */
  links(): Promise<Link[]>;
  audience: Audience;
  /** Who said or ordered it, and where. */
  from?: Pick<Origin, "person" | "address">;
  tainted: boolean;
  /** Of a thread or a transcript, whose text is its newest lines: the offset of the older ones, or null. */
  olderFrom?: number | null;
  fields?: Record<string, unknown>;
}

/** A feature's kind of object, which recall and the API then find by its id. */
export interface ObjectKind<Prefix extends string = string> {
  prefix: Prefix;
  describe(tx: Tx, id: Id<Prefix>, view: View): Promise<Described | undefined>;
}

export const objectKinds = slot<ObjectKind>();

export function idsOf(...lists: { id: string }[][]): string[] {
  return lists.flat().map(({ id }) => id);
}

/** Of lines that come newest first, those that fit, oldest first. There is always one. */
export function newestThatFit(all: string[], characters: number): string[] {
  let used = 0;
  return all
    .filter((line, index) => {
      used += line.length + 1;
      return index === 0 || used <= characters;
    })
    .reverse();
}
