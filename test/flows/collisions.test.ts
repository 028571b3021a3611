// What a Worker is shown when its edit could not be merged with another's.
import { expect, test } from "vitest";
import { shareDrover } from "../support/fixtures.ts";
import { commitToMain } from "../support/landing.ts";
import { bash, call, done, report, together, write } from "../support/scripted-model.ts";
import { PEOPLE } from "../support/team.ts";

const LINES = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";
const names = ["live", "checked", "moved", "stacked", "private", "linked", "union"];
const files = {
  ...Object.fromEntries(names.map((name) => [`${name}/file.txt`, LINES])),
  "CHANGELOG.md": "# Changes\n- old\n",
  ".gitattributes": "union/* merge=union\n",
};
let drover;
shareDrover({ files, repo: { check: "true" }, config: { people: PEOPLE } }, (shared) => {
  drover = shared;
  drover.repo.git("switch", "--quiet", "--detach");
});

const edit = (name, old, text) => call("edit", { path: `${name}/file.txt`, old, new: text });
const atWork = async (title, calls, order) =>
  drover.reaches(await drover.ask(title, [together(...calls), report("question", "And now?")], order), "question");
const checked = async (title, calls, order) =>
  drover.reaches(await drover.ask(title, [together(...calls), done()], order), order?.go ? "done" : "go");
/** The results of these calls, by a Worker that then gives up. */
async function resultsOf(title, calls, order) {
  await drover.reaches(await drover.ask(title, [together(...calls), report("abandoned")], order), "abandoned");
  return drover.model.resultsOf(title).slice(0, calls.length);
}
const QUIET = expect.stringMatching(/^(Edited|Wrote) \S+$/);

test("an edit that collides comes back with those lines and the other's brief, once for each place", async () => {
  const entry = (name) => write("CHANGELOG.md", `# Changes\n- ${name}\n- old\n`);
  const rival = await atWork("Shout", [
    edit("live", "one", "ÖNE"),
    edit("live", "seven", "SEVEN"),
    edit("union", "one", "ONE"),
    entry("shout"),
  ]);
  const results = await resultsOf("Count", [
    edit("live", "four", "4"),
    edit("live", "one", "1"),
    edit("live", "two", "2"),
    call("edit", { path: "$PWD/live/file.txt", old: "seven", new: "7" }),
    edit("union", "one", "1"),
    entry("count"),
  ]);
  const shown = (lines) => expect.stringContaining(`\n${lines}\n\`\`\``);
  expect(results).toEqual([
    QUIET,
    shown("```\n--- before\none\n--- theirs\nÖNE\n--- yours\n1"),
    QUIET,
    shown("```\n--- before\nseven\n--- theirs\nSEVEN\n--- yours\n7"),
    QUIET,
    QUIET,
  ]);
  expect(results[1]).toContain(`collides with #${rival.number} Shout`);
  expect(results[1]).toContain((await drover.get(`/work/${rival.id}`)).brief);
  expect(results[1]).not.toMatch(/conflict/i);
});

test("what a command has edited counts once it is checked, and no longer once it is dropped", async () => {
  const rival = await checked("By sed", [bash("sed -i s/one/ONE/ checked/file.txt")], { go: true });
  expect(await resultsOf("Before", [edit("checked", "one", "1")])).toEqual([expect.stringContaining("theirs\nONE")]);
  await drover.api("POST", `/work/${rival.id}/drop`);
  expect(await resultsOf("After", [edit("checked", "one", "1")])).toEqual([QUIET]);
});

test("what the target has gained since the other began is not held against it", async () => {
  await checked("Earlier", [edit("moved", "seven", "SEVEN")]);
  commitToMain(drover.repo, { "moved/file.txt": LINES.replace("one", "uno") });
  expect(await resultsOf("Later", [edit("moved", "uno", "1"), edit("moved", "seven", "7")])).toEqual([
    QUIET,
    expect.stringContaining("theirs\nSEVEN"),
  ]);
});

test("a change does not collide with those that it stands on", async () => {
  const first = await checked("Ground", [edit("stacked", "one", "ONE")], { go: true });
  const second = await checked("Floor", [edit("stacked", "ONE", "Uno")], { go: true, after: first.id });
  expect(await resultsOf("Roof", [edit("stacked", "Uno", "1")], { after: second.id })).toEqual([QUIET]);
});

test("private work is not shown to the team's, and a link in the other's clone is not followed", async () => {
  drover.model.script("Secret", [edit("private", "one", "ONE"), report("question", "And now?")]);
  await drover.post("lead", "start: Secret", { private: true });
  await drover.reaches(await drover.workTitled("Secret"), "question");
  drover.model.script("Open", [edit("private", "one", "1"), report("abandoned")]);
  await drover.post("lead", "start: Open", { mention: true });
  await drover.reaches(await drover.workTitled("Open"), "abandoned");
  expect(drover.model.resultsOf("Open")[0]).toEqual(QUIET);

  drover.repo.write({ "elsewhere/file.txt": "not for Workers\n" });
  await atWork("Link", [
    edit("linked", "one", "ONE"),
    bash(`rm -r linked; ln -s ${drover.repo.path}/elsewhere linked`),
  ]);
  expect(await resultsOf("Follow", [edit("linked", "one", "1")])).toEqual([QUIET]);
});
