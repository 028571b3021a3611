// A repository's files and folders in a few lines. Pure.

const CHARACTERS = 1800;
/** What is in these says little about the project. */
const UNOPENED = /^(\..*|node_modules|vendor|third_party|fixtures|testdata|dist)$/;

interface Folder {
  path: string;
  /** The paths of all files below it, from the folder on. */
  files: string[];
}

/** Opens folders from the top down while there is room. Those that stay closed have their count of files. */
export function describeLayout(files: string[]): string {
  const rows: [path: string, row: string][] = [];
  const waiting: Folder[] = [{ path: "", files }];
  let room = CHARACTERS;
  for (const folder of waiting) {
    const { own, inner } = contentsOf(folder);
    const names = inner.map(({ path, files }) => `${path.slice(folder.path.length)} (${files.length})`);
    const whole = [...names, ...own].join(" ");
    const brief = [...names, `and ${own.length} files`].join(" ");
    const row = [whole, ...(inner.length > 0 ? [brief] : [])].find(({ length }) => length <= room / 2);
    if (row === undefined && folder.path) continue;
    const line = `${folder.path || "./"}: ${row ?? `${whole.slice(0, room / 2)}…`}`;
    rows.push([folder.path, line]);
    room -= line.length;
    waiting.push(...inner.filter(({ path }) => !UNOPENED.test(path.slice(folder.path.length, -1))));
  }
  return rows
    .sort(([one], [other]) => one.localeCompare(other, "en"))
    .map(([, line]) => line)
    .join("\n");
}

function contentsOf({ path, files }: Folder): { own: string[]; inner: Folder[] } {
  const groups = Map.groupBy(files, (file) => file.slice(0, file.indexOf("/") + 1));
  const inner = [...groups].flatMap(([name, below]) =>
    name ? { path: path + name, files: below.map((file) => file.slice(name.length)) } : [],
  );
  return { own: groups.get("") ?? [], inner };
}
