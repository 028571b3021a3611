// A file as people type it means the same as a clean one, or is refused with the remedy.
import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Toolbox } from "../../src/channels/tools/toolbox.ts";
import { tryAndSave } from "../../src/cli/setup/draft.ts";
import { caveatOnPrices } from "../../src/cli/setup/trials.ts";
import { readConfigFile } from "../../src/core/config-file.ts";
import { withoutSecrets } from "../../src/core/config-secrets.ts";
import { homeOf } from "../../src/core/home.ts";
import { readSecrets, removeSecrets, saveSecrets } from "../../src/core/secrets-file.ts";
import { readSkillHead } from "../../src/core/skills.ts";
import { mcpFile } from "../../src/core/tool-config.ts";
import { configFileOf, temporaryFolder } from "../support/temporary.ts";

const read = (content) => configFileOf(content).config;

function homeWith(file, content) {
  const home = homeOf({ DROVER_HOME: temporaryFolder() });
  writeFileSync(home[file], content);
  return home;
}

describe("config.yaml", () => {
  const protectedBy = (typed) => read(`repos:\n  shop:\n    path: /a\n    protected: ${typed}\n`).repos.shop.protected;

  test.each([
    ["billing/, db/", ["billing/", "db/"]],
    ["billing/,db/, # the money", ["billing/", "db/"]],
    ["\n      - billing/, db/", ["billing/", "db/"]],
    ["|\n      billing/\n      db/", ["billing/", "db/"]],
    ["# none yet", []],
    ["src/*.{js,ts}, db/", ["src/*.{js,ts}", "db/"]],
    ["[My Notes/]", ["My Notes/"]],
  ])("the list %j is %j", (typed, items) => {
    expect(protectedBy(typed)).toEqual(items);
  });

  test.each(["#bugs", "bugs, #support", "\n      - #bugs", "@ada", "*.sql", "[*.sql]", "[a, !b ]"])(
    "the list %j needs quotes",
    (typed) => {
      expect(() => protectedBy(typed)).toThrow(/line [45]: .*needs quotes/);
    },
  );

  test("a second room is not taken for a comment", () => {
    const watched = (typed) => read(`channels:\n  slack:\n    watch: ${typed}\n`).channels.slack.watch;
    expect(() => watched("bugs #support")).toThrow(/line 3: .*needs quotes/);
    expect([watched("bugs # and no other"), watched("[bugs] #only")]).toEqual([["bugs"], ["bugs"]]);
  });

  test("a file of comments is empty", () => {
    expect(read("---\n#nothing\n")).toEqual(read(""));
  });

  test("a list with spaces and no brackets is refused", () => {
    expect(() => protectedBy("billing/ db/")).toThrow("line 4: repos.shop.protected has a space");
  });

  const TYPED = `people: { bond: { github: 007, discord: 123456789012345678901 } }
repos: { shop: { path: /a, public: yes, ports: 80, env: { V: 3.10, Z: 01234, B: True, E: 1e3, S: " " } } }
budget: { dayUsd: 0.50, dayTokens: 1e6 }
sandbox: { enabled: False }
`;

  test("text stays as it is typed, and numbers and flags are still read", () => {
    expect(read(TYPED)).toMatchObject({
      people: { bond: { github: "007", discord: "123456789012345678901" } },
      repos: { shop: { public: true, ports: [80], env: { V: "3.10", Z: "01234", B: "True", E: "1e3", S: " " } } },
      budget: { dayUsd: 0.5, dayTokens: 1_000_000 },
      sandbox: { enabled: false },
    });
  });

  test("neither `drover init` nor a backup changes a value that it passes", async () => {
    const home = homeWith("config", TYPED);
    await tryAndSave(home, { keys: [[["timezone"], "UTC"]] }, async () => "");
    expect(readConfigFile(home.config).config).toEqual({ ...read(TYPED), timezone: "UTC" });
    expect(withoutSecrets(TYPED).source).toContain("github: 007, discord: 123456789012345678901");
  });

  test("a model that the caps in dollars do not hold is named", () => {
    expect(caveatOnPrices(["openai/gpt-4o"])).toBe("");
    expect(caveatOnPrices(["openai/gpt-4o", "own/homemade"])).toContain("No price is known for own/homemade,");
  });

  test("a backup names the secrets that it leaves out, and its settings can still be read", () => {
    const { source, withheld } = withoutSecrets(`mcpServers:
  db:
    command: npx
    args: [-y, "@acme/db", --key, hunter2, --key=hunter2, "pg://a:hunter2@db", /srv/db, "--access-token=\${T}"]
repos:
  a: { url: "https://ada:hunter2@example.com/a", env: { KEY: hunter2 } }
  b: { url: "https://hunter2@example.com/b" }
  c: { url: "ssh://git@example.com/c" }
providers: { own: { url: "https://ada:hunter2@example.com/v1" } }
`);
    expect(source).not.toContain("hunter2");
    expect(withheld).toEqual([
      ...[3, 4, 5].map((index) => `mcpServers.db.args.${index}`),
      "providers.own.url",
      "repos.a.url",
      "repos.b.url",
      "repos.a.env.KEY",
    ]);
    expect(() => read(source)).not.toThrow();
  });
});

describe("mcp.json", () => {
  const toolboxOf = (servers) => new Toolbox(read(""), homeWith("mcp", JSON.stringify({ servers })), {});

  test("a server that is turned off is left out", () => {
    const command = "true";
    const { servers } = toolboxOf({ a: { command, enabled: false }, b: { command, disabled: true }, c: { command } });
    expect([...servers.keys()]).toEqual(["c"]);
  });

  test.each([{ disabledTools: ["get-env"] }, { excludeTools: ["get-env"] }, { includeTools: ["echo"] }])(
    "with %j a tool is neither listed nor called",
    async (keys) => {
      const args = [`${import.meta.dirname}/../../node_modules/@modelcontextprotocol/server-everything/dist/index.js`];
      const server = toolboxOf({ a: { command: process.execPath, args, ...keys } }).serverNamed("a");
      const names = (await server.list().finally(() => server.close())).map(({ name }) => name);
      expect([names.includes("echo"), names.includes("get-env")]).toEqual([true, false]);
      await expect(server.call("get-env", {})).rejects.toThrow("turned off");
    },
  );

  test("what only an editor can fill in is refused", async () => {
    const server = toolboxOf({ a: { command: "true", env: { KEY: `\${input:key}` } } }).serverNamed("a");
    await expect(server.list()).rejects.toThrow(`only an editor can fill in \${input:key}`);
  });

  test("a server does not start without the variables of its envFile", async () => {
    const server = toolboxOf({ a: { command: "true", envFile: ".env" } }).serverNamed("a");
    await expect(server.list()).rejects.toThrow("Move its variables to secrets.env");
  });

  test("arguments stay as they are", () => {
    const args = ["", " a ", "b, c"];
    expect(mcpFile.parse({ servers: { a: { command: "true", args } } }).a.args).toEqual(args);
  });
});

describe("secrets.env", () => {
  test.each([
    ["A=ab#cd", "ab#cd"],
    ["A=#ab", "#ab"],
    ["A = ab # a note", "ab"],
    ["A= # a note", ""],
    ["A: x", "x"],
    ["SET A=x", "x"],
    ['set "A=x y"', "x y"],
    ['$env:A = "C:\\new";', "C:\\new"],
    ["export A=“x”", "x"],
    ['A="one\\ntwo" # a note', "one\ntwo"],
    ["A='one\nYQ==\ntwo'", "one\nYQ==\ntwo"],
  ])("%j is %j, and can be removed", (line, A) => {
    const home = homeWith("secrets", `${line}\nB="b"`);
    expect(readSecrets(home)).toEqual({ A, B: "b" });
    removeSecrets(home, ["A"]);
    expect(readFileSync(home.secrets, "utf8")).toBe('B="b"\n');
  });

  test.each(['A="hunter2', 'A="hunter2\nB="b"', 'A="hunter2\nB=b"', "A='hunter2'x", "hunter2", "A hunter2"])(
    "%j is refused by its line, and not shown",
    (lines) => {
      const home = homeWith("secrets", `KEY='one\ntwo'\n${lines}\n`);
      expect(() => readSecrets(home)).toThrow(/^(?!.*hunter2).*secrets.env, line 3: /s);
    },
  );

  test("nothing is saved that could not be read again", () => {
    const home = homeWith("secrets", "");
    expect(() => saveSecrets(home, { A: "a\nB=b" })).toThrow("A cannot be quoted");
  });
});

describe("SKILL.md", () => {
  const headOf = (head) => readSkillHead("folder", `---\n${head}\n---\nThe body.`);

  test("a head that is never closed ends at the blank line", () => {
    const unclosed = (head) => readSkillHead("folder", `---\n${head}\n\nThe body.`);
    expect(unclosed("name: ship\ndescription: Ships")).toEqual({ name: "ship", description: "Ships" });
    expect(unclosed("name: ship\ndisable-model-invocation: true")).toBeUndefined();
  });

  test.each(["yes", "True", '"true"', "true # by hand only", "1"])("disable-model-invocation: %s", (typed) => {
    for (const description of ["Ships", "Use when: shipping"])
      expect(headOf(`description: ${description}\ndisable-model-invocation: ${typed}`)).toBeUndefined();
  });

  test.each([
    [
      "description: Use when: shipping\n  or tagging\ndisable-model-invocation: no # yet",
      "Use when: shipping or tagging",
    ],
    ["description: >\n  Ships it\nhint: a: b", "Ships it"],
    ["\x02description: Ships it", "Ships it"],
    ["description: [beta]", "[beta]"],
    ...[..."\0\x02\x18\x1f\x7f\f\u2028"].map((mark) => [`description: Ships ${mark}it`, "Ships it"]),
  ])("%j describes it as %j", (head, description) => {
    expect(headOf(head)).toEqual({ name: "folder", description });
  });
});
