// Routine changes land by the owner's rule.

import { expect, test } from "vitest";
import { DAY } from "../support/clock.ts";
import { shareDrover } from "../support/fixtures.ts";
import { CHECKED_FILES, commitToMain, maker, onMain, stands, startAll } from "../support/landing.ts";
import { rarely } from "../support/rarely.ts";
import { call, done } from "../support/scripted-model.ts";
import { PEOPLE } from "../support/team.ts";
import { until } from "../support/until.ts";

let drover;
let repo;
const options = {
  files: { ...CHECKED_FILES, "README.md": "# Shop\n" },
  repo: { check: "sh check.sh" },
  config: { people: PEOPLE },
  hasClock: true,
};
shareDrover(options, (shared) => {
  drover = shared;
  repo = shared.repo;
  repo.git("switch", "--quiet", "--detach");
});

const WORDS = "Merge routine changes in shop.";
const QUICK = `start ${encodeURIComponent('{"pipeline":"quick"}')}`;
const prose = (title) => maker(`echo '${title}' > ${title}.md`);
const ask = (title, steps = prose(title), more = {}) => drover.ask(title, steps, { pipeline: "quick", ...more });
const notices = async (pattern) => (await drover.get("/notices?limit=1000")).filter(({ text }) => pattern.test(text));
const rules = async () => (await drover.get("/rules")).map(({ text }) => text);
const proposals = async () => (await drover.get("/decisions")).filter(({ kind }) => kind === "merge-rule");

/** Resolves to the work item that `send` starts with the words that it is given. */
async function askBy(title, send) {
  drover.model.script(title, prose(title));
  await send(`${QUICK}: ${title}`);
  return drover.workTitled(title);
}

async function makeRule() {
  await drover.converse(WORDS);
  for (const { id } of await proposals()) await drover.api("POST", `/decisions/${id}`, { answer: "go" });
}

async function isOffered(work) {
  await drover.offerOf(work);
  expect(await drover.reaches(work, "go")).toMatchObject({ merge: "clean" });
  expect(repo.git("branch", "--list", `*${work.id.slice(-4)}`)).toBe("");
}

/** Keeps the Worker from its `done` until the returned function is called. */
function gated(title) {
  const { promise, resolve } = Promise.withResolvers();
  return [(request) => (request.step === 0 ? prose(title)(request) : promise.then(() => done())), resolve];
}

rarely(
  "the rule is offered once, with the numbers, to an owner who has been assessed and whose record supports it",
  async () => {
    const items = [];
    for (const title of ["A", "B", "C", "D", "E", "F"]) items.push(await ask(`Note${title}`));
    for (const work of items) await drover.offerOf(work);
    const last = items.pop();
    await drover.converse(`merge all except ${last.number}`);
    await stands(drover, items.at(-1), "merged");
    expect(await proposals()).toEqual([]);

    const question = { situation: "Case", options: ["a", "b", "c"], right: 0, reasoning: "So.", cites: ["README.md"] };
    drover.model.script("Write a lesson on the architecture of shop", [
      call("write_lesson", { overview: "A shop.", questions: [question, question, question] }),
    ]);
    await drover.converse("learn shop/architecture");
    await drover.notice(({ text }) => text.includes("how well do you think"));
    for (const word of ["3", "a", "b", "c"]) await drover.converse(word);
    await drover.converse(`merge ${last.number}`);
    const [offer, ...more] = await proposals();
    expect([offer.text, more]).toEqual([
      expect.stringMatching(/last 6 routine changes in shop unaltered, and 0 of/),
      [],
    ]);
    await drover.api("POST", `/decisions/${offer.id}`, { answer: "no" });
    expect(await rules()).toEqual([]);
  },
);

test("only the owner's own words and yes make the rule, with no model, and it covers no earlier work", async () => {
  const byMember = await drover.post("dev", WORDS, { mention: true });
  expect((await drover.answerTo(byMember)).text).toContain("Only the owner");
  expect((await drover.converse("merge routine changes in shed")).text).toContain('no repository "shed"');
  expect(drover.model.requests).toEqual([]);
  await drover.answerTo(await drover.say(WORDS, { relayed: true }));
  expect(await proposals()).toEqual([]);

  const [steps, finish] = gated("Earlier");
  const earlier = await ask("Earlier", steps);
  expect((await drover.converse(WORDS)).text).toContain("Merge routine changes in shop?");
  expect(await rules()).toEqual([]);
  await makeRule();
  expect(await rules()).toEqual(["Merge routine changes in shop"]);
  expect((await drover.converse(WORDS)).text).toContain("already stands");
  finish();
  await isOffered(earlier);
});

test("routine changes land with no offer and no notice, and one digest a day gives each with its revert", async () => {
  await makeRule();
  drover.model.script("Own", prose("Own"));
  const { stdout, code } = await drover.cli(["send", "--wait", `${QUICK}: Own`]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/owner's rule merges it.*Own is merged into main/s)]);
  const own = await drover.workTitled("Own");
  const members = await askBy("Members", (text) => drover.post("dev", text, { mention: true }));
  await stands(drover, members, "merged");
  expect(repo.show("main", "Members.md")).toBe("Members");
  for (const work of [own, members])
    expect((await drover.noticesOf(work)).map(({ kind }) => kind)).toEqual(["acceptance"]);

  await drover.restart();
  await drover.clock.advance(DAY);
  await drover.notice(({ text }) => text.startsWith("Daily digest"));
  await drover.clock.advance(DAY);
  await drover.converse("status");
  const [forOwner, forMember, ...more] = await notices(/^Daily digest/);
  expect(forOwner).toMatchObject({ works: [own.id, members.id] });
  expect(forOwner.text).toContain(`Members (main in shop, for dev): "revert ${members.number}" undoes it.`);
  expect([forMember.works, more]).toEqual([[members.id], []]);
});

test("what is not routine, or not a member's own open request, or held, is offered as ever", async () => {
  await makeRule();
  const unproven = await ask("Unproven", maker("echo 'exit 0' > tool.sh"));
  const stacked = await ask("Stacked", prose("Stacked"), { after: unproven.id });
  const relayed = await askBy("Relayed", (text) => drover.say(text, { relayed: true }));
  const secret = await askBy("Secret", (text) => drover.post("dev", text, { private: true, room: "dm" }));
  const [[heldSteps, finishHeld], [steeredSteps, finishSteered]] = [gated("Held"), gated("Steered")];
  const [held, steered] = [await ask("Held", heldSteps), await ask("Steered", steeredSteps)];
  expect((await drover.converse(`hold ${held.number}`)).text).toContain("without a new word");
  await drover.api("POST", `/decisions/${(await drover.decisionOn(steered)).id}`, { answer: "go" });
  await drover.answerTo(await drover.say("steer Steered: One more thing", { relayed: true }));
  finishHeld();
  finishSteered();
  for (const work of [unproven, stacked, relayed, secret, held, steered]) await isOffered(work);

  await drover.decide(held, "go");
  expect(await drover.reaches(held, "done")).toMatchObject({ merge: "clean" });
});

test("a mend that needs judgement takes the change away from the rule", async () => {
  await makeRule();
  const { promise: moved, resolve } = Promise.withResolvers();
  const steps = maker("echo ours > README.md", "echo neither > README.md");
  const work = await ask("Clash", (request) =>
    request.step === 1 ? moved.then(() => steps(request)) : steps(request),
  );
  await drover.notice((notice) => notice.work === work.id);
  commitToMain(repo, { "README.md": "theirs\n" });
  resolve();
  expect((await drover.offerOf(work)).text).toContain("neither");
  await drover.converse("status");
  expect((await drover.noticesOf(work)).map(({ kind }) => kind)).toEqual(["acceptance", "decision"]);
  expect(repo.show("main", "README.md")).toBe("theirs");
  expect(repo.show((await drover.get(`/work/${work.id}`)).branch, "README.md")).toBe("ours");
  await drover.converse(`merge ${work.number}`);
  expect(repo.show("main", "README.md")).toBe("neither");
});

test("a revert suspends the rule, which its owner hears once, and the same words resume it", async () => {
  await makeRule();
  const work = await stands(drover, await ask("Regretted"), "merged");
  await drover.converse(`revert ${work.number}`);
  const revert = await drover.workTitled('Revert "Regretted"');
  await isOffered(revert);
  await drover.converse(`merge ${revert.number}`);
  await isOffered(await ask("Meanwhile"));
  expect(await rules()).toEqual([expect.stringContaining(`suspended by the revert of #${work.number}`)]);
  expect((await notices(/is suspended/)).map(({ text }) => text)).toEqual([
    expect.stringContaining('say "merge routine changes in shop"'),
  ]);
  await makeRule();
  await stands(drover, await ask("Resumed"), "merged");
});

test("a revert made with git stops the very next change, even one that is queued", async () => {
  await makeRule();
  await stands(drover, await ask("Undone"), "merged");
  const [steps, finish] = gated("Next");
  const next = await ask("Next", steps);
  onMain(repo, () => repo.git("revert", "--no-edit", "HEAD"));
  finish();
  await drover.notice(({ text }) => /is suspended: #\d+ Undone, which it merged, has been reverted/.test(text));
  await drover.notice(({ work, kind }) => work === next.id && kind !== "acceptance");
  expect(repo.git("log", "-1", "--format=%s", "main")).toMatch(/^Revert/);
  await drover.converse(`merge ${next.number}`);
  expect(repo.show("main", "Next.md")).toBe("Next");
});

test.runIf(process.env.ALL_TESTS)("a revert in other words is noticed days later", async () => {
  await makeRule();
  await stands(drover, await ask("Quietly"), "merged");
  await drover.clock.advance(3 * DAY);
  onMain(repo, () => {
    repo.git("rm", "--quiet", "Quietly.md");
    repo.git("commit", "--quiet", "-m", "Not this");
  });
  await until("the rule to be suspended", async () => {
    await drover.clock.advance(DAY / 2);
    return (await rules())[0].includes("suspended");
  });
});

test.runIf(process.env.ALL_TESTS)("of one message's tasks, the summary has only those that need a person", async () => {
  await makeRule();
  const [plain, other] = await startAll(drover, {
    Plain: { task: prose("Plain"), pipeline: "quick" },
    Other: { task: "echo 'exit 0' > other.sh", pipeline: "quick" },
  });
  expect((await drover.offerOf(other)).works ?? [other.id]).toEqual([other.id]);
  await stands(drover, plain, "merged");
});

test.runIf(process.env.ALL_TESTS)(
  "a go in advance, a conflict that code resolves and a crash do not stop it",
  async () => {
    await makeRule();
    commitToMain(repo, { "CHANGELOG.md": "# Changes\n- old\n" });
    const items = [];
    for (const title of ["First", "Second"])
      items.push(await ask(title, maker(`sed -i '1a - ${title}' CHANGELOG.md`), { go: title === "First" }));
    await until("one to be queued", async () =>
      (await drover.get(`/work/${items[0].id}`)).merge?.match(/queued|merged/),
    );
    await drover.restart();
    for (const work of items) await stands(drover, work, "merged");
    expect(repo.show("main", "CHANGELOG.md").split("\n").sort()).toEqual(["# Changes", "- First", "- Second", "- old"]);
  },
);

test("a rule that has been removed merges nothing", async () => {
  await makeRule();
  await drover.api("DELETE", `/rules/${(await drover.get("/rules"))[0].id}`);
  await isOffered(await ask("Afterwards"));
});
