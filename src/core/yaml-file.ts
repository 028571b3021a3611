// A file of settings as people save it, with errors that name the line.

import { existsSync, readFileSync } from "node:fs";
import { type Document, isMap, isNode, isPair, isScalar, LineCounter, parseDocument, type Tags, visit } from "yaml";
import type { z } from "zod";
import { messageOf, Refusal } from "./errors.ts";
import { decodeText } from "./text.ts";

const MAX_BYTES = 1_000_000;

/** For `parseDocument`. YAML would make 3.1 of `3.10` and 7 of `007`, so only a schema says what is a number. */
export const AS_TYPED = {
  customTags: (tags: Tags) => tags.filter((tag) => typeof tag === "string" || !/:(int|float|bool)$/.test(tag.tag)),
};

const NEEDS_QUOTES = 'In YAML a name that starts with #, @, * or ! needs quotes, as in "#bugs".';

/** After a name in one of these, `#support` is as likely to be a second name as a comment. */
const LISTS_OF_ROOMS = ["watch", "shadow", "team", "block", "sources"];

export interface YamlFile<Values> {
  values: Values;
  /** An error about one key, for faults that only show once its value is used. */
  faultAt(path: PropertyKey[], problem: string): Refusal;
}

/** A missing file is an empty one. */
export function readYamlFile<Values>(file: string, schema: z.ZodType<Values>): YamlFile<Values> {
  return readYaml(sourceOf(file), file, schema);
}

export function sourceOf(file: string): string {
  const saved = existsSync(file) ? decodeText(readFileSync(file)) : "";
  // Text copied from a web page has no-break spaces, which neither YAML nor a shell takes for spaces.
  const source = saved.replaceAll("\u00A0", " ").replace(/\r\n?/g, "\n");
  if (source.length > MAX_BYTES) throw new Refusal("too_large", `${file} is over 1 MB. Is it the right file?`);
  if (/[\0\uFFFD]/.test(source)) throw new Refusal("invalid", `${file} is not UTF-8 text. Save it as UTF-8.`);
  return source;
}

export function readYaml<Values>(source: string, file: string, schema: z.ZodType<Values>): YamlFile<Values> {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { ...AS_TYPED, lineCounter, prettyErrors: false, merge: true });
  const faultAtOffset = (offset: number, problem: string): Refusal =>
    new Refusal("invalid", `${file}, line ${lineCounter.linePos(offset).line}: ${problem}`);
  const faultAt = (path: PropertyKey[], problem: string): Refusal =>
    faultAtOffset(offsetOf(document, path), `${path.join(".") || "the file"} ${problem}`);

  const fence = source.search(/^```/m);
  if (fence !== -1) throw faultAtOffset(fence, "``` is Markdown, not YAML. Remove those lines.");
  const [syntaxError] = document.errors;
  const faultyLine = syntaxError && source.split("\n")[lineCounter.linePos(syntaxError.pos[0]).line - 1];
  if (syntaxError && /[[,] *[#@*]|[:-] +[@*]/.test(faultyLine ?? ""))
    throw faultAtOffset(syntaxError.pos[0], NEEDS_QUOTES);
  if (syntaxError) throw faultAtOffset(syntaxError.pos[0], `${syntaxError.message}. Fix the YAML there.`);
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document))
        throw faultAtOffset(alias.range?.[0] ?? 0, `${NEEDS_QUOTES} No anchor has this name.`);
    },
    Scalar(_, { source: typed = "", tag, range }, parents) {
      const end = range?.[1] ?? 0;
      if (tag?.startsWith("!")) throw faultAtOffset(end, NEEDS_QUOTES);
      const last = source.charAt(end - 1);
      const mayGoOn = typed === "" || LISTS_OF_ROOMS.includes(String(parents.findLast(isPair)?.key));
      if ((last === "," || (mayGoOn && !/["']/.test(last))) && /^[ \t]*#[^\s#]/.test(source.slice(end)))
        throw faultAtOffset(end, `${NEEDS_QUOTES} If it is a comment, put a space after the #.`);
    },
  });

  const parsed = schema.safeParse(valuesOf(document, file));
  if (parsed.success) return { values: parsed.data, faultAt };
  const [issue] = parsed.error.issues as [z.core.$ZodIssue];
  const unknownKey = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  throw faultAt([...issue.path, ...unknownKey], `${issue.message}.`);
}

function valuesOf(document: Document, file: string): unknown {
  // A key with nothing after it is a section whose lines are commented out.
  visit(document, { Pair: (_, { value }) => (isScalar(value) && value.value === null ? visit.REMOVE : undefined) });
  try {
    return document.toJS() ?? {};
  } catch (error) {
    throw new Refusal("invalid", `${file}: ${messageOf(error)}. Fix or remove its anchors.`);
  }
}

/** Where the key is written, or else its nearest parent. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parentPath = path.slice(0, -1);
  const parent = parentPath.length > 0 ? document.getIn(parentPath, true) : document.contents;
  const key = isMap(parent) && parent.items.find((pair) => String(pair.key) === path.at(-1))?.key;
  return isNode(key) && key.range ? key.range[0] : offsetOf(document, parentPath);
}
