// What a change's diff shows, with nothing run.

import { posix } from "node:path";
import { type Finding, isOn } from "../../core/evidence.ts";
import { isProse, isTest } from "../../core/paths.ts";
import type { Repo } from "../../core/repos.ts";
import { asCode } from "../../core/text.ts";
import { git, SUBMODULE_MODE } from "../git/git.ts";
import { type RawChange, rawDiff } from "../git/raw-diff.ts";
import { attributeAt } from "../git/three-way.ts";
import { splitAtNul } from "../system/program.ts";
import { mayNameDependencies, newDependencies } from "./dependencies.ts";
import type { Edit } from "./edits.ts";
import { whyGenerated } from "./generated.ts";
import { alteredInterfaces, mayDeclare } from "./interfaces.ts";
import { filesWithChanged, readEdit, type Span } from "./span.ts";

/** Beside the manifests, which are all read. */
const MOST_READ = 200;
const MOST_OF_A_KIND = 200;
const LINK_MODE = "120000";

const MIGRATION =
  /(^|\/)(migrations?|migrate|evolutions|alembic\/versions|db\/changelog)\/|(^|\/)(V[\d._]+__[^/]*|[^/]*\.(up|down)|[^/]*migrat[^/]*)\.sql$|(^|\/)(schema\.(prisma|rb|sql)|structure\.sql)$/i;
const ALTERS_SCHEMA =
  "(create|alter|drop|truncate) +(unique +)?(table|index|schema) +[^ ]+ *(\\(|;|$|[\"'`]|(add|drop|alter|rename|on|not|exists|modify) )";

/** With `diff` off, it still finds what keeps a change from being routine. */
export async function inspectDiff(results: string, span: Span, repo: Pick<Repo, "evidence">): Promise<Finding[]> {
  if (span.files.length === 0) return [];
  const isWhole = isOn("diff", repo);
  const [changes, altersSchema, attributed] = await Promise.all([
    changesIn(results, span),
    filesWithChanged(results, span, ALTERS_SCHEMA),
    isWhole ? markedByAttributes(results, span) : ([] as string[]),
  ]);
  const others = isWhole ? changes.filter(({ path, status }) => status !== "A" && !mayNameDependencies(path)) : [];
  const edits: Edit[] = [];
  // A file may become a manifest by being renamed.
  for (const { path, from = "" } of changes.filter(({ path }) => mayNameDependencies(path)))
    edits.push(await readEdit(results, span, path, posix.basename(from) === posix.basename(path) ? from : path));
  for (const { path, from } of others.slice(0, MOST_READ)) edits.push(await readEdit(results, span, path, from));

  const each = (kind: Finding["kind"], textFor: (change: Change) => string | false | undefined): Finding[] =>
    changes.flatMap((change) => {
      const text = textFor(change);
      return text ? { kind, path: change.path, text } : [];
    });
  const weighty = [
    newDependencies(edits),
    each("dependency", ({ mode, status }) => mode === SUBMODULE_MODE && status !== "M" && "It is a new submodule."),
    each("migration", ({ path }) => {
      if (isProse(path) || /^(tests?|spec)\//.test(path)) return undefined;
      if (MIGRATION.test(path)) return "It is a migration, or a database's schema.";
      return altersSchema.includes(path) && !isTest(path) && "It has statements that change a database's schema.";
    }),
    each("permissions", describeMode),
  ];
  if (!isWhole) return capped(weighty);
  const generated = each("generated", ({ path }) => {
    const edit = edits.find((each) => each.path === path);
    return (edit && whyGenerated(edit)) || (attributed.includes(path) && "The base's attributes call it generated.");
  });
  const isByHand = (path: string): boolean => !generated.some((finding) => finding.path === path);
  // A declaration may have moved to a new file.
  for (const { path } of changes.filter(({ path, status }) => status === "A" && mayDeclare(path)))
    if (others.length > 0 && edits.length < MOST_READ) edits.push(await readEdit(results, span, path));
  return capped([
    ...weighty,
    each("deleted", ({ status }) => status === "D" && "It is deleted."),
    alteredInterfaces(edits.filter(({ path }) => !isTest(path) && isByHand(path))),
    generated,
  ]);
}

/** `from` is given for a file that was moved. */
type Change = RawChange & { from?: string };

async function changesIn(results: string, { base, commit }: Span): Promise<Change[]> {
  const all = await rawDiff(results, base, commit);
  if (!all.some(({ status }) => status === "D")) return all;
  const byPath = new Map<string, Change>(all.map((change) => [change.path, change]));
  const renames = ["--name-status", "--find-renames", "--diff-filter=R"];
  const moves = await git(results, ["diff", "-z", "--ignore-submodules=none", ...renames, base, commit]);
  for (const [, from = "", path = ""] of moves.matchAll(/R\d+\0([^\0]*)\0([^\0]*)\0/g)) {
    const { formerMode } = byPath.get(from) as Change;
    byPath.set(path, { ...(byPath.get(path) as Change), status: "R", formerMode, from });
    byPath.delete(from);
  }
  return [...byPath.values()];
}

function describeMode({ path, status, formerMode, mode }: Change): string | undefined {
  if (/(^|\/)CODEOWNERS$/.test(path)) return "It says who must approve changes.";
  if (status === "D") return undefined;
  if (mode === LINK_MODE) return formerMode === mode ? "The link leads elsewhere now." : "It is a new symbolic link.";
  if (status === "A" || mode === formerMode) return undefined;
  if (status === "T") return `Its mode goes from ${asCode(formerMode)} to ${asCode(mode)}.`;
  return mode.endsWith("755") ? "It is executable now." : "It is no longer executable.";
}

async function markedByAttributes(results: string, { base, files }: Span): Promise<string[]> {
  const search = ["grep", "-lz", "linguist-generated", base, "--", ":(glob)**/.gitattributes"];
  if (splitAtNul(await git(results, search, { alsoFine: [1] })).length === 0) return [];
  const values = await attributeAt(results, base, "linguist-generated", files);
  return files.filter((_, index) => values[index] === "set" || values[index] === "true");
}

function capped(kinds: Finding[][]): Finding[] {
  return kinds.flatMap((findings) => findings.slice(0, MOST_OF_A_KIND));
}
