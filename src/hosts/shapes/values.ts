// A device trusts nothing that it is told, so whatever could become a path or an argument has a strict shape.

import { z } from "zod";
import type { Id } from "../../core/ids.ts";

export const text = z.string();
export const id = <Prefix extends string>(prefix: Prefix) =>
  z.string().regex(new RegExp(`^${prefix}_[a-z0-9]{1,20}$`)) as unknown as z.ZodType<Id<Prefix>, string>;
export const commit = z.string().regex(/^[0-9a-f]{40,64}$/);
export const texts = z.array(z.string());
export const bytes = z.codec(
  z.base64(),
  z.custom<Uint8Array>((value) => value instanceof Uint8Array),
  {
    decode: (text) => Buffer.from(text, "base64"),
    encode: (content) => Buffer.from(content).toString("base64"),
  },
);

export const commands = z.object({
  setup: z.string().optional(),
  check: z.string().optional(),
  otherChecks: texts.optional(),
});
/** `commit` is the base commit with the reproduction's `files` and nothing else, and `output` is how it failed there. */
export const reproduction = z.object({ command: z.string(), commit, files: texts, output: z.string() });

/** Git's hashes of files, by their paths. */
export const blobs = z.record(text, text);

const ready = z.string().optional();
export const needs = z.object({
  copy: texts,
  hosts: texts,
  ports: z.array(z.int()),
  services: z.record(
    z.string(),
    z.union([
      z.object({ run: z.string(), port: z.int().optional(), ready }),
      z.object({ postgres: texts, user: z.string(), port: z.int(), ready }),
    ]),
  ),
  env: z.record(z.string(), z.string()),
});

export type Reproduction = z.output<typeof reproduction>;

export const footing = z.object({
  commit,
  stack: z.object({ foundation: commit, under: z.record(id("wrk"), commit) }).optional(),
});

export const stacking = z.object({
  parts: z.array(z.object({ work: id("wrk"), commit, foundation: commit })),
  withTip: z.boolean(),
});

/** This one of the changes to stand on conflicts with those before it. */
export const clash = { work: id("wrk"), files: texts };

export const base = footing.extend({ description: text, branch: text.optional(), target: text.optional() });

/** Never an option, and never a pattern. */
export const branch = text.regex(/^[^-\s*?[~^:\\][^\s*?[~^:\\]*$/);

/** Its path becomes one in a folder of the person's. */
export const download = z.object({ path: text.refine(isPlainPath), content: bytes });

export function isPlainPath(path: string): boolean {
  return !/\p{Cc}|\\/u.test(path) && path.split("/").every((part) => !["", ".", ".."].includes(part));
}
