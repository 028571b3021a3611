// From many branches to a merged main, for one word.
import { describe, expect, test } from "vitest";
import { shareDrover } from "../support/fixtures.ts";
import { addOrigin, CHECKED_FILES, commitToMain, maker, offer, onMain, stands } from "../support/landing.ts";
import { rarely } from "../support/rarely.ts";
import { bash, done, report } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const options = (landing) => ({
  files: CHECKED_FILES,
  repo: { check: "sh check.sh" },
  config: {
    people: { lead: { role: "owner", api: "lead" }, colleague: { role: "member", api: "colleague" } },
    landing,
  },
});

let drover;
let repo;
const share = (landing) =>
  shareDrover(options(landing), (shared) => {
    drover = shared;
    repo = shared.repo;
    repo.git("switch", "--quiet", "--detach");
  });

const numbersOf = (...items) => items.map(({ number }) => number).join(" ");
const merge = (...items) => drover.converse(`merge ${numbersOf(...items)}`);
const stateOf = async ({ id }) => (await drover.get(`/work/${id}`)).merge;
const countNotices = async () => (await drover.get("/notices?limit=1000")).length;

describe("the queue", () => {
  share({ ahead: false, lookSeconds: 36_000 });

  test("one word lands all that is ready, with no model, for one notice, and tidies up", async () => {
    const entry = (name) => `echo ${name} > ${name}.txt; sed -i '1a - ${name}' CHANGELOG.md`;
    commitToMain(repo, { "CHANGELOG.md": "# Changes\n- old\n" });
    const [one, two, three] = await offer(drover, { One: entry("one"), Two: entry("two"), Three: entry("three") });
    expect((await drover.decisionOn(one)).options).toEqual(["go", "no", "merge"]);
    const [notices, requests] = [await countNotices(), drover.model.requests.length];

    const told = await drover.converse(`merge all except ${three.number}`);
    expect(told).toMatchObject({
      works: [one.id, two.id],
      text: expect.stringContaining(`#${three.number} Three was excepted`),
    });
    expect(repo.show("main", "CHANGELOG.md")).toBe("# Changes\n- one\n- two\n- old");
    expect(
      repo.git("log", "-2", "--format=%s %an %(trailers:key=Co-authored-by,separator=%x2C)", "main").split("\n"),
    ).toEqual(["Two", "One"].map((title) => `${title} Drover Co-authored-by: Developer <developer@localhost>`));
    await until(
      "the tidying",
      () => repo.branches().length === 0 && !drover.hasWorkspace(one) && !drover.hasWorkspace(two),
    );
    expect([await stateOf(one), await stateOf(two)]).toEqual(["merged", "merged"]);
    expect((await drover.get("/status")).changes).toMatchObject([{ id: three.id, merge: "clean" }]);
    expect([await countNotices(), drover.model.requests.length]).toEqual([notices + 1, requests]);
    expect(
      (await drover.get("/audit"))
        .filter(({ work }) => work === one.id)
        .map(({ text }) => text)
        .join(),
    ).toMatch(/Said merge.*was merged into main/);
  });

  test("of a bad pair, one lands with the others, and the other goes back to its Worker", async () => {
    const [needs, fine, breaks] = await offer(drover, {
      Needs: "echo '[ ! -e old.txt ]' > tests/needs.sh",
      Fine: "echo fine > fine.txt",
      Breaks: maker("echo old > old.txt", "mv old.txt new.txt"),
    });
    const told = await merge(needs, fine, breaks);
    expect([await stateOf(needs), await stateOf(fine), await stateOf(breaks)]).toEqual(["merged", "merged", "clean"]);
    expect((await drover.model.hears("Breaks", "conflict")).news).toMatch(/FAIL tests\/needs.sh.*The brief of Needs/s);
    expect(told.text).toMatch(/New in.*new\.txt/s);

    await drover.decide(breaks, "merge", { kind: "merge" });
    await stands(drover, breaks, "merged");
    expect(repo.show("main", "new.txt")).toBe("old");
  });

  test("a resolution that keeps both sides lands unasked, and those that add lines are asked for at once", async () => {
    commitToMain(repo, { "list.txt": "start\n" });
    const append = (word) => `echo ${word} >> list.txt`;
    const rewrite = (words) => `printf '%s\\n' start a b ${words} > list.txt`;
    const [a, b, c, d, e] = await offer(drover, {
      A: append("a"),
      B: append("b"),
      C: maker(append("c"), "sed -i -E '/^(<{7}|={7}|>{7})/d' list.txt; echo extra >> list.txt"),
      D: maker(append("d"), rewrite("c extra d more")),
      E: maker(append("e"), rewrite("c extra d more e")),
    });
    const told = await merge(a, b, c, d, e);
    expect(repo.show("main", "list.txt").split("\n").sort()).toEqual(["a", "b", "start"]);
    expect(told.details ?? told.text).toMatch(/\+extra.*\+more/s);
    expect((await drover.model.hears("B", "conflict")).news).toMatch(
      /The brief of A.*list.txt:\nAt line 2:\n<{7} HEAD\nb\n={7}\na\n>{7} .*\+a.*\+b/s,
    );

    await drover.converse("merge all");
    expect(repo.show("main", "list.txt").split("\n")).toEqual(["start", "a", "b", "c", "extra", "d", "more", "e"]);
    expect((await drover.model.hears("E", "conflict")).news).toMatch(
      /brief of D.*brief of C.*brief of B.*, A\. To read/s,
    );
    expect(drover.model.requestsOf("D").filter(({ news }) => news.includes("has a conflict"))).toHaveLength(1);
  });

  test("a resolution that drops the other side's test, or leaves markers, is refused", async () => {
    const [first, second] = await offer(drover, {
      First: "echo 1 > shared.txt; echo 'grep -q 1 shared.txt' > tests/shared.sh",
      Second: [
        bash("echo 2 > shared.txt; echo true > tests/shared.sh"),
        done(),
        done(),
        bash("git checkout --ours shared.txt tests/shared.sh"),
        done(),
        report("failed", "They contradict each other."),
      ],
    });
    const told = await merge(first, second);
    expect(drover.model.resultsOf("Second").join()).toMatch(
      /still have the markers.*dropped tests that the other side added/s,
    );
    expect(told.text).toContain("They contradict each other.");
    expect(await drover.get(`/work/${second.id}`)).toMatchObject({
      state: "done",
      result: "Finished.",
      merge: "conflicts",
    });
    expect(repo.show("main", "shared.txt")).toBe("1");
    await drover.converse(`drop ${second.number}`);
    expect((await drover.get("/status")).changes).toEqual([]);
  });

  test("only the owner merges, never in advance, and a change to CI only by its number", async () => {
    const [ci] = await offer(drover, { CI: "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml" });
    const busy = await drover.ask("Busy", [bash("sleep 602")]);
    expect((await drover.api("POST", "/merges", { work: [ci.id, busy.id] })).status).toBe(409);
    expect((await drover.converse("merge all")).text).toMatch(/CI is sensitive.*Busy is not finished/s);
    const idle = await drover.ask("Idle", () => new Promise(() => {}));
    expect((await merge(busy, ci, idle)).text).toMatch(
      /^Nothing was merged.*Busy has no checked.*Idle has no checked/s,
    );
    await drover.converse(`drop ${idle.number}`);
    expect(await stateOf(ci)).toBe("clean");

    await drover.decide(ci, "go");
    await drover.reaches(ci, "done");
    expect(
      (await drover.answerTo(await drover.post("colleague", `merge ${ci.number}`, { mention: true }))).text,
    ).toContain("only the owner");
    expect((await drover.api("POST", "/merges", { work: [ci.id] })).status).toBe(202);
    await stands(drover, ci, "merged");
  });

  test("a checked-out branch is not moved, and new work starts from what has landed beside it", async () => {
    const [early] = await offer(drover, { Early: "echo early > early.txt" });
    repo.git("switch", "--quiet", "main");
    const head = repo.git("rev-parse", "main");
    expect((await merge(early)).text).toContain("git merge drover/landed");
    expect([repo.git("rev-parse", "main"), repo.git("status", "--porcelain")]).toEqual([head, ""]);

    repo.commit({ "own.txt": "own\n" });
    const [late] = await offer(drover, { Late: "cat early.txt own.txt > late.txt" });
    repo.commit({ "more.txt": "more\n" });
    repo.git("switch", "--quiet", "--detach");
    await merge(late);
    expect([repo.show("main", "late.txt"), repo.show("main", "more.txt")]).toEqual(["early\nown", "more"]);
  });

  test("a revert is made with no model, and lands like any change", async () => {
    const [regret] = await offer(drover, { Regret: "echo regret > regret.txt" });
    await merge(regret);
    const requests = drover.model.requests.length;
    await drover.say(`revert ${regret.number}`);
    const revert = await drover.reaches(await drover.workTitled('Revert "Regret"'), "go");
    await merge(revert);
    expect(repo.git("ls-tree", "main", "regret.txt")).toBe("");
    expect(drover.model.requests).toHaveLength(requests);
  });

  test("with an origin, main is pushed there, and a push that is refused is told", async () => {
    const origin = addOrigin(repo);
    const [pushed, refused] = await offer(drover, { Pushed: "echo 1 > pushed.txt", Refused: "echo 1 > refused.txt" });
    const local = repo.git("rev-parse", "main");
    await merge(pushed);
    expect([repo.git("-C", origin, "show", "main:pushed.txt"), repo.git("rev-parse", "main")]).toEqual(["1", local]);

    repo.write({ "../shop-origin.git/hooks/pre-receive": "#!/bin/sh\necho 'main is protected'; exit 1\n" });
    expect((await merge(refused)).text).toContain("main is protected");
    expect(await stateOf(refused)).not.toMatch(/queued|merged/);
  });
});

describe("ahead of the person", () => {
  share({ ahead: true, lookSeconds: 1 });

  test("an offer that the target breaks is mended in place, and a merge for the older commit holds", async () => {
    commitToMain(repo, { "notes.txt": "start\n" });
    const [quiet] = await offer(drover, { Quiet: "echo mine >> notes.txt" });
    const [{ id, commit }, notices] = [await drover.decisionOn(quiet), await countNotices()];
    commitToMain(repo, { "notes.txt": "start\ntheirs\n" });
    await stands(drover, quiet, "clean", (work) => work.commit !== commit && work.waitingOn === "go");
    expect(await drover.decisionOn(quiet)).toMatchObject({
      id,
      commit: (await drover.get(`/work/${quiet.id}`)).commit,
    });
    expect(await countNotices()).toBe(notices);

    await merge(quiet);
    expect(repo.show("main", "notes.txt")).toBe("start\nmine\ntheirs");
  });

  rarely("a result that conflicts is mended before it is offered, and one that cannot be says so", async () => {
    commitToMain(repo, { "moving.txt": "start\n" });
    const moved = Promise.withResolvers();
    const late = (script) => async (request) => (request.step === 1 ? moved.promise.then(done) : script(request));
    const offered = offer(drover, {
      Mended: late(maker("echo mended >> moving.txt")),
      Stuck: late(maker("echo stuck >> moving.txt", report("question", "Which?"))),
    });
    for (const title of ["Mended", "Stuck"]) await drover.model.hears(title, "Exit code 0");
    commitToMain(repo, { "moving.txt": "start\ntheirs\n" });
    moved.resolve();
    const [mended, stuck] = await offered;
    expect([mended.merge, stuck.merge]).toEqual(["clean", "conflicts"]);
    expect((await drover.noticesOf(stuck)).map(({ kind }) => kind)).toEqual(["acceptance", "answer"]);
    expect((await drover.offerOf(stuck)).text).toContain("conflicts with its target");
    expect((await drover.decisionOn(stuck)).text).toContain("conflicts with main in moving.txt");
  });

  rarely("a mend that nobody asked for ends at the task's cap, with no notice", async () => {
    commitToMain(repo, { "costly.txt": "start\n" });
    const runaway = { ...bash("true"), usage: { prompt_tokens: 20_000_000, completion_tokens: 1 } };
    const [costly] = await offer(drover, { Costly: maker("echo costly >> costly.txt", runaway) });
    const notices = await countNotices();
    commitToMain(repo, { "costly.txt": "start\ntheirs\n" });
    await drover.model.hears("Costly", "conflict");
    await stands(drover, costly, "conflicts", ({ waitingOn }) => waitingOn === "go");
    expect(await countNotices()).toBe(notices);
  });

  rarely("ready changes are checked together, and merges that people make themselves are noticed", async () => {
    const items = await offer(drover, {
      Squashed: "echo a > same.txt",
      Picked: "echo 1 > picked.txt",
      Rival: maker("echo b > same.txt", report("failed")),
    });
    const [squashed, picked, rival] = items;
    await stands(drover, rival, "clean", ({ together }) => together === "conflicts");
    expect((await drover.converse("status")).text).toContain(
      `#${squashed.number} and #${picked.number} merge and pass together. #${rival.number} conflicts with #${squashed.number}.`,
    );
    await drover.say("go all");
    const [first, second, third] = await Promise.all(items.map((work) => drover.reaches(work, "done")));
    onMain(repo, () => {
      repo.git("merge", "--squash", first.branch);
      repo.git("commit", "--quiet", "--message", "In other words (#12)");
      repo.commit({ "same.txt": "changed again\n" });
      repo.git("cherry-pick", second.branch);
    });
    for (const work of [squashed, picked]) await stands(drover, work, "merged");
    await stands(drover, rival, "conflicts");
    repo.git("branch", "-D", third.branch);
    await stands(drover, rival, undefined);
  });

  rarely("when the target turns red, the change that did it is found, and its revert is offered", async () => {
    const [innocent, guilty] = await offer(drover, {
      Innocent: "echo 1 > innocent.txt",
      Guilty: "echo 1 > guilty.txt",
    });
    await merge(guilty, innocent);
    commitToMain(repo, { "tests/guilty.sh": "[ ! -e guilty.txt ]\n" });
    const revert = await drover.reaches(await drover.workTitled('Revert "Guilty"'), "go");
    expect((await drover.get(`/work/${revert.id}/diff`)).files).toEqual(["guilty.txt"]);
    await merge(revert);
    expect(await stateOf(revert)).toBe("merged");
  });
});
