// Changes that are made on top of each other, with no person in between.
import { expect, test } from "vitest";
import { shareDrover } from "../support/fixtures.ts";
import { after, CHECKED_FILES, maker, offer, onMain, stands, startAll } from "../support/landing.ts";
import { rarely } from "../support/rarely.ts";
import { bash, done, report } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

let drover;
let repo;
shareDrover(
  { files: CHECKED_FILES, repo: { check: "sh check.sh" }, config: { landing: { lookSeconds: 1 } } },
  (shared) => {
    drover = shared;
    repo = shared.repo;
    repo.git("switch", "--quiet", "--detach");
  },
);

const detailOf = ({ id }) => drover.get(`/work/${id}`);
const filesOf = async ({ id }) =>
  [...(await drover.get(`/objects/${id}`)).text.matchAll(/^diff --git a\/(\S+)/gm)].map(([, file]) => file);
const noticesSince = async (count) => (await drover.get("/notices?limit=1000")).slice(count);
const countNotices = async () => (await noticesSince(0)).length;

/** A Worker that runs `first`, and `then` when it is corrected. */
const corrected =
  (first, then) =>
  ({ step, news }) =>
    step === 0 ? bash(first) : news.includes("A new message") ? bash(then) : done();

test("a diamond starts from one answer, speaks once, and lands with its top", async () => {
  const before = await countNotices();
  const [root, left, right, top] = await offer(drover, {
    Root: "echo root > root.txt",
    Left: after("Root", "cp root.txt left.txt"),
    Right: after("Root", "cp root.txt right.txt"),
    Top: after(["Left", "Right"], "cat left.txt right.txt > top.txt"),
  });
  const ids = [root, left, right, top].map(({ id }) => id);
  expect(await noticesSince(before)).toMatchObject([
    { kind: "acceptance", works: ids },
    { kind: "answer", works: ids },
  ]);
  expect(repo.branches()).toEqual([]);
  expect([await filesOf(left), await filesOf(top)]).toEqual([["left.txt"], ["top.txt"]]);
  expect((await drover.decisionOn(top)).text).toContain(
    `builds on #${root.number}, #${left.number} and #${right.number}`,
  );

  expect((await drover.converse(`merge ${top.number}`)).works.toSorted()).toEqual(ids.toSorted());
  expect(repo.show("main", "top.txt")).toBe("root\nroot");
  expect(repo.git("log", "-4", "--format=%s", "main").split("\n")).toEqual(["Top", "Right", "Left", "Root"]);
});

rarely("a corrected parent's children are checked again, and only the one that breaks wakes its Worker", async () => {
  const [library, user, bystander] = await offer(drover, {
    Library: corrected(
      "echo 'greet() { echo hi; }' > lib.sh; echo oops > oops.txt",
      "sed -i s/greet/hello/ lib.sh; rm oops.txt",
    ),
    User: after("Library", maker("echo '. ./lib.sh; greet' > tests/user.sh", "sed -i s/greet/hello/ tests/user.sh")),
    Bystander: after("User", "echo by > by.txt"),
  });
  const before = await countNotices();
  await drover.say("steer Library: call it hello");
  const summary = await until("the summary", async () => (await noticesSince(before)).find(({ works }) => works));
  expect(summary.works).toEqual([library.id, user.id]);
  expect(drover.model.requestsOf("Bystander")).toHaveLength(2);
  expect(await filesOf(user)).toEqual(["tests/user.sh"]);

  await drover.converse("merge all");
  expect((await detailOf(bystander)).merge).toBe("merged");
  expect(repo.show("main", "tests/user.sh")).toContain("hello");
  expect(repo.git("log", "--all", "--format=%h", "--", "oops.txt")).toBe("");
});

test("a child goes out after its parent, on its branch, and moves to main once a person has squashed that", async () => {
  const [first, second] = await offer(drover, {
    First: "echo 1 > first.txt",
    Second: after("First", "echo 2 > second.txt"),
  });
  expect((await drover.converse(`go ${second.number}`)).text).toContain(`after #${first.number}`);
  await drover.api("POST", "/stop");
  await drover.api("POST", "/resume");
  await drover.reaches(second, "stack");
  expect(repo.branches()).toEqual([]);
  await drover.decide(first, "go");
  const [{ branch: lower }, { branch: upper }] = [
    await drover.reaches(first, "done"),
    await drover.reaches(second, "done"),
  ];
  expect(repo.git("rev-parse", `${upper}^`)).toBe(repo.git("rev-parse", lower));

  onMain(repo, () => {
    repo.git("merge", "--squash", lower);
    repo.git("commit", "--message", "Squashed");
  });
  await stands(
    drover,
    second,
    "clean",
    ({ standsOn, state, base }) => !standsOn && state === "done" && base.commit === repo.git("rev-parse", "main"),
  );
  expect(repo.git("diff", "--name-only", `main...${upper}`)).toBe("second.txt");
  expect(drover.model.requestsOf("Second")).toHaveLength(2);
  await drover.converse(`merge ${second.number}`);
});

test("what follows a failure waits and is said to, and a refused parent's change does not land with its child", async () => {
  const [broken, waiting, refused, child] = await startAll(drover, {
    Broken: [report("failed", "No way.")],
    Waiting: after("Broken", "echo w > waiting.txt"),
    Refused: "echo r > refused.txt",
    Child: after("Refused", "echo c > child.txt"),
  });
  expect((await drover.offerOf(child)).text).toContain(`Waiting waits for #${broken.number}`);
  expect((await drover.converse(`no ${refused.number}`)).text).toContain(`#${child.number} cannot go on`);
  await drover.reaches(child, "stack");
  expect((await drover.converse(`merge ${child.number}`)).text).toContain("Nothing was merged");

  const before = await countNotices();
  await drover.say(`resume ${waiting.number} ${child.number}`);
  await until("the summary", async () =>
    (await noticesSince(before)).find(({ works }) => works?.includes(child.id) && works.includes(waiting.id)),
  );
  await drover.converse("merge all");
  expect(repo.git("ls-tree", "--name-only", "main", "child.txt", "refused.txt", "waiting.txt")).toBe(
    "child.txt\nwaiting.txt",
  );
});

rarely("of two parents that conflict, the later is mended onto the earlier before their child starts", async () => {
  const [red, blue, both] = await offer(drover, {
    Red: "echo red > colours.txt",
    Blue: "echo blue > colours.txt",
    Both: after(["Red", "Blue"], "sort colours.txt > sorted.txt"),
  });
  expect([(await detailOf(blue)).standsOn, (await detailOf(both)).standsOn]).toEqual([[red.number], [blue.number]]);
  await drover.converse("merge all");
  expect(repo.show("main", "sorted.txt")).toBe("blue\nred");
});

rarely("a child that cannot be made to fit its changed parent fails, and is not offered", async () => {
  const [, child] = await offer(drover, {
    Maker: corrected("echo 1 > made.txt", "mv made.txt moved.txt"),
    Needer: after("Maker", maker("echo '[ -e made.txt ]' > tests/needer.sh", report("failed", "It is gone."))),
  });
  await drover.say("steer Maker: move it");
  await drover.notice(({ text }) => text.includes("Needer failed: It is gone."));
  expect((await drover.get("/decisions")).filter(({ work }) => work === child.id)).toEqual([]);
});

test("no other Worker can read a private parent's commit", async () => {
  const [parent] = await offer(drover, {
    Secret: "echo s > secret.txt",
    Follower: after("Secret", "cp secret.txt copy.txt"),
  });
  const { commit } = await detailOf(parent);
  await drover.reaches(
    await drover.ask("Stranger", [bash(`git cat-file -t ${commit} || echo absent`), report("abandoned")]),
    "abandoned",
  );
  expect(drover.model.resultsOf("Stranger")[0]).toContain("absent");
});
