// The manual against the code: all that it names exists, and its generated pages are current.

import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { parse } from "shell-quote";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { configPage, GENERATED, render } from "../../scripts/reference.ts";
import { variableOf } from "../../src/channels/accounts/variables.ts";
import { variablesOf } from "../../src/channels/registry.ts";
import { drover } from "../../src/cli/commands.ts";
import { ROUTES } from "../../src/core/api/routes.ts";
import { configSchema } from "../../src/core/config-file.ts";
import { messageOf } from "../../src/core/errors.ts";
import { PLATFORM_NAMES } from "../../src/core/platforms.ts";
import { readYaml } from "../../src/core/yaml-file.ts";

const ROOT = join(import.meta.dirname, "../..");
const read = (file: string) => readFileSync(join(ROOT, file), "utf8");
const find = (...patterns: string[]) => globSync(patterns, { cwd: ROOT });
const matches = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([all, part]) => part ?? all);

interface Page {
  file: string;
  nodes: Nodes[];
}

function pageOf(file: string, markdown = read(file)): Page {
  return { file, nodes: within(fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] })) };
}

const within = (node: Nodes): Nodes[] => [node, ...("children" in node ? node.children.flatMap(within) : [])];
const codeOf = ({ nodes }: Page) => nodes.filter((node) => node.type === "code" || node.type === "inlineCode");
const inCode = (page: Page, pattern: RegExp) => codeOf(page).flatMap(({ value }) => matches(value, pattern));

const PAGES = find("README.md", "CONTRIBUTING.md", "docs/**/*.md").map((file) => pageOf(file));
const SETTINGS = Object.keys(configSchema.shape);

function brokenLinks(page: Page): string[] {
  const urls = page.nodes.flatMap((node) => ("url" in node && !URL.canParse(node.url) ? node.url : []));
  return urls.filter((url) => {
    const [path, anchor] = decodeURIComponent(url).split("#");
    const file = join(dirname(page.file), path);
    if (!existsSync(join(ROOT, file))) return true;
    if (!anchor || (path && !path.endsWith(".md"))) return false;
    return !anchorsOf(path ? (PAGES.find((each) => each.file === file) ?? pageOf(file)) : page).includes(anchor);
  });
}

/** As GitHub makes them. */
function anchorsOf({ nodes }: Page): string[] {
  const slugs = nodes
    .filter((node) => node.type === "heading")
    .map((heading) =>
      within(heading)
        .map((node) => ("value" in node ? node.value : ""))
        .join("")
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((each) => each === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

/** The words after each `drover`, up to the end of its shell command. A synopsis loses its brackets. */
function callsIn(page: Page): string[][] {
  return inCode(page, /(?<=^|[\s(]|scripts\/)(?:drover|npm start --(?= )) (?:\\\n|.)*/gm).flatMap((line) => {
    const plain = line
      .replace("npm start --", "drover start")
      .replace(/\\\n|[[\]]/g, "")
      .replace(/(?<=\w)\|(?=\w)/g, "\\|");
    const calls: string[][] = [];
    let call: string[] | undefined;
    for (const word of parse(plain, (name) => `$${name}`)) {
      if (typeof word !== "string" && !("pattern" in word)) call = undefined;
      else if (call) call.push(typeof word === "string" ? word : word.pattern);
      else if (word === "drover") {
        call = [];
        calls.push(call);
      }
    }
    return calls;
  });
}

/** A mention may leave arguments out, but has none that the command does not take. */
function accepts(command: Command, words: string[]): boolean {
  const [first, ...rest] = words;
  if (command.commands.length > 0 && first && !first.startsWith("-"))
    return first.split("|").every((name) => {
      const subcommand = command.commands.find((each) => each.name() === name);
      return subcommand && accepts(subcommand, rest);
    });
  const options = command.createHelp().visibleOptions(command);
  let operands = 0;
  for (let index = 0; index < words.length; index++) {
    const [flag, value] = words[index].split("=");
    const option = options.find(({ long, short }) => flag === long || flag === short);
    if (option?.required && value === undefined) index++;
    else if (!option && /^-./.test(flag)) return false;
    else if (!option) operands++;
  }
  const taken = command.registeredArguments;
  return operands <= taken.length || taken.some(({ variadic }) => variadic);
}

const wrongCommands = (page: Page) =>
  callsIn(page)
    .filter((words) => !accepts(drover, words))
    .map((words) => words.join(" "));

const { scripts } = JSON.parse(read("package.json"));
const unknownScripts = (page: Page) => inCode(page, /npm run ([\w:-]+)/g).filter((name) => !(name in scripts));

/** A block of another file names that after its language, but for Slack's manifest and one key of an account. */
const settingsIn = (page: Page) =>
  codeOf(page)
    .filter((node) =>
      node.type === "code"
        ? node.lang === "yaml" && !node.meta && !/^(display_information|feed):/.test(node.value)
        : SETTINGS.some((key) => node.value.startsWith(`${key}: {`)),
    )
    .map(({ value }) => value);

const wrongSettings = (page: Page) =>
  settingsIn(page).flatMap((example) => {
    try {
      readYaml(example, "config.yaml", configSchema);
      return [];
    } catch (error) {
      return messageOf(error);
    }
  });

const ROUTE_PATTERNS = Object.keys(ROUTES).map(
  (route) => new RegExp(`^${route.replace(" ", " /api").replace(/:\w+/g, "[^/]+")}$`),
);
const unknownRoutes = (page: Page) =>
  inCode(page, /\b(?:GET|POST|PUT|PATCH|DELETE) \/api\/[^\s?]*/g).filter(
    (route) => !ROUTE_PATTERNS.some((pattern) => pattern.test(route)),
  );

const VARIABLES = new Set([
  ...PLATFORM_NAMES.flatMap((name) => Object.values(variablesOf(name)).flat()),
  ...find("{src,bench,test/support}/**/*.ts").flatMap((file) => matches(read(file), /\benv\.(DROVER_\w+)/g)),
]);

function isRead(variable: string): boolean {
  const account = variable.split("_")[2] ?? "";
  return [...VARIABLES, variableOf(account, "PASSWORD"), variableOf(account, "CLIENT_SECRET")].includes(variable);
}

const unknownVariables = (page: Page) => inCode(page, /\bDROVER_\w*[A-Z]\b/g).filter((name) => !isRead(name));

describe.each([
  {
    claim: "links and anchors resolve",
    faultsIn: brokenLinks,
    right: "# A `b.c`\n# A b.c\n[a](#a-bc) [a](#a-bc-1) [b](../README.md#limits) [c](../src) [d](https://example.com)",
    wrong: ["[a](nowhere.md)", "[a](../README.md#nowhere)", "[a](#nowhere)", "![a](no.png)", "[a]: nowhere.md"],
  },
  {
    claim: "commands parse",
    faultsIn: wrongCommands,
    right: '`drover service install|uninstall` `drover send "a --b" [--go] | jq -r .` `drover start --repo PATH|URL`',
    wrong: [
      "`drover stats`",
      "`drover status [--all]`",
      "`drover status 3 now`",
      "`drover service install|remove`",
      "`npm start -- --repository .`",
      "| a |\n| - |\n| `scripts/drover talk` |",
      "```sh\nA=b drover init && drover start \\\n  --port 1 # a comment\n```",
      '```sh\ncd "$(drover check-out 3)"\n```',
    ],
  },
  { claim: "npm scripts exist", faultsIn: unknownScripts, right: "`npm run demo`", wrong: ["`npm run nothing`"] },
  {
    claim: "examples of config.yaml are valid",
    faultsIn: wrongSettings,
    right: "```yaml\nworkers: { atOnce: 2 }\n```\n```yaml daemon.yaml\nlogins: true\n```",
    wrong: ["```yaml\nworker: {}\n```", "```yaml\nworkers: { atOnce: 0 }\n```", "`sandbox: { on: false }`"],
  },
  {
    claim: "routes exist",
    faultsIn: unknownRoutes,
    right: "`GET /api/work/3/diff` `GET /api/search?q=`",
    wrong: ["`GET /api/nothing`", "`PUT /api/work`", "`GET /api/work/:id/nothing`"],
  },
  {
    claim: "variables are read",
    faultsIn: unknownVariables,
    right: "`DROVER_HOME` `DROVER_SLACK_BOT_TOKEN` `DROVER_ACCOUNT_NAME_PASSWORD` `DROVER_…`",
    wrong: ["`DROVER_NOTHING`", "`DROVER_SLACK_TOKEN`", "```sh\nDROVER_ACCOUNT_NAME_PIN=1\n```"],
  },
])("$claim", ({ faultsIn, right, wrong }) => {
  test("on every page", () => {
    expect(PAGES.flatMap((page) => faultsIn(page).map((fault) => `${page.file}: ${fault}`))).toEqual([]);
  });

  test("the check tells right from wrong", () => {
    expect(faultsIn(pageOf("docs/sample.md", right))).toEqual([]);
    for (const markdown of wrong) expect(faultsIn(pageOf("docs/sample.md", markdown)), markdown).toHaveLength(1);
  });
});

describe("the generated reference", () => {
  test.each(Object.entries(GENERATED))("%s is current", (file, page) => {
    expect(read(file), "Run `npm run reference`").toBe(render(file, page()));
  });

  test("refuses a setting that has no description", () => {
    const schema = z.object({ budget: z.object({ dayUsd: z.number() }).describe("Caps") });
    expect(() => configPage(schema)).toThrow("budget.dayUsd has no description");
  });
});
