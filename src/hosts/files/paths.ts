// Paths as models write them. Pure.

import { posix } from "node:path";
import { Refusal } from "../../core/errors.ts";
import type { SitePaths } from "../sandbox/site.ts";

/** What a shell would expand at the start of a path. A file such as `$id.tsx` is none. */
const EXPANDED = /^(~[\w.-]*|\$[A-Z_][A-Z\d_]*|\$\{\w+\})(?=\/|$)/;

/** Absolute, as the sandbox sees it. */
export function expand(typed: string, { files, home, temporary }: SitePaths): string {
  const [start] = EXPANDED.exec(typed) ?? [];
  if (start === undefined) return posix.resolve(files, typed);
  const folder = { "~": home, $HOME: home, $TMPDIR: temporary, $PWD: files }[start.replace(/[{}]/g, "")];
  if (folder) return posix.join(folder, typed.slice(start.length));
  throw new Refusal(
    "invalid",
    `Only ~, $HOME, $TMPDIR and $PWD are expanded. Write the path out, or start it with ./ if ${start} is its real name.`,
  );
}
