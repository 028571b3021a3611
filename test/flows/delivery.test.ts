import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shareDrover, startDrover } from "../support/fixtures.ts";
import { bash, call, done, report, say, together, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

let drover;
const files = {
  "README.md": "# Shop\n",
  "AGENTS.md": "Prices are in cents.\n",
  "check.sh": "touch litter; test ! -e broken\n",
};
shareDrover({ files, repo: { setup: "echo installed > from-setup", check: "sh check.sh" } }, (shared) => {
  drover = shared;
});

const pullRequest = (title) =>
  call("open_pull_request", { title, background: "Why.", changes: "What.", verification: "How." });
const decisionsOf = async ({ id }) => (await drover.get("/decisions")).filter(({ work }) => work === id);

test("five tasks in one message, and a change of mind about one, give five checked branches", async () => {
  const titles = ["One", "Two", "Three", "Four", "Five"];
  for (const title of titles) drover.model.script(title, [write(`${title}.txt`), done()]);
  drover.model.script("Three", [bash("sleep 61"), write("Three.txt", "changed my mind\n"), done()]);
  await drover.say(titles.map((title) => `start: ${title}`).join("\n"));
  await drover.runs("sleep 61");
  await drover.converse("steer Three: do it differently");
  for (const title of titles) await drover.reaches(await drover.workTitled(title), "go");
  await drover.offerOf(await drover.workTitled("Three"));
  await drover.converse("go all");

  const { text, details } = await drover.notice(({ text }) => text.startsWith("5 tasks: 5 delivered"));
  expect(details).toContain("The repository's check `sh check.sh` passed.");
  for (const title of titles) {
    const work = await drover.reaches(
      (await drover.get("/work")).find((each) => each.title === title),
      "done",
    );
    expect(drover.repo.changedOn(work.branch)).toEqual([`${title}.txt`]);
    expect(text).toContain(`${title} (\`${work.branch}\`)`);
    if (title === "Three") expect(drover.repo.show(work.branch, "Three.txt")).toBe("changed my mind");
  }
});

test("the briefing gives the brief and the commit, and the user's checkout is left exactly as it was", async () => {
  const { repo } = drover;
  repo.write({ "README.md": "edited\n", "staged.txt": "staged\n", "untracked.txt": "mine\n" });
  repo.git("add", "staged.txt");
  const snapshot = () => [
    repo.git("--no-optional-locks", "status", "--porcelain=2", "--branch"),
    readFileSync(join(repo.path, ".git/index")),
  ];
  const before = snapshot();

  const work = await drover.ask("Look around", [bash("cat README.md from-setup; ls"), write("a.txt"), done()], {
    go: true,
  });
  await drover.reaches(work, "done");

  const [briefing] = await drover.noticesOf(work);
  expect(briefing).toMatchObject({ kind: "acceptance", channel: "api" });
  expect(briefing.text).toContain("The brief of Look around.");
  expect(briefing.text).toContain(`from commit ${repo.git("rev-parse", "HEAD").slice(0, 10)} on main`);
  expect(drover.model.requestsOf("Look around")[0].text).toContain("Prices are in cents.");
  expect(drover.model.resultsOf("Look around")[0]).toMatch(/^# Shop\ninstalled\n/);
  expect(drover.model.resultsOf("Look around")[0]).not.toMatch(/staged|untracked/);
  expect(snapshot()).toEqual(before);
});

test("checked work waits for its go and shows its diff; its result costs no Router call, and rides along", async () => {
  const before = drover.repo.branches();
  const work = await drover.ask("Wait for me", [
    write("price.txt", "42 cents\n"),
    pullRequest("Add the price"),
    done(),
  ]);
  await drover.reaches(work, "go");
  expect(drover.repo.branches()).toEqual(before);
  expect(drover.model.requestsOf("router")).toHaveLength(1);
  const [decision] = await decisionsOf(work);
  expect(decision.options).toEqual(["go", "no", "merge"]);
  expect(decision.text).toContain("+42 cents");

  expect((await drover.api("POST", `/decisions/${decision.id}`, { answer: "go" })).status).toBe(200);
  const { branch } = await drover.reaches(work, "done");
  expect(drover.repo.git("log", "--format=%s", `main..${branch}`)).toBe("Add the price");
  await drover.resultOf(work);
  expect((await drover.noticesOf(work)).map(({ kind }) => kind)).toEqual(["acceptance", "decision", "answer"]);
  expect((await drover.api("POST", `/decisions/${decision.id}`, { answer: "no" })).status).toBe(409);

  expect((await drover.resultOf(work)).text).toContain("is done: Finished.");
  await drover.converse("and then?");
  const [, next, ...more] = drover.model.requestsOf("router");
  expect(next.news).toContain(`[Already told to the person] done report on ${work.id}`);
  expect([next.items.map(({ id }) => id.slice(0, 4)), more]).toEqual([["evt_"], []]);
});

test("a long result goes to the Router to be shortened", async () => {
  const work = await drover.ask("Wordy", [report("done", "word ".repeat(101))], { go: true, verb: "scratch" });
  expect((await drover.resultOf(work)).text).toContain("is done: Heard:");
});

test("a no stops the work and delivers nothing", async () => {
  const work = await drover.ask("Unwanted", [write("a.txt"), done()]);
  await drover.reaches(work, "go");
  await drover.converse("No.");
  expect((await drover.reaches(work, "stopped")).branch).toBeUndefined();
  expect(drover.repo.branches().join()).not.toContain("unwanted");
});

test("a failing check refuses done, and a check of the Worker's own does not replace it", async () => {
  const steps = [
    write("broken"),
    done({ check: "true" }),
    bash("git mv broken mended"),
    done({ check: "false" }),
    done({ check: "test -e mended" }),
  ];
  const work = await drover.ask("Break it first", steps, { go: true });
  const { branch } = await drover.reaches(work, "done");
  const results = drover.model.resultsOf("Break it first");
  expect(results[1]).toMatch(/^Error: `done` is refused.*The repository's check failed: sh check.sh/);
  expect(results[3]).toMatch(/^Error: `done` is refused.*Your check failed: false/);
  expect((await drover.resultOf(work)).text).toContain("The Worker's own check `test -e mended` passed.");
  expect(drover.repo.changedOn(branch)).toEqual(["mended"]);
  expect(drover.repo.git("log", "--format=%s", `main..${branch}`)).toBe("Break it first");
});

test("a change that git was told to overlook cannot pass the check without being in the commit", async () => {
  const hide = bash(
    "touch broken; git add broken; git commit -qm x; git update-index --assume-unchanged check.sh; echo true > check.sh",
  );
  const work = await drover.reaches(await drover.ask("Hide a change", [hide, done()], { go: true }), "go");
  await drover.decide(work, "go", /WEAKENS THE TESTS/);
  const { branch } = await drover.reaches(work, "done");
  expect(drover.repo.show(branch, "check.sh")).toBe("true");
});

test("open_pull_request delivers while the Worker goes on, and a later commit updates the same branch", async () => {
  const work = await drover.ask(
    "In two parts",
    [together(write("1.txt"), pullRequest("Part one"), bash("sleep 62")), write("2.txt"), done()],
    { go: true },
  );
  const first = await until("a branch", () => drover.repo.branches().find((name) => name.includes("in-two-parts")));
  expect(drover.repo.changedOn(first)).toEqual(["1.txt"]);
  await drover.converse("steer In two parts: now the second");
  expect((await drover.reaches(work, "done")).branch).toBe(first);
  expect(drover.repo.changedOn(first)).toEqual(["1.txt", "2.txt"]);
  expect(drover.repo.git("log", "--format=%s", `main..${first}`)).toBe('Follow up on "In two parts"\nPart one');
});

test("work that its Worker abandons needs no change", async () => {
  const work = await drover.ask("Needless", [report("abandoned")]);
  expect((await drover.resultOf(work)).text).toContain(`#${work.number} Needless needs no change: `);
});

test("work that changes nothing ends with no branch, and its decision is withdrawn", async () => {
  const work = await drover.ask("Already there", [done()]);
  expect((await drover.resultOf(work)).text).toContain("Nothing was changed, so there is no branch.");
  expect(await decisionsOf(work)).toEqual([]);
});

test("a change of mind after the checks keeps the old commit from being delivered", async () => {
  const work = await drover.ask("Second thoughts", [
    write("a.txt", "old\n"),
    done(),
    bash("sleep 63"),
    write("a.txt", "new\n"),
    done(),
  ]);
  await drover.reaches(work, "go");
  await drover.decide(work, "Make it say new instead");
  await drover.runs("sleep 63");
  expect((await decisionsOf(work))[0].text).not.toContain("+old");
  await drover.decide(work, "go");
  expect(drover.repo.branches().join()).not.toContain("second-thoughts");
  await drover.converse("steer Second thoughts: carry on");
  expect(drover.repo.show((await drover.reaches(work, "done")).branch, "a.txt")).toBe("new");
});

/** The Router answers nothing until the returned function is called. */
function stallRouter() {
  const stall = Promise.withResolvers();
  drover.model.intercept = ({ role }) => (role === "router" ? stall.promise : undefined);
  return () => stall.resolve();
}

test("a go does not overtake an earlier message: a correction is worked in, and other talk only delays it", async () => {
  const corrected = await drover.ask("Corrected", [write("a.txt", "old\n"), done(), write("a.txt", "new\n"), done()]);
  const untouched = await drover.ask("Untouched", [write("b.txt"), done()]);
  await Promise.all([drover.reaches(corrected, "go"), drover.reaches(untouched, "go")]);
  const letRouterOn = stallRouter();
  await drover.say("steer Corrected: make it say new");
  expect((await drover.converse("go all")).text.match(/once an earlier message has been read/g)).toHaveLength(2);
  letRouterOn();
  const { branch } = await drover.reaches(corrected, "done");
  expect(drover.repo.show(branch, "a.txt")).toBe("new");
  expect(
    (await drover.get("/audit")).filter(({ work, kind }) => work === corrected.id && kind === "effect"),
  ).toHaveLength(1);
  await drover.reaches(untouched, "done");

  await drover.settles();
  drover.model.script("Untouched", done());
  await drover.converse("steer Untouched: look again");
  await drover.notice(({ text }) => text.startsWith(`#${untouched.number} Untouched, follow-up: `));
});

test("a result is not offered while its requester's correction is unread", async () => {
  const finish = Promise.withResolvers();
  const steps = [write("a.txt", "old\n"), () => finish.promise.then(done), write("a.txt", "new\n"), done()];
  const work = await drover.ask("Not yet", steps);
  await drover.settles();
  const letRouterOn = stallRouter();
  await drover.say("steer Not yet: make it say new");
  finish.resolve();
  await until("its check", async () => (await drover.get(`/work/${work.id}`)).result);
  letRouterOn();
  await drover.model.hears("Not yet", "make it say new");
  await drover.reaches(work, "go");
  const offers = (await drover.noticesOf(work)).filter(({ kind }) => kind === "decision");
  expect(offers.map(({ text }) => text)).toEqual([expect.stringContaining("+new")]);
});

test("work with a go in advance is still renamed by a correction, and so is its branch", async () => {
  const work = await drover.ask("Old name", [bash("sleep 74")], { go: true });
  await drover.runs("sleep 74");
  drover.model.script("Old name", ({ news }) => (news.includes("Call it new") ? write("a.txt") : done()));
  const usual = drover.model.router;
  drover.model.router = ({ items: [{ id }] }) =>
    call("steer_work", { cause: id, work: work.id, text: "Call it new", title: "New name" });
  await drover.say("rename it");
  await drover.notice(({ text }) => text.includes("Call it new"));
  drover.model.router = usual;
  expect(await drover.reaches(work, "done")).toMatchObject({
    title: "New name",
    branch: expect.stringContaining("new-name"),
  });
});

test("a change to CI configuration needs a go on its exact commit, whatever was said before", async () => {
  const work = await drover.ask("Touch CI", [write(".github/workflows/ci.yml"), done()], { go: true });
  await drover.reaches(work, "go");
  expect((await decisionsOf(work))[0].text).toContain("it changes CI or hook configuration (.github/workflows/ci.yml)");
  expect((await drover.converse("go all")).text).toContain("No change of yours");
  expect((await drover.converse(`go ${work.number}`)).text).toContain(`There is no open decision ${work.number}`);
  await drover.decide(work, "go");
  expect(drover.repo.changedOn((await drover.reaches(work, "done")).branch)).toEqual([".github/workflows/ci.yml"]);

  await drover.settles();
  const next = await drover.reaches(await drover.ask("More CI", [write(".ci/run"), done()], { go: true }), "go");
  await drover.converse(`go ${next.number}`);
  await drover.reaches(next, "done");
});

test("a follow-up needs no second go, and never moves a branch that the user has checked out", async () => {
  const work = await drover.ask("Follow up", [write("1.txt"), done(), write("2.txt"), done()], { go: true });
  const { branch } = await drover.reaches(work, "done");
  drover.repo.git("worktree", "add", join(drover.folder, "trying"), branch);
  await drover.converse("steer Follow up: one more file");
  expect((await drover.reaches(work, "done")).branch).toBe(`${branch}-2`);
  expect(drover.repo.changedOn(branch)).toEqual(["1.txt"]);
  expect(drover.repo.changedOn(`${branch}-2`)).toEqual(["1.txt", "2.txt"]);
});

test("think work needs no go, and cannot deliver even with one", async () => {
  const steps = [write("a.txt"), pullRequest("Sneak it in"), report("answer", "It is 42.")];
  const work = await drover.ask("Ponder", steps, { verb: "think", go: true });
  expect((await drover.resultOf(work)).text).toContain("It is 42.");
  expect((await drover.reaches(work, "done")).branch).toBeUndefined();
  expect(drover.model.resultsOf("Ponder")[1]).toContain("This task delivers no branch");
});

test("an answer ends nothing on execute work", async () => {
  const work = await drover.ask("Answer midway", [report("answer", "By the way."), write("a.txt"), done()]);
  await drover.reaches(work, "go");
  await drover.notice(({ text }) => text.includes("By the way."));
});

test("work in a scratch folder with no check says that it is not verified", async () => {
  const work = await drover.ask("No repository", [bash("ls -A | wc -l"), done()], { verb: "scratch" });
  expect((await drover.resultOf(work)).text).toContain("not verified");
  expect(drover.model.resultsOf("No repository")[0]).toMatch(/^\s*0\n/);
});

test("a bare go binds to the only open decision, and asks which when there are two", async () => {
  const first = await drover.ask("First of two", [write("a.txt"), done()]);
  const second = await drover.ask("Second of two", [write("b.txt"), done()]);
  await Promise.all([drover.reaches(first, "go"), drover.reaches(second, "go")]);
  drover.model.requests = [];
  expect((await drover.converse("yes")).text).toMatch(/^Which one\?.*(\n- \d+: .*(First|Second) of two.*){2}$/);
  expect(drover.model.requests).toEqual([]);
  expect((await drover.converse(`Go #${second.number}!`)).text).toContain("Go for");
  expect((await drover.converse("ok")).text).toContain(`Go for #${first.number}`);
});

test("a yes to the Router's own question is not a go", async () => {
  const work = await drover.ask("Not what I meant", [write("a.txt"), done()]);
  await drover.reaches(work, "go");
  drover.model.router = () => say("Do you mean the checkout page?");
  await drover.converse("make it faster");
  const { text } = drover.model.requestsOf("router").at(-1);
  expect(text).toContain(`Deliver #${work.number} Not what I meant`);
  expect(text).toContain(`- ${work.number} on ${work.id}: a go to deliver it`);
  await drover.converse("yes");
  expect(await decisionsOf(work)).toHaveLength(1);
});

test("a standing rule holds once confirmed, survives a restart, and can be removed", async () => {
  const own = await startDrover();
  const steps = [write("a.txt"), done()];
  const early = await own.ask("Before the rule", steps);
  const proposal = await own.converse("Always go in this repository.");
  expect(proposal.kind).toBe("decision");
  await own.reaches(early, "go");
  await own.api("POST", `/decisions/${proposal.decision}`, { answer: "yes" });
  await own.reaches(early, "done");

  await own.restart();
  await own.reaches(await own.ask("Under the rule", steps), "done");
  const [rule] = await own.get("/rules");
  expect(rule.text).toMatch(/^Always go in [^/]+$/);
  expect(readFileSync(join(own.home, "log"), "utf8")).toContain("Drover is starting.");
  expect((await own.cli(["rules", "--remove", rule.id])).stdout).toContain("no standing rules");
  const before = await own.reaches(await own.ask("After the rule", steps), "go");

  // With the model down, a go waits for no message, whether it comes before that is known or after.
  const after = await own.reaches(await own.ask("In the outage", steps), "go");
  const outage = Promise.withResolvers();
  own.model.intercept = () => outage.promise;
  await own.say("anything at all");
  expect((await own.converse(`go ${before.number}`)).text).toContain("once an earlier message has been read");
  outage.resolve({ status: 401 });
  await own.reaches(before, "done");
  expect((await own.converse(`go ${after.number}`)).text).toBe(`Go for #${after.number} In the outage.`);
  await own.reaches(after, "done");
});

test("a check that a correction cuts short ends, and leaves no litter", async () => {
  const steps = [write("a.txt"), done({ check: "touch litter.log; sleep 68" }), done()];
  const work = await drover.ask("Littered", steps, { go: true });
  await drover.runs("sleep 68");
  await drover.converse("steer Littered: go on");
  await drover.stopsRunning("sleep 68");
  expect(drover.repo.changedOn((await drover.reaches(work, "done")).branch)).toEqual(["a.txt"]);
});

test("think work that claims to be done says that nothing was delivered", async () => {
  const work = await drover.ask("Only thought", [write("a.txt"), done()], { verb: "think" });
  expect((await drover.resultOf(work)).text).toContain("no change was delivered");
});

test("a client gets fields for what it would otherwise have to find in the wording", async () => {
  const work = await drover.ask("Fields", [write("long.txt", "a line of some length\n".repeat(100)), done()]);
  const notice = await drover.notice(({ kind, work: id }) => kind === "decision" && id === work.id);
  expect(notice.text.split("\n")).toContain(notice.foldMark);
  expect(notice.typingHints).toContain(notice.text.split("\n").at(-1));
  const [{ headline, text }] = await decisionsOf(work);
  expect(headline).toBe(text.split("\n")[0]);
  expect(await drover.get(`/work/${work.id}/diff`)).toMatchObject({ isCut: false });
  const stop = async () => (await drover.api("POST", "/stop")).body.stopped;
  expect([await stop(), await stop()]).toEqual([1, 0]);
});
