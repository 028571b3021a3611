// Whether a check gives up at its first failure, so that an old one keeps the rest from running. In doubt, it does.

import { posix } from "node:path";
import { parse } from "shell-quote";

/** The text of a file in the commit, if there is one. */
export type ReadFile = (path: string) => Promise<string | undefined>;

interface Place {
  read: ReadFile;
  folder: string;
  /** Scripts may call each other in a circle. */
  depth: number;
}

const MAX_DEPTH = 8;

/** Words that stand before the program of a step. */
const LEAD_IN =
  /^(\w+=.*|[{}!]|then|else|do|done|fi|exec|env|time|timeout|\d+[smh]?|nice|npx|corepack|cross-env|--yes)$/s;
/** Steps that check nothing. */
const ARRANGING = /^(cd|set|export|unset|echo|printf|exit|trap|mkdir|rm|true|:)( |$)|^(\.|source) \S*activate$/;
const STOPS_ON_ERROR = /^(set|#!\S+( \w+)?) (\S+ )*?(-[a-z]*e|-o errexit)/m;
const GIVES_UP = [
  / --?(bail|fail-?fast|exitfirst|maxfail|stop-on-failure)\b(?!=(0|false))/,
  /\bpytest\b.* -[a-z]*x[a-z]*( |$)/,
  /^cargo (\S+ )?test\b(?!.* --no-fail-fast)/,
  // These run steps that are written down where this does not look.
  /^(\S*\/)?(run-[sp]|npm-run-all|turbo|nx|lerna|just|task|rake|tox|nox|mvnw?|gradlew?|composer)( |$)/,
];
const ELSEWHERE = /^(-[rwCF]|--(recursive|workspaces?|filter|prefix|dir|cwd)(=.*)?|workspaces?)$/;

export function stopsEarly(command: string, read: ReadFile): Promise<boolean> {
  return scriptStops(command, { read, folder: ".", depth: 0 });
}

async function scriptStops(script: string, from: Place, stopsOnError = false): Promise<boolean> {
  const parsed = stepsOf(script);
  if (!parsed || from.depth > MAX_DEPTH) return true;
  const canStop = stopsOnError || STOPS_ON_ERROR.test(script) || parsed.isConditional;
  const place = { ...from, depth: from.depth + 1 };
  let checking = 0;
  for (const words of parsed.steps) {
    const [program = "", target = "$"] = words;
    // A computed folder is nearly always the repository's top.
    if (program === "cd") place.folder = target.includes("$") ? "." : posix.join(place.folder, target);
    if (ARRANGING.test(words.join(" "))) continue;
    if ((canStop && ++checking > 1) || (await stepStops(words, place))) return true;
  }
  return false;
}

/** A pipeline is one step, and so is a command with what follows its `||`. Undefined if it cannot be parsed. */
function stepsOf(script: string): { steps: string[][]; isConditional: boolean } | undefined {
  const steps: string[][] = [];
  let isConditional = false;
  try {
    for (const line of script.replaceAll("\\\n", " ").split("\n")) {
      steps.push([]);
      for (const token of parse(line, (name) => `$${name}`)) {
        const word = typeof token === "string" ? token : "pattern" in token ? token.pattern : undefined;
        const operator = typeof token === "object" && "op" in token ? token.op : undefined;
        if (operator === "&&" || word === "exit") isConditional = true;
        if (operator === "&&" || operator === ";") steps.push([]);
        else if (word !== undefined && (steps.at(-1)?.length || !LEAD_IN.test(word))) steps.at(-1)?.push(word);
      }
    }
  } catch {
    return undefined;
  }
  return { steps: steps.filter((words) => words.length > 0), isConditional };
}

async function stepStops(words: string[], place: Place): Promise<boolean> {
  const [program = "", ...args] = words;
  if (GIVES_UP.some((pattern) => pattern.test(words.join(" ")))) return true;
  const name = posix.basename(program).replace(/@.*/, "");
  if (/^(npm|pnpm|yarn|bun)$/.test(name)) return packageScriptStops(name, args, place);
  if (/^g?make$/.test(name)) return makeStops(args, place);
  if (/^(uv|poetry|pipenv|bundle)$/.test(name) && /^(run|exec)$/.test(args[0] ?? ""))
    return stepStops(args.slice(1), place);

  const isShell = /^((ba|da|z)?sh|source|\.)$/.test(name);
  if (!isShell && !program.includes("/")) return false;
  const hasOption = (letter: string): boolean =>
    isShell && args.some((arg) => /^-\w+$/.test(arg) && arg.includes(letter));
  const operand = (isShell ? args.find((arg) => !arg.startsWith("-")) : program) ?? "";
  const script = hasOption("c") ? operand : await place.read(posix.join(place.folder, operand));
  if (script === undefined) return isShell || program.endsWith(".sh");
  return (isShell || /^#!.*\b(ba|da|z)?sh\b|^(?!#!)/.test(script)) && scriptStops(script, place, hasOption("e"));
}

async function packageScriptStops(manager: string, args: string[], place: Place): Promise<boolean> {
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  if (own.some((arg) => ELSEWHERE.test(arg))) return true;
  const [verb = "", ...rest] = own.filter((arg) => !arg.startsWith("-"));
  if (manager === "bun" && verb === "test") return false;
  if (verb === "exec") return stepStops(rest, place);
  const name = /^run(-script)?$/.test(verb) ? (rest[0] ?? "") : verb === "t" ? "test" : verb;
  const scripts = scriptsIn(await place.read(posix.join(place.folder, "package.json")));
  // Yarn and pnpm run a program of that name.
  if (!scripts?.[name]) return !scripts || stepStops([name, ...rest], place);
  const all = [`pre${name}`, name, `post${name}`].flatMap((each) => scripts[each] ?? []);
  return scriptStops(all.join(" && "), place);
}

function scriptsIn(manifest: string | undefined): Record<string, string> | undefined {
  try {
    return JSON.parse(manifest ?? "").scripts ?? {};
  } catch {
    return undefined;
  }
}

/** Make stops at the first line of a recipe that fails, those of the prerequisites included. */
async function makeStops(args: string[], place: Place): Promise<boolean> {
  const makefile = (await place.read(posix.join(place.folder, "Makefile")))?.replaceAll("\\\n", " ");
  if (!makefile || args.some((arg) => /^(-[Cf]|--(directory|file))/.test(arg))) return true;
  const assignments = [...makefile.matchAll(/^(\w+) *[:?]?= *(.*)/gm)];
  const values = new Map([["MAKE", "make"], ...assignments.map(([, name = "", value = ""]) => [name, value] as const)]);
  const expanded = makefile.replace(/\$[({](\w+)[)}]/g, (text, name) => values.get(name) ?? text);
  const rules = [...expanded.matchAll(/^([^\s#:=][^#:=\n]*)::?(?!=)([^#;\n]*);?(.*(?:\n(?:\t.*|#.*|$))*)/gm)].map(
    ([, targets = "", needs = "", recipe = ""]) => ({ targets: targets.split(/\s+/), needs, recipe }),
  );
  const goals = args.filter((arg) => !/^-|=/.test(arg));
  if (goals.length === 0 || !goals.every((goal) => rules.some(({ targets }) => targets.includes(goal)))) return true;

  const wanted = new Set(goals);
  const recipes: string[] = [];
  for (const target of wanted) {
    for (const { needs, recipe } of rules.filter(({ targets }) => targets.includes(target))) {
      if (needs.includes("$")) return true;
      for (const need of needs.match(/\S+/g) ?? []) wanted.add(need);
      recipes.push(recipe.replace(/^\s*[@+-]*/gm, ""));
    }
  }
  return scriptStops(recipes.join("\n"), place, true);
}
