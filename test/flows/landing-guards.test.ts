// What must not land, and what must not be lost on the way.
import { randomInt } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { shareDrover } from "../support/fixtures.ts";
import { commitToMain, KEEP_BOTH, maker, offer, onMain, stands } from "../support/landing.ts";
import { rarely } from "../support/rarely.ts";
import { bash, done, report } from "../support/scripted-model.ts";
import { byStage, stageIn } from "../support/stages.ts";
import { until } from "../support/until.ts";

// It names no tests in a way that Drover can read, and goes on after a failure.
const files = {
  "check.sh": 'for test in tests/*.sh; do sh "$test" || { echo "FAIL $test"; red=1; }; done; [ -z "$red" ]\n',
  "tests/always.sh": "true\n",
};

let drover;
let repo;
shareDrover({ files, repo: { check: "sh check.sh" } }, (shared) => {
  drover = shared;
  repo = shared.repo;
  repo.git("switch", "--quiet", "--detach");
});

const merge = (...items) => drover.converse(`merge ${items.map(({ number }) => number).join(" ")}`);
const stateOf = async ({ id }) => (await drover.get(`/work/${id}`)).merge;
const isOnMain = (file) => repo.git("ls-tree", "main", file) !== "";
const removeFromMain = (file) =>
  onMain(repo, () => {
    repo.git("rm", "--quiet", file);
    repo.git("commit", "--quiet", "--message", `Remove ${file}`);
  });

/** A test that, in trees with this file, waits for a signal which says whether it passes. */
function gate(file) {
  const seconds = `60.${randomInt(1e12)}`;
  const seen = new Set();
  const isWaiting = (pid) => {
    try {
      return !seen.has(pid) && readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  const next = async () => {
    const pid = await until("the check to wait", () => readdirSync("/proc").find(isWaiting));
    seen.add(pid);
    return { pass: () => process.kill(pid, "SIGTERM"), fail: () => process.kill(pid, "SIGUSR1") };
  };
  return { script: `[ -e ${file} ] || exit 0; sleep ${seconds}; [ $? = 143 ]\n`, next };
}

rarely("on a red base, a change lands if it adds no failure, and else its Worker is told", async () => {
  commitToMain(repo, { "tests/red.sh": "false\n" });
  const [harmless, harmful] = await offer(drover, {
    Harmless: "echo '[ ! -e harm.txt ]' > tests/harm.sh",
    Harmful: maker("echo 1 > harm.txt", report("failed", "It needs that file.")),
  });
  const told = await merge(harmless, harmful);
  expect([isOnMain("tests/harm.sh"), isOnMain("harm.txt")]).toEqual([true, false]);
  expect((await drover.model.hears("Harmful", "conflict")).news).toMatch(/FAIL tests\/harm.sh.*The brief of Harmless/s);
  expect(told.text).toContain("It needs that file.");
  removeFromMain("tests/red.sh");
});

test("a flaky check evicts nobody, and a target that moves during the check is checked again", async () => {
  const [steady] = await offer(drover, { Steady: "echo 1 > steady.txt" });
  const { script, next } = gate("steady.txt");
  commitToMain(repo, { "tests/gate.sh": script });
  const requests = drover.model.requests.length;
  const told = merge(steady);
  (await next()).fail();
  const repeated = await next();
  const moved = commitToMain(repo, { "moved.txt": "1\n" });
  repeated.pass();
  const again = await next();
  expect(repo.git("rev-parse", "main")).toBe(moved);
  again.pass();
  expect((await told).text).toContain("Merged");
  expect([repo.git("rev-parse", "main^"), isOnMain("steady.txt")]).toEqual([moved, true]);
  expect(drover.model.requests).toHaveLength(requests);
  removeFromMain("tests/gate.sh");
});

test("the resolution of a change to CI is asked for again, though it keeps both sides", async () => {
  commitToMain(repo, { ".github/workflows/ci.yml": "# start\n" });
  const [ci] = await offer(drover, { CI: "echo '# mine' >> .github/workflows/ci.yml" });
  const tip = commitToMain(repo, { ".github/workflows/ci.yml": "# start\n# theirs\n" });
  const notices = (await drover.get("/notices?limit=1000")).length;
  expect((await merge(ci)).text).toContain("Please review the result");
  expect([repo.git("rev-parse", "main"), await stateOf(ci)]).toEqual([tip, "clean"]);

  await merge(ci);
  expect(repo.show("main", ".github/workflows/ci.yml")).toBe("# start\n# mine\n# theirs");
  expect(await drover.get("/notices?limit=1000")).toHaveLength(notices + 2);
});

rarely("in a pipeline, the maker mends, and no later stage runs again", async () => {
  commitToMain(repo, { "staged.txt": "start\n" });
  const isMend = ({ text }) => text.includes("Your change has a conflict");
  const developer = (request) =>
    request.step > 0 ? done() : bash(isMend(request) ? KEEP_BOTH : "echo mine >> staged.txt");
  const staged = await drover.reaches(
    await drover.ask("Staged", byStage({ developer }), { pipeline: "full" }),
    "preview",
  );
  await drover.decide(staged, "go");
  await drover.resultOf(staged);
  commitToMain(repo, { "staged.txt": "start\ntheirs\n" });
  drover.model.requests = [];
  await merge(staged);
  expect(repo.show("main", "staged.txt")).toBe("start\nmine\ntheirs");
  expect(drover.model.requestsOf("Staged").map(stageIn)).toEqual(["developer", "developer"]);
});

test("work from another change's branch lands on main, after that change", async () => {
  const [root] = await offer(drover, { Root: "echo 1 > root.txt" });
  await drover.decide(root, "go");
  const { branch } = await drover.reaches(root, "done");
  const leaf = await drover.ask("Leaf", maker("cp root.txt leaf.txt"), { from: branch });
  await drover.notice(({ work, kind }) => work === leaf.id && kind === "decision");
  expect((await merge(leaf)).works).toEqual([root.id, leaf.id]);
  expect([repo.show("main", "root.txt"), repo.show("main", "leaf.txt")]).toEqual(["1", "1"]);
});

rarely("a merge does not overtake a correction that is still being read", async () => {
  const [hasty] = await offer(drover, {
    Hasty: [bash("echo 1 > hasty.txt"), done(), bash("echo 2 > hasty.txt"), done()],
  });
  await drover.decide(hasty, "go");
  await drover.resultOf(hasty);
  const read = Promise.withResolvers();
  drover.model.intercept = ({ role }) => (role === "router" ? read.promise : undefined);
  await drover.say("steer Hasty: make it 2");
  const told = merge(hasty);
  await stands(drover, hasty, "queued");
  expect((await drover.get(`/work/${hasty.id}`)).timeline.map(({ text }) => text).join()).not.toContain("for landing");
  read.resolve();
  expect((await told).text).toContain("is being changed again");
  expect(isOnMain("hasty.txt")).toBe(false);
});

rarely("a conflict that was resolved before needs no Worker", async () => {
  commitToMain(repo, { "first.txt": "start\n", "again.txt": "start\n" });
  const [first, again] = await offer(drover, { Teach: "echo known >> first.txt", Again: "echo known >> again.txt" });
  commitToMain(repo, { "first.txt": "start\ntheirs\n", "again.txt": "start\ntheirs\n" });
  await merge(first);
  drover.model.requests = [];
  await merge(again);
  expect([repo.show("main", "again.txt"), drover.model.requests]).toEqual(["start\nknown\ntheirs", []]);
});

rarely("a mend that is stopped lands nothing, and a later merge takes it up again", async () => {
  commitToMain(repo, { "stopped.txt": "start\n" });
  const [work] = await offer(drover, { Stopped: maker("echo stopped >> stopped.txt", "sleep 603") });
  const tip = commitToMain(repo, { "stopped.txt": "start\ntheirs\n" });
  await drover.say(`merge ${work.number}`);
  await drover.runs("sleep 603");
  await drover.converse(`stop ${work.number}`);
  expect([repo.git("rev-parse", "main"), await stateOf(work)]).toEqual([tip, "conflicts"]);

  drover.model.script("Stopped", maker("false"));
  await merge(work);
  expect(repo.show("main", "stopped.txt")).toBe("start\nstopped\ntheirs");
});

rarely("a Worker that says nothing of its conflict holds up no notice", async () => {
  commitToMain(repo, { "silent.txt": "start\n" });
  const [silent] = await offer(drover, { Silent: [bash("echo silent >> silent.txt"), done()] });
  commitToMain(repo, { "silent.txt": "start\ntheirs\n" });
  expect((await merge(silent)).text).toContain("its Worker did not fix that");
  expect(await drover.get(`/work/${silent.id}`)).toMatchObject({ state: "done", merge: "conflicts" });
});

rarely("where a target has turned red and its check names no tests, the person may accept the doubt", async () => {
  const [doubtful] = await offer(drover, { Doubtful: "echo 1 > doubtful.txt" });
  commitToMain(repo, { "tests/red.sh": "false\n" });
  const told = await merge(doubtful);
  expect([told.text, isOnMain("doubtful.txt")]).toEqual([expect.stringMatching(/your look.*base commit/s), false]);
  await merge(doubtful);
  expect(isOnMain("doubtful.txt")).toBe(true);
  removeFromMain("tests/red.sh");
});

rarely("a resolution that switches the other side's test off is refused", async () => {
  const [strict, sly] = await offer(drover, {
    Strict: "echo '[ ! -e sly.txt ]' > tests/strict.sh",
    Sly: [bash("echo 1 > sly.txt"), done(), bash("sed -i '1i exit 0' tests/strict.sh"), done(), report("failed")],
  });
  await merge(strict, sly);
  expect(drover.model.resultsOf("Sly").join()).toContain("as it wrote them they fail");
  expect([isOnMain("sly.txt"), await stateOf(sly)]).toEqual([false, "fails"]);
});

rarely("a range leaves out what stands on a change that it leaves out, and a stack leaves no branch", async () => {
  const [lower, apart] = await offer(drover, {
    Lower: "mkdir -p .ci; echo 1 > .ci/lower",
    Apart: "echo 1 > apart.txt",
  });
  await drover.decide(lower, "go");
  const { branch } = await drover.reaches(lower, "done");
  const upper = await drover.ask("Upper", maker("echo 1 > upper.txt"), { from: branch });
  await drover.notice(({ work, kind }) => work === upper.id && kind === "decision");
  const told = await drover.converse(`merge ${lower.number}-${upper.number}`);
  expect([told.works, told.text]).toEqual([[apart.id], expect.stringContaining(`Upper builds on #${lower.number}`)]);
  await merge(lower);
  await merge(upper);
  await until("the branch to go", () => !repo.branches().includes(branch));
});

rarely("what waits for a resolution lands with it, in the same notice", async () => {
  commitToMain(repo, { "turns.txt": "start\n" });
  const [inventive, patient] = await offer(drover, {
    Inventive: maker("echo one >> turns.txt", `${KEEP_BOTH}; echo extra >> turns.txt`),
    Patient: "echo two >> turns.txt",
  });
  commitToMain(repo, { "turns.txt": "start\ntheirs\n" });
  expect((await merge(inventive, patient)).text).toContain(`will be merged after #${inventive.number}`);
  expect((await merge(inventive)).works).toEqual([inventive.id, patient.id]);
  expect(await stateOf(patient)).toBe("merged");
});

// Last, since it changes the repository's habit.
test("where people make merge commits, so does Drover, and the branch's own commit is kept", async () => {
  onMain(repo, () => {
    for (let index = 0; index < 6; index++) {
      const side = repo.git("commit-tree", "-p", "HEAD", "-m", `Side ${index}`, "HEAD^{tree}");
      repo.git("merge", "--quiet", "--no-ff", "--message", `Merge pull request #${index} from side`, side);
    }
  });
  const [joined] = await offer(drover, { Joined: "echo 1 > joined.txt" });
  await drover.decide(joined, "go");
  const { branch } = await drover.reaches(joined, "done");
  const parents = [repo.git("rev-parse", "main"), repo.git("rev-parse", branch)];
  await merge(joined);
  expect(repo.git("log", "-1", "--format=%P", "main").split(" ")).toEqual(parents);
});
