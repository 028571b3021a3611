// The public declarations that a change removes or alters, as far as their lines show it. Pure.

import { nameSome } from "../../core/change-wording.ts";
import type { Finding } from "../../core/evidence.ts";
import { decode, type Edit, indentOf, isComment, pointAt, rowsOf, squeeze } from "./edits.ts";

interface Language {
  files: RegExp;
  /** Its first group that matches is the name. */
  declares: RegExp;
  /** For a declaration that matches the first, the rows directly under it that match the second are public too. */
  members?: [owner: RegExp, member: RegExp][];
}

interface Declaration {
  name: string;
  signature: string;
}

const MOST_ROWS = 50;
const LONGEST_ROW = 500;
const LONGEST_SHOWN = 120;
const PRIVATE_FILES = /(^|\/)(_[a-z]\w*\.py|internal\/.*\.go)$/;

const LANGUAGES: Language[] = [
  {
    files: /\.[cm]?[jt]sx?$/,
    declares:
      /^export (?:(?:default|declare|abstract|async|const(?= enum)) )*(?:function\*?|class|const|let|var|interface|type|enum) ?([\w$]+)|^export (default)\b|^export (\*.*)|^(?:module\.)?exports\.([\w$]+) *=/,
    members: [
      [/\b(interface|type|enum) .*[^(]$/, /^(?:readonly )?([\w$]+)/],
      [/\bclass /, /^(?:(?:public|static|async|get|set|override) )*([a-z$][\w$]*)[(<]/i],
    ],
  },
  {
    files: /\.pyi?$/,
    declares: /^(?:async def|def|class) +([a-z]\w*)/i,
    members: [[/^class /, /^(?:async )?def +([a-z]\w*|__init__)/i]],
  },
  {
    files: /\.go$/,
    declares: /^func (?:\([^)]*\b[A-Z]\w*(?:\[.*\])?\) )?([A-Z]\w*)|^(?:type|var|const) ([A-Z]\w*)/,
    members: [[/^type /, /^([A-Z]\w*)/]],
  },
  {
    files: /\.rs$/,
    declares: /^\s*pub (?:(?:async|unsafe|const|fn|struct|enum|trait|type|static|mod|use) )*([\w:]*\w)/,
    members: [[/\b(enum|trait) /, /^(?:(?:async |unsafe )*fn )?(\w+)/]],
  },
  {
    files: /\.(java|cs|php|swift)$/,
    declares:
      /^\s*(?:public|open) (?:[^=({]*?\b(?:class|interface|enum|record|struct) (\w+)|[^=({]*?(\w+) *(?:[=({;]|$))/,
    members: [[/\binterface /, /(\w+) *\(/]],
  },
  { files: /\.kt$/, declares: /^ {0,4}(?:(?!private|internal)[a-z]+ )*(?:fun|class|interface|object) ([\w.]+)/ },
  { files: /\.rb$/, declares: /^\s*(?:def|class|module) ([a-z][\w.:?!]*)/i },
  { files: /\.(h|hpp)$/, declares: /^(?!static)\w[\w\s:<>,*&]*?[ *&](\w+)\(/ },
  { files: /\.proto$/, declares: /^(?:message|service|enum) (\w+)/, members: [[/./, /^rpc (\w+)|(\w+) *=/]] },
];

/** JavaScript also exports by lists of names, and then the declarations of those names are public. */
const LISTS = /^(?:export (?:type )?|module\.exports *= *)\{([^}]*)\}/gm;
const LOCAL = /^(?=(?:async )?(?:function\*?|class|const|let) ([\w$]+))/;

export function mayDeclare(path: string): boolean {
  return LANGUAGES.some(({ files }) => files.test(path));
}

/** A declaration that has moved to another of these files is not counted. */
export function alteredInterfaces(edits: Edit[]): Finding[] {
  const keyOf = ({ name, signature }: Declaration): string => `${name} ${squeeze(signature)}`;
  const sides = edits.map(({ path, before, after }) => ({
    path,
    was: declarationsIn(path, before),
    is: declarationsIn(path, after),
  }));
  const kept = new Set(sides.flatMap(({ is }) => is.map(keyOf)));
  return sides.flatMap(({ path, was, is }): Finding[] => {
    const gone = was.filter((each) => !kept.has(keyOf(each)));
    if (gone.length === 0) return [];
    const names = new Set(gone.map(({ name }) => name));
    const successors = is.filter(({ name }) => names.has(name));
    const altered = new Set(successors.map(({ name }) => name));
    const removed = names.difference(altered);
    const text = [
      removed.size > 0 && `It removes ${nameSome([...removed].map(decode), 5)}.`,
      altered.size > 0 && `It alters the declaration of ${nameSome([...altered].map(decode), 5)}.`,
    ];
    const [before, after] = [gone, successors].map((all) => all.flatMap(linesOf).join("\n"));
    return [
      {
        kind: "interface",
        path,
        text: text.filter(Boolean).join(" "),
        excerpt: pointAt({ path, before, after }).excerpt,
      },
    ];
  });
}

/** A long one is shown by its parameters, so that the one that differs is seen. */
function linesOf({ signature }: Declaration): string[] {
  return signature.length > LONGEST_SHOWN ? signature.split(/(?<=[,(]) /) : [signature];
}

function declarationsIn(path: string, text: string | undefined): Declaration[] {
  const language = LANGUAGES.find(({ files }) => files.test(path));
  if (!language || PRIVATE_FILES.test(path)) return [];
  const code = rowsOf(text).flatMap((row) => (isComment(row.trim()) ? [] : row.slice(0, LONGEST_ROW)));
  const listed = new Set(
    [...code.join("\n").matchAll(LISTS)].flatMap(([, list = ""]) =>
      list.split(",").flatMap((item) => /^\s*(?:type |.* as )?([\w$]+)/.exec(item)?.[1] ?? []),
    ),
  );
  const rows = code.map((row) => (listed.has(LOCAL.exec(row)?.[1] ?? "") ? `export ${row}` : row));
  const nameIn = (row: string, pattern: RegExp): string | undefined => pattern.exec(row)?.slice(1).find(Boolean);
  const declared = rows.flatMap((row, index): Declaration[] => {
    const name = nameIn(row, language.declares);
    if (!name) return [];
    const pattern = language.members?.find(([owner]) => owner.test(row))?.[1];
    const members = (pattern ? rowsUnder(rows, index) : []).flatMap((at) => {
      const member = nameIn((rows[at] as string).trim(), pattern as RegExp);
      return member ? { name: `${name}.${member}`, signature: signatureAt(rows, at) } : [];
    });
    return [{ name, signature: signatureAt(rows, index) }, ...members];
  });
  const undeclared = listed.difference(new Set(declared.map(({ name }) => name)));
  return [...declared, ...[...undeclared].map((name) => ({ name, signature: name }))];
}

/** The indices of those that are indented by one step more. */
function rowsUnder(rows: string[], index: number): number[] {
  const indentAt = (at: number): number => indentOf(rows[at] ?? "");
  const under: number[] = [];
  for (let at = index + 1; indentAt(at) > indentAt(index) || rows[at]?.trim() === "{"; at++)
    if (indentAt(at) > indentAt(index) && indentAt(at) <= indentAt(under[0] ?? at)) under.push(at);
  return under;
}

/** Up to its body or its value, over as many rows as its parameters take. */
function signatureAt(rows: string[], index: number): string {
  const text = rows.slice(index, index + MOST_ROWS).join("\n");
  const isType = /^\s*(export |pub )?type /.test(text);
  let depth = 0;
  for (const { 0: mark, index: at } of text.matchAll(/=>|\/\/|[()[\]{=\n#]|(?<=\)):/g)) {
    if ("([".includes(mark)) depth++;
    else if (")]".includes(mark)) depth--;
    else if (depth > 0 || (mark === ":" && !/^\s*(async )?def /.test(text))) continue;
    else if (mark !== "=" || !(isType || /^= *(async *)?(function\b|[(<]|\w+ *=>)/.test(text.slice(at, at + 50))))
      return text.slice(0, at).replace(/\s+/g, " ").trim();
  }
  return text.replace(/\s+/g, " ").trim();
}
