// What a check runs, as far as its command can be followed through package scripts, Makefiles and shell scripts.

import { posix } from "node:path";
import { parse } from "shell-quote";

/** The text of a file in the commit, if there is one. */
export type ReadFile = (path: string) => Promise<string | undefined>;

export interface Course {
  /** The command, and each script that it leads to. */
  scripts: string[];
  /** The files that those stand in. */
  files: Set<string>;
  /** The commands that lead no further, as words. */
  steps: string[][];
  /** The steps that another follows whether they fail or not, in a script that does not look at their status. */
  unheeded: string[][];
  /** It gives up at its first failure, so that an old one keeps the rest from running. In doubt, it does. */
  stopsEarly: boolean;
}

interface Place {
  read: ReadFile;
  folder: string;
  course: Course;
}

interface Parsed {
  steps: string[][];
  isConditional: boolean;
  /** The steps whose failure becomes the script's own. */
  lastChain: string[][];
}

/** Scripts may call each other in a circle. */
const MOST_SCRIPTS = 50;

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

export async function courseOf(command: string, readFile: ReadFile): Promise<Course> {
  const course: Course = { scripts: [], files: new Set(), steps: [], unheeded: [], stopsEarly: false };
  const read: ReadFile = async (path) => {
    const text = await readFile(path);
    if (text !== undefined) course.files.add(path);
    return text;
  };
  await followScript(command, { read, folder: ".", course });
  return course;
}

async function followScript(script: string, from: Place, stopsOnError = false): Promise<void> {
  const { course } = from;
  const parsed = stepsOf(script);
  if (!parsed || course.scripts.length >= MOST_SCRIPTS) return loseTrack(from);
  course.scripts.push(script);
  const canStop = stopsOnError || STOPS_ON_ERROR.test(script) || parsed.isConditional;
  const place = { ...from };
  const isCareless = !stopsOnError && !STOPS_ON_ERROR.test(script) && !/\$\?|\|\||\b(if|trap)\b/.test(script);
  let checking = 0;
  for (const words of parsed.steps) {
    const [program = "", target = "$"] = words;
    // A computed folder is nearly always the repository's top.
    if (program === "cd") place.folder = target.includes("$") ? "." : posix.join(place.folder, target);
    if (ARRANGING.test(words.join(" "))) continue;
    if (canStop && ++checking > 1) course.stopsEarly = true;
    const known = course.steps.length;
    await followStep(words, place);
    if (isCareless && !parsed.lastChain.includes(words)) course.unheeded.push(...course.steps.slice(known));
  }
}

function loseTrack({ course }: Place, step?: string[]): void {
  course.stopsEarly = true;
  if (step) course.steps.push(step);
}

/** A pipeline is one step, and so is a command with what follows its `||`. Undefined if it cannot be parsed. */
function stepsOf(script: string): Parsed | undefined {
  const steps: string[][] = [];
  /** The steps that `&&` joins to the one before. */
  const chained = new Set<string[]>();
  let isConditional = false;
  try {
    for (const line of script.replaceAll("\\\n", " ").split("\n")) {
      steps.push([]);
      for (const token of parse(line, (name) => `$${name}`)) {
        const word = typeof token === "string" ? token : "pattern" in token ? token.pattern : undefined;
        const operator = typeof token === "object" && "op" in token ? token.op : undefined;
        if (operator === "&&" || word === "exit") isConditional = true;
        if (operator === "&&" || operator === ";") steps.push([]);
        if (operator === "&&") chained.add(steps.at(-1) as string[]);
        else if (word !== undefined && (steps.at(-1)?.length || !LEAD_IN.test(word))) steps.at(-1)?.push(word);
      }
    }
  } catch {
    return undefined;
  }
  const all = steps.filter((words) => words.length > 0);
  const lastStart = all.findLastIndex((words) => !chained.has(words));
  return { steps: all, isConditional, lastChain: /&&\s*\n/.test(script) ? all : all.slice(lastStart) };
}

async function followStep(words: string[], place: Place): Promise<void> {
  const [program = "", ...args] = words;
  if (GIVES_UP.some((pattern) => pattern.test(words.join(" ")))) place.course.stopsEarly = true;
  const name = posix.basename(program).replace(/@.*/, "");
  if (/^(npm|pnpm|yarn|bun)$/.test(name)) return followPackageScript(name, args, place);
  if (/^g?make$/.test(name)) return followMake(args, place);
  if (/^(uv|poetry|pipenv|bundle)$/.test(name) && /^(run|exec)$/.test(args[0] ?? ""))
    return followStep(args.slice(1), place);

  const isShell = /^((ba|da|z)?sh|source|\.)$/.test(name);
  if (!isShell && !program.includes("/")) return void place.course.steps.push(words);
  const hasOption = (letter: string): boolean =>
    isShell && args.some((arg) => /^-\w+$/.test(arg) && arg.includes(letter));
  const operand = (isShell ? args.find((arg) => !arg.startsWith("-")) : program) ?? "";
  const script = hasOption("c") ? operand : await place.read(posix.join(place.folder, operand));
  if (script === undefined && (isShell || program.endsWith(".sh"))) return loseTrack(place, words);
  if (script !== undefined && (isShell || /^#!.*\b(ba|da|z)?sh\b|^(?!#!)/.test(script)))
    return followScript(script, place, hasOption("e"));
  place.course.steps.push(words);
}

async function followPackageScript(manager: string, args: string[], place: Place): Promise<void> {
  const step = [manager, ...args];
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  if (own.some((arg) => ELSEWHERE.test(arg))) return loseTrack(place, step);
  const [verb = "", ...rest] = own.filter((arg) => !arg.startsWith("-"));
  if (manager === "bun" && verb === "test") return void place.course.steps.push(step);
  if (verb === "exec") return followStep(rest, place);
  const name = /^run(-script)?$/.test(verb) ? (rest[0] ?? "") : verb === "t" ? "test" : verb;
  const scripts = scriptsIn(await place.read(posix.join(place.folder, "package.json")));
  if (!scripts) return loseTrack(place, step);
  // Yarn and pnpm run a program of that name.
  if (!scripts[name]) return followStep([name, ...rest], place);
  const all = [`pre${name}`, name, `post${name}`].flatMap((each) => scripts[each] ?? []);
  return followScript(all.join(" && "), place);
}

function scriptsIn(manifest: string | undefined): Record<string, string> | undefined {
  try {
    return JSON.parse(manifest ?? "").scripts ?? {};
  } catch {
    return undefined;
  }
}

/** Make stops at the first line of a recipe that fails, those of the prerequisites included. */
async function followMake(args: string[], place: Place): Promise<void> {
  const step = ["make", ...args];
  const makefile = (await place.read(posix.join(place.folder, "Makefile")))?.replaceAll("\\\n", " ");
  if (!makefile || args.some((arg) => /^(-[Cf]|--(directory|file))/.test(arg))) return loseTrack(place, step);
  const assignments = [...makefile.matchAll(/^(\w+) *[:?]?= *(.*)/gm)];
  const values = new Map([["MAKE", "make"], ...assignments.map(([, name = "", value = ""]) => [name, value] as const)]);
  const expanded = makefile.replace(/\$[({](\w+)[)}]/g, (text, name) => values.get(name) ?? text);
  const rules = [...expanded.matchAll(/^([^\s#:=][^#:=\n]*)::?(?!=)([^#;\n]*);?(.*(?:\n(?:\t.*|#.*|$))*)/gm)].map(
    ([, targets = "", needs = "", recipe = ""]) => ({ targets: targets.split(/\s+/), needs, recipe }),
  );
  const goals = args.filter((arg) => !/^-|=/.test(arg));
  if (goals.length === 0 || !goals.every((goal) => rules.some(({ targets }) => targets.includes(goal))))
    return loseTrack(place, step);

  const wanted = new Set(goals);
  const recipes: string[] = [];
  for (const target of wanted) {
    for (const { needs, recipe } of rules.filter(({ targets }) => targets.includes(target))) {
      if (needs.includes("$")) loseTrack(place);
      for (const need of needs.match(/\S+/g) ?? []) wanted.add(need);
      // A dash has Make ignore the line's failure.
      recipes.push(recipe.replace(/^\s*[@+]*-[@+]*(.*)/gm, "$1 || true").replace(/^\s*[@+]*/gm, ""));
    }
  }
  return followScript(recipes.join("\n"), place, true);
}
