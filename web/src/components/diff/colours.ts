// Syntax colours and changed words, for one block of lines at a time.

import { type ChangeData, type HunkData, type HunkTokens, markEdits, tokenize } from "react-diff-view";
import bash from "refractor/bash";
import c from "refractor/c";
import { refractor } from "refractor/core";
import cpp from "refractor/cpp";
import csharp from "refractor/csharp";
import css from "refractor/css";
import go from "refractor/go";
import ini from "refractor/ini";
import java from "refractor/java";
import json from "refractor/json";
import jsx from "refractor/jsx";
import kotlin from "refractor/kotlin";
import markdown from "refractor/markdown";
import markup from "refractor/markup";
import php from "refractor/php";
import python from "refractor/python";
import ruby from "refractor/ruby";
import rust from "refractor/rust";
import sql from "refractor/sql";
import swift from "refractor/swift";
import toml from "refractor/toml";
import tsx from "refractor/tsx";
import typescript from "refractor/typescript";
import yaml from "refractor/yaml";

/** More would freeze the page, as one minified line can. */
const MOST_CHARACTERS = { colours: 12_000, words: 6000 };

/** Extensions that are no name of their grammar. */
const LANGUAGES = new Map(
  Object.entries({
    js: "jsx",
    mjs: "jsx",
    cjs: "jsx",
    mts: "ts",
    rs: "rust",
    h: "c",
    cc: "cpp",
    hpp: "cpp",
    vue: "markup",
  }),
);

for (const grammar of [
  bash,
  c,
  cpp,
  csharp,
  css,
  go,
  ini,
  java,
  json,
  jsx,
  kotlin,
  markdown,
  markup,
  php,
  python,
  ruby,
  rust,
  sql,
  swift,
  toml,
  tsx,
  typescript,
  yaml,
])
  refractor.register(grammar);

// The diff library expects the nodes, as an older refractor gave them.
const highlighter = { highlight: (text: string, language: string) => refractor.highlight(text, language).children };

export function asHunk(changes: ChangeData[]): HunkData {
  return { content: "", oldStart: 1, oldLines: 0, newStart: 1, newLines: 0, changes };
}

export function tokensOf(changes: ChangeData[], path: string): HunkTokens | undefined {
  const characters = changes.reduce((sum, { content }) => sum + content.length, 0);
  if (characters > MOST_CHARACTERS.colours) return undefined;
  // The library works through a file from its first line, so the block is numbered as if it stood there.
  const firstOn = (side: "old" | "new"): number => {
    const first = changes.find(({ type }) => type !== (side === "old" ? "insert" : "delete"));
    return !first ? 0 : (first.type === "normal" ? first[`${side}LineNumber`] : first.lineNumber) - 1;
  };
  const [old, now] = [firstOn("old"), firstOn("new")];
  const renumbered = changes.map((change) =>
    change.type === "normal"
      ? { ...change, oldLineNumber: change.oldLineNumber - old, newLineNumber: change.newLineNumber - now }
      : { ...change, lineNumber: change.lineNumber - (change.type === "delete" ? old : now) },
  );
  const hunks = [asHunk(renumbered)];
  const extension = path.slice(path.lastIndexOf(".") + 1).toLowerCase();
  const language = LANGUAGES.get(extension) ?? extension;
  const enhancers = characters > MOST_CHARACTERS.words ? [] : [markEdits(hunks)];
  const colours = { highlight: true as const, refractor: highlighter as never, language };
  const tokens = tokenize(hunks, refractor.registered(language) ? { enhancers, ...colours } : { enhancers });
  return { old: Array(old).concat(tokens.old), new: Array(now).concat(tokens.new) };
}
