// What a Worker has made that no commit holds: ignored files, empty folders, and files inside submodules.

import type { Run } from "../sandbox/command.ts";
import { splitAtNul } from "../system/program.ts";
import { inClone, STARTED } from "./clone.ts";
import { INSTALLED } from "./litter.ts";

/** Any run of the tests makes these, and nobody misses them. */
const CACHE =
  /(^|\/)(__pycache__|\.DS_Store|\.(\w+_cache|cache|turbo|gradle|eslintcache)|[^/]+\.(pyc|tsbuildinfo))(\/|$)/;
/** A folder with more new files is named in their place. */
const MOST_OF_A_FOLDER = 5;

const IGNORED = "git ls-files -z --others --ignored --exclude-standard --directory";
const OTHERS = `git ls-files -z --others --exclude-standard --directory
[ -e .gitmodules ] || exit 0
git config -z --file .gitmodules --get-regexp '[.]path$' | while IFS= read -r -d '' entry; do
  path=\${entry#*$'\\n'}
  if [ -e "./$path/.git" ]; then added=$(git -C "./$path" ls-files --others --exclude-standard -x __pycache__)
  else added=$(ls -A "./$path" 2>/dev/null || true); fi
  [ -z "$added" ] || printf '%s/\\0' "$path"
done || true`;

/** Reads paths. Prints each after a slash, and then the first few files in it. With $1, only those newer than that. */
const FILES_IN = `while IFS= read -r -d '' path; do
  if [ -n "$1" ] && [ -f "./$path" ] && [ ! "./$path" -nt "$1" ]; then continue; fi
  printf '/%s\\0' "$path"; count=0
  case $path in */) ;; *) printf '%s\\0' "$path"; continue ;; esac
  while [ $((count += 1)) -le ${MOST_OF_A_FOLDER + 1} ] && IFS= read -r -d '' file; do printf '%s\\0' "\${file#./}"; done < <(
    find "./\${path%/}" -name __pycache__ -prune -o ! -type d \${1:+-cnewer "$1"} -print0 2>/dev/null)
done`;

/** For a clone that has just been committed. `given` are the ignored paths that it began with. Folders end in a slash. */
export async function findLeftOut(run: Run, given: string[]): Promise<string[]> {
  const listing = splitAtNul(await inClone(run, `${IGNORED}; printf '/\\0'; ${OTHERS}`));
  const end = listing.indexOf("/");
  const [ignored, others] = [listing.slice(0, end), listing.slice(end + 1)];
  // Git also lists a folder that holds only ignored files.
  const innermost = ignored.filter((path, index) => !path.endsWith("/") || !ignored[index + 1]?.startsWith(path));
  const known = new Set(given);
  const { old = [], fresh = [] } = Object.groupBy(
    innermost.filter((path) => !CACHE.test(path)),
    (path) => (known.has(path) || given.some((each) => path.endsWith("/") && each.startsWith(path)) ? "old" : "fresh"),
  );
  const isOwn = (path: string): boolean => !INSTALLED.test(path);
  return [
    ...(await filesIn(run, fresh.filter(isOwn), "")),
    ...(await filesIn(run, old.filter(isOwn), STARTED)),
    ...fresh.filter((path) => !isOwn(path)),
    ...others.filter((folder) => !ignored.some((path) => path.startsWith(folder))),
  ];
}

async function filesIn(run: Run, paths: string[], newerThan: string): Promise<string[]> {
  if (paths.length === 0) return [];
  const found = splitAtNul(await inClone(run, FILES_IN, [newerThan], paths.map((path) => `${path}\0`).join("")));
  let root = "";
  const byRoot = Map.groupBy(found, (entry) => {
    if (entry.startsWith("/")) root = entry.slice(1);
    return root;
  });
  const named = [...byRoot].flatMap(([folder, [, ...files]]) => (files.length > MOST_OF_A_FOLDER ? folder : files));
  return named.filter((path) => !CACHE.test(path));
}
