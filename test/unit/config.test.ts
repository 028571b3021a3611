import { expect, test } from "vitest";
import { configFileOf } from "../support/temporary.ts";

const FULL = `timezone: Europe/Berlin
people:
  ada: { role: owner, github: ada, email: ada@example.com, api: ada }
repos:
  shop: { path: /srv/shop, github: acme/shop, setup: npm ci, check: npm test }
  app: { host: laptop }
budget: { dayUsd: 7.5, workUsd: 5, dayTokens: 50000000, workTokens: 10000000 }
workers: { atOnce: 4 }
watchdog: { everySeconds: 60 }
channels:
  github: { url: https://github.example.com/api }
  api: { watch: [bugs] }
`;

const read = (content) => configFileOf(content).config;

test("with no settings, the caps and the sandbox are on", () => {
  expect(read("# nothing yet\n")).toMatchObject({
    budget: { dayUsd: 20, workUsd: 5, dayTokens: 50_000_000, workTokens: 10_000_000 },
    sandbox: { enabled: true },
  });
});

test("every key is read", () => {
  expect(read(FULL)).toMatchObject({
    repos: { shop: { check: "npm test" } },
    budget: { dayUsd: 7.5 },
    workers: { atOnce: 4 },
  });
});

test.each([
  ["a byte-order mark and CRLF", `\uFEFF${FULL.replaceAll("\n", "\r\n")}`],
  ["UTF-16, as PowerShell saves it", Buffer.from(`\uFEFF${FULL}`, "utf16le")],
  ["no-break spaces", FULL.replaceAll(" ", "\u00A0")],
  ["quoted numbers", FULL.replace("7.5", '"7.5"')],
  ["a document marker and trailing spaces", `---\n${FULL.replaceAll("\n", "  \n")}`],
  ["comments with no space", `---\n#mine\n${FULL}models:\n  #worker: x/y\n#web:\nweb: {} #none\n`],
  ["a section whose lines are commented out", `${FULL}models:\n  # worker: x/y\n`],
])("a file with %s means the same", (_, content) => {
  expect(read(content)).toEqual(read(FULL));
});

test("a command that YAML takes for another type is still that command", () => {
  expect(read("repos: { shop: { path: /a, check: false } }").repos.shop.check).toBe("false");
});

test.each([
  [
    "workers:\n  atonce: 3\n",
    "line 2: workers.atonce is not a setting. Did you mean `atOnce`? The keys here are atOnce, reclaimAfterMinutes.",
  ],
  ["\n\nbudget:\n  dayUsd: $20\n", "line 4: budget.dayUsd must be a plain number"],
  ["budget:\n  dayTokens: 50,000,000\n", "line 2: budget.dayTokens must be a plain number"],
  ["budget: { workUsd: -1 }", "line 1: budget.workUsd must not be negative"],
  ["timezone: Berlin\n", "line 1: timezone must be a time zone such as Europe/Berlin"],
  ["repos:\n  shop:\n    check: npm test\n", "line 2: repos.shop needs a `path`"],
  ["repos:\n  - path: /a\n", "line 1: repos must hold a name for each entry"],
  ["repos:\n\tshop: {}\n", "line 2: Tabs are not allowed"],
  ["workers: { atOnce: 1 }\nworkers: { atOnce: 2 }\n", "line 2: Map keys must be unique"],
  ["```yaml\nworkers: {}\n```\n", "line 1: ``` is Markdown"],
  ["just words", "line 1: the file must hold keys"],
  [Buffer.from("timezone: Zürich", "latin1"), "Save it as UTF-8"],
])("%j is refused: %s", (content, message) => {
  expect(() => read(content)).toThrow(message);
});
