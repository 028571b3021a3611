import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prepareDrover, shareDrover } from "../support/fixtures.ts";
import { writeFiles } from "../support/repo.ts";
import { bash, call, done, report, write } from "../support/scripted-model.ts";

const DATA = process.env.DROVER_TEST_DATA;

const skill = (name, description, body = `The steps of ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;
const load = (name) => call("skill", { name });

let drover;
const files = {
  "CLAUDE.md": "Write tests first.\n",
  "api/AGENTS.md": "The API speaks JSON.\n",
  "api/CLAUDE.md": "Superseded.\n",
  "api/routes.js": "// routes\n",
  ".claude/skills/release/SKILL.md": skill("release", "Cuts a release: tags, then notes"),
  ".agents/skills/windows/SKILL.md": Buffer.from(
    `\uFEFF${skill("windows", "Saved by Notepad").replaceAll("\n", "\r\n")}`,
    "utf16le",
  ),
  ".agents/skills/manual/SKILL.md": "---\nname: manual\ndescription: By hand\ndisable-model-invocation: true\n---\n",
};
shareDrover({ files }, (shared) => {
  drover = shared;
  drover.useHome({
    ".claude/skills/greet/SKILL.md": skill("greet", "Says hello", "Run scripts/hello."),
    ".claude/skills/greet/scripts/hello": "#!/bin/sh\necho hello from the skill\n",
    ".claude/skills/greet/.env": "KEY=private\n",
  });
});

async function run(on, ...steps) {
  const title = `Skills ${crypto.randomUUID()}`;
  await on.reaches(await on.ask(title, [...steps, report("answer")], { verb: "think" }), "done");
  return { briefing: on.model.requestsOf(title)[0].text, results: on.model.resultsOf(title) };
}

test("skills are listed by name and description, and loaded with their scripts only when asked for", async () => {
  const runScript = ({ results }) => bash(`cd ${/is in (\S+),/.exec(results[0])[1]} && scripts/hello && ls -A`);
  const { briefing, results } = await run(drover, load("release"), load("greet"), runScript, load("unknown"));

  for (const line of ["release: Cuts a release: tags, then notes", "windows: Saved by Notepad", "greet: Says hello"])
    expect(briefing).toContain(`- ${line}`);
  expect(briefing).not.toMatch(/The steps of|By hand/);
  expect(results[0]).toContain("The steps of release.");
  expect(results[2]).toContain("hello from the skill");
  expect(results[2]).not.toContain(".env");
  expect(results[3]).toContain('no skill "unknown"');
});

test("CLAUDE.md counts where it is alone, and a nested AGENTS.md comes once, with the first file under it", async () => {
  const read = call("read", { path: "api/routes.js" });
  const { briefing, results } = await run(drover, read, read);
  expect(briefing).toContain("Write tests first.");
  expect(briefing).not.toContain("The API speaks JSON.");
  expect(results.map((result) => result.includes("The API speaks JSON."))).toEqual([true, false]);
  expect(briefing + results.join()).not.toContain("Superseded.");
});

test.runIf(process.env.ALL_TESTS)(
  "a procedure that was worked out twice is offered, and once saved is a skill until it is removed",
  async () => {
    const procedure = { name: "seed-database", description: "Fill the test database", steps: "Run bin/seed twice." };
    const offers = async () => (await drover.get("/decisions")).filter(({ kind }) => kind === "skill");
    await drover.reaches(await drover.ask("First", [write("a"), done({ procedure })], { go: true }), "done");
    expect(await offers()).toEqual([]);
    await drover.reaches(await drover.ask("Second", [write("b"), done({ procedure })], { go: true }), "done");
    const offer = await drover.decision(({ kind }) => kind === "skill");
    expect((await run(drover)).briefing).not.toContain("seed-database");

    await drover.api("POST", `/decisions/${offer.id}`, { answer: "go" });
    expect((await run(drover, load("seed-database"))).results[0]).toContain("Run bin/seed twice.");
    const { stdout } = await drover.cli(["skills", "--remove", "seed-database", "--json"]);
    expect(JSON.parse(stdout).items.map(({ name }) => name)).toEqual(["greet"]);
  },
);

// They are not in this repository: DROVER_TEST_DATA names their folder.
test.runIf(DATA && process.env.ALL_TESTS)("published skills and a long AGENTS.md reach a Worker whole", async () => {
  const folder = join(DATA, "skills-and-agents");
  const published = globSync("*/*/SKILL.md.sample", { cwd: folder }).map((path) => ({
    name: path.split("/")[1],
    content: readFileSync(join(folder, path), "utf8"),
  }));
  const guide = readFileSync(join(folder, "openai_openai-agents-python/AGENTS.md.sample"), "utf8");
  const placed = (some, place) =>
    Object.fromEntries(some.map(({ name, content }) => [`${place}/${name}/SKILL.md`, content]));
  const own = await prepareDrover({
    files: { "AGENTS.md": guide, ...placed(published.slice(0, 3), ".claude/skills") },
  });
  own.useHome({});
  writeFiles(own.home, placed(published.slice(3), "skills"));
  const { briefing, results } = await run(await own.start(), ...published.map(({ name }) => load(name)));

  expect(published).toHaveLength(6);
  expect(briefing).toContain(guide.trim());
  for (const [index, { name, content }] of published.entries()) {
    expect(briefing).toContain(`- ${name}: ${/^description: "?(.{30})/m.exec(content)[1]}`);
    expect(results[index]).toContain(content.trim());
  }
});
