// What a change to a manifest or a lock file brings in that was not there. Pure.

import { parse as parseToml } from "smol-toml";
import { nameSome } from "../../core/change-wording.ts";
import type { Finding } from "../../core/evidence.ts";
import { isLockFile } from "../../core/paths.ts";
import { isReadable, parseManifest } from "../libraries/manifests.ts";
import { decode, type Edit, isComment } from "./edits.ts";

const MOST_NAMED = 10;
/** Patterns would take too long on a longer one. */
const LONGEST_LINE = 2000;

/** By a manifest's name, what `parseManifest` does not read of it. A dependency's name is in the groups that match. */
const NAMED: [file: RegExp, dependency: RegExp][] = [
  [/^(Gemfile|Podfile|gems\.rb|.*\.(gem|pod)spec)$/, /(?:\bgem|\bpod|dependency)[ (]+["']([^"']+)/g],
  [/^pom\.xml$/, /<(?:dependency|plugin|extension)>[\s\S]{0,500}?<artifactId>\s*([^<\s]+)/g],
  [
    /\.gradle(\.kts)?$|\.versions\.toml$/,
    /["']([\w.-]+:[\w.-]+)[:"']|\b(?:name|id)\s*[:=( ]\s*["']([\w.-]+)|\b(libs\.[\w.]+)/g,
  ],
  [/\.sbt$/, /"[\w.-]+"\s*%+\s*"([\w.-]+)"\s*%/g],
  [/\.(\w\wproj|props)$|^packages\.config$/, /<package\w*\s[^>]{0,200}?\b(?:include|id)="([^"]+)/gi],
  [/^composer\.json$/, /"([\w.-]+\/[\w.-]+)"\s*:/g],
  [/^(vcpkg|deno)\.jsonc?$/, /^\s*"([\w-]+)",?$|"name": *"([\w-]+)|"((?:npm|jsr):@?[^@"]+)/gm],
  [/^mix\.exs$/, /\{:(\w+),/g],
  [/^pubspec\.yaml$/, /^ {2}(\w+):/gm],
  [/^environment\.ya?ml$/, /^ *- +([\w.-]+)/gm],
  [/^Pipfile$/, /^"?([\w.-]+)"? *=/gm],
  [/^setup\.py$/, /["']([a-z][\w.-]*)(?:\[[\w, -]*\])? *[<>=~!]=? *\d|\[ *["']([a-z][\w-]*)["'] *[\],]/gi],
  [/^setup\.cfg$/, /^[ \t]+([a-z][\w.-]*)(?:\[.*\])? *(?:[<>=~!;].*)?$/gim],
  [/^(.*requirements.*\.in|constraints\.txt)$/, /^(\w[\w.-]*)/gm],
  [/^conanfile\.(txt|py)$/, /([\w.-]+)\/[\d[]/g],
  [/^Package\.swift$/, /\.package\([^)]*?"([^"]+)/g],
  [/^\.gitmodules$/, /^\s*path *= *(.+)/gm],
];

const LOCKED: [file: RegExp, dependency: RegExp][] = [
  [/^(package-lock|npm-shrinkwrap)\.json$/, /node_modules\/((?:@[^/"]+\/)?[^/"]+)":/g],
  [/^(yarn\.lock|pnpm-lock\.yaml)$/, /^(?: {2})?["']?\/?(@?[\w./-]+)@.*:(?: \{\})?$/gm],
  [/^(Cargo|poetry|uv|pdm)\.lock$/, /^name = "([^"]+)/gm],
  [/^go\.sum$/, /^(\S+) /gm],
  [/^Gemfile\.lock$/, /^ {4}(\S+) \(/gm],
  [/^composer\.lock$/, /"name": "([^"/]+\/[^"]+)/g],
];

const ABOUT_DEPENDENCIES = /dependenc|^(overrides|resolutions|patch|replace|sources?|repositories)$|index|^requires$/i;
const NAMES_A_PLACE = /^(git|path|url|registry|index)$/;
const PLACE = /^(?!workspace:|catalog:)[^;]*[:/]/;
/** In a manifest that is only read line by line. */
const LINE_WITH_PLACE = /:\/\/|git@|=>|\b(git|github|path): |<systemPath>|^-(?![rc ]|-hash)|^\.{1,2}\/| @ /;
const ABOUT_ITSELF = /xmlns|xsi:|homepage|licen[cs]e|_uri|^url ?=.*,$|^(repository|documentation|issue_tracker):/i;
const LOCKED_FROM = /\b(?:resolved|resolution|tarball|source|registry|remote)\b.{0,20}?([\w+]+:\/\/[^/"'\s]+)/g;

export function mayNameDependencies(path: string): boolean {
  return isLockFile(path) || isReadable(path) || patternFor(NAMED, path) !== undefined;
}

/** A lock file's new packages are told only if no manifest's are, since they mostly follow from those. */
export function newDependencies(edits: Edit[]): Finding[] {
  const present = edits.filter(({ path, after }) => after !== undefined && mayNameDependencies(path));
  const declared = present.filter(({ path }) => !isLockFile(path)).flatMap(newInManifest);
  const locked = present
    .filter(({ path }) => isLockFile(path))
    .flatMap(({ path, before = "", after = "" }) => {
      const added = (pattern?: RegExp): string[] => onlyIn(matches(after, pattern), matches(before, pattern));
      const names = declared.length > 0 ? [] : added(patternFor(LOCKED, path));
      return findingFor(path, names, before ? added(LOCKED_FROM) : []);
    });
  return [...declared, ...locked];
}

function newInManifest({ path, before = "", after = "" }: Edit): Finding[] {
  const [was, is] = [before, after].map((text) => contentsOf(path, decode(text).replace(/^\uFEFF/, "")));
  if (!is) return [{ kind: "dependency", path, text: "It cannot be understood, so it may add a dependency." }];
  return findingFor(path, onlyIn(is.names, was?.names), onlyIn(is.places, was?.places));
}

function findingFor(path: string, names: string[], places: string[]): Finding[] {
  const text = [
    names.length > 0 && `It adds ${nameSome(names, MOST_NAMED)}.`,
    places.length > 0 && `It takes a dependency from another place: ${nameSome(places, MOST_NAMED)}.`,
  ].filter(Boolean);
  return text.length > 0 ? [{ kind: "dependency", path, text: text.join(" ") }] : [];
}

/** `places` are where it takes something from, other than the usual registry. */
function contentsOf(path: string, text: string): { names: string[]; places: string[] } | undefined {
  const code = text.split(/\r?\n/).filter((line) => !isComment(line.trim()));
  if (!path.endsWith(".json") && code.some((line) => line.length > LONGEST_LINE)) return undefined;
  const declared = isReadable(path) ? parseManifest(path, text)?.requires : [];
  if (!declared) return undefined;
  const names = [...declared.map(({ name }) => name), ...matches(code.join("\n"), patternFor(NAMED, path))];
  if (!/(^|\/)((package|composer)\.json|(pyproject|Cargo)\.toml)$/.test(path)) {
    const lines = code.map((line) => line.replace(/\s(#|\/\/).*/, "").trim());
    return { names, places: lines.filter((line) => LINE_WITH_PLACE.test(line) && !ABOUT_ITSELF.test(line)) };
  }
  try {
    const leaves = leavesOf(path.endsWith(".json") ? JSON.parse(text) : parseToml(text), []).filter(
      ({ keys }) => keys[0] !== "scripts" && keys.some((key) => ABOUT_DEPENDENCIES.test(key)),
    );
    const inList = /^(build-system\.requires|tool\..*dependencies(\.\w+)?)\.\d+$/;
    return {
      names: [
        ...names,
        ...leaves.flatMap(({ keys, value }) => (inList.test(keys.join(".")) && value.match(/^[\w.-]+/)) || []),
      ],
      places: leaves
        .filter(({ keys, value }) =>
          NAMES_A_PLACE.test(keys.at(-1) ?? "") ? !/^[\^~\d]/.test(value) : PLACE.test(value),
        )
        .filter(({ keys }) => !keys.includes("features"))
        .map(({ keys, value }) => `${keys.filter((key) => !/^\d+$/.test(key)).join(".")} = ${value}`),
    };
  } catch {
    return undefined;
  }
}

function leavesOf(value: unknown, keys: string[]): { keys: string[]; value: string }[] {
  if (typeof value === "string") return [{ keys, value }];
  return Object.entries(value ?? {}).flatMap(([key, inner]) => leavesOf(inner, [...keys, key]));
}

function patternFor(table: [RegExp, RegExp][], path: string): RegExp | undefined {
  return table.find(([file]) => file.test(path.split("/").at(-1) as string))?.[1];
}

function matches(text: string, pattern: RegExp | undefined): string[] {
  return pattern ? [...text.matchAll(pattern)].map(([, ...groups]) => groups.join("")) : [];
}

function onlyIn(these: string[], those: string[] = []): string[] {
  return [...new Set(these).difference(new Set(those))];
}
