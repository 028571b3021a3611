// Each server asks npm and pip for their registries, which takes as long as its whole start. These wrappers ask the
// real programs once for each home and set of variables, and repeat the answer. A sandbox does not see their folder.
import { join } from "node:path";
import { findProgram } from "../../src/hosts/sandbox/view.ts";
import { writeFiles } from "./repo.ts";

const QUESTIONS = { npm: "config list", python3: "-I -c" };

/** Returns `folder`, which goes first on PATH. */
export function rememberRegistries(folder) {
  for (const [name, question] of Object.entries(QUESTIONS)) {
    const real = findProgram(name);
    if (!real) continue;
    const script = `#!/bin/sh
[ "$1 $2" = "${question}" ] || exec "${real}" "$@"
answer="${join(folder, name)}-$({ echo "$*"; env | grep -iE '^(HOME=|npm_config_|PIP_|XDG_)'; } | cksum)"
[ -e "$answer" ] || { "${real}" "$@" >"$answer.$$" && mv "$answer.$$" "$answer"; } || exit
exec cat "$answer"
`;
    writeFiles(folder, { [name]: script });
  }
  return folder;
}
