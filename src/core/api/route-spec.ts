// What a route declares, and the pieces that many share.

import { z } from "zod";

export interface RouteSpec {
  summary: string;
  query?: z.ZodObject;
  /** `"bytes"` is a file's content, as it is. */
  body?: z.ZodType | "bytes";
  maxBytes?: number;
  answer: z.ZodType | "bytes" | "events";
  status?: 201 | 202;
  /** It changes who may do what, or erases something, and so stands in the audit log. */
  isAudited?: true;
  /** It is refused while the disk is full. Stopping and answering are not. */
  needsRoom?: true;
  /** A feature handles it, and without that feature there is no such route. */
  isOfFeature?: true;
  /** Who may call it, if not everybody who is signed in. */
  access?:
    | "owner"
    /** The owner's, and not their browser: it would let them speak as a member, or read a member's private words. */
    | "token"
    | "anyone";
}

export const words = (limit: number, remedy = "") =>
  z
    .string("must be text")
    .max(limit, `is over ${limit.toLocaleString("en")} characters${remedy}`)
    .regex(/\S/, "is empty");
export const text = words(100_000, ". Send long matter as an attachment");
export const whole = (least: number, most: number) => {
  const problem = `must be a whole number from ${least} to ${most}`;
  return z.coerce.number<number>(problem).int(problem).min(least, problem).max(most, problem);
};
export const limit = whole(1, 1000).default(100);
export const position = whole(0, 2 ** 31 - 1).optional();
export const listOf = <Item extends z.ZodType>(item: Item) => z.object({ items: z.array(item) });
