// What a Worker does to installed files is in no commit, so no check may pass by it.
import { expect, test } from "vitest";
import { shareDrover } from "../support/fixtures.ts";
import { bash, call, done, report, together, write } from "../support/scripted-model.ts";

let drover;
const files = {
  ".gitignore": "node_modules/\n.tmp/\n",
  dependencies: "first\n",
  "install.sh":
    "mkdir -p .tmp; touch .tmp/data; for name in $(cat dependencies); do mkdir -p node_modules/$name; echo stock > node_modules/$name/index; done\n",
  "check.sh": 'echo "In $PWD"; echo run >> ~/checks; true\n',
};
shareDrover({ files, repo: { setup: "sh install.sh", check: "sh check.sh" } }, (shared) => {
  drover = shared;
});

const needing = (condition) => write("check.sh", `echo "In $PWD"; echo run >> ~/checks; ${condition}\n`);

test.each([
  [
    "an edit",
    "echo patched > node_modules/first/index; touch -t 200001010000 node_modules/first/index",
    "grep patched node_modules/first/index",
  ],
  ["a removal", "rm -r node_modules/first", "test ! -e node_modules/first"],
  ["an undeclared dependency", "mkdir -p web/node_modules; touch web/node_modules/x", "test -e web/node_modules/x"],
  ["a dependency in its home", "mkdir -p ~/.local/lib; touch ~/.local/lib/x", "test -e ~/.local/lib/x"],
  ["a cache", "mkdir node_modules/.cache; touch node_modules/.cache/x", "test -e node_modules/.cache/x"],
])("a check does not pass thanks to %s", async (title, change, condition) => {
  const steps = [together(needing(condition), bash(`${change}; sh check.sh`)), done(), report("abandoned")];
  await drover.reaches(await drover.ask(`By ${title}`, steps, { go: true }), "abandoned");
  const [, own, refusal] = drover.model.resultsOf(`By ${title}`);
  expect(own).toContain("[Exit code 0.]");
  expect(refusal).toContain("The repository's check failed");
  // Caches alone cost no fresh copy.
  expect(refusal).toMatch(title === "a cache" ? /In \S+\/wrk_/ : /In \S+\/try_.*ran in a fresh copy/s);
});

test("a dependency that the commit declares is installed for its check", async () => {
  const steps = [
    needing("test -e node_modules/second/index"),
    bash("echo second >> dependencies; sh install.sh"),
    done(),
  ];
  const { text } = await drover.resultOf(await drover.ask("Declared", steps, { go: true }));
  expect(text).toContain("`sh check.sh` passed");
});

test("a file that setup made and the tests write to is there for the check", async () => {
  const steps = [needing("test -e .tmp/data"), bash("echo row >> .tmp/data"), done()];
  await drover.reaches(await drover.ask("Fixture", steps, { go: true }), "done");
});

test("a check that passes only with the old dependencies takes a go on its commit", async () => {
  const steps = [write("install.sh", "false\n"), bash("echo newer > node_modules/first/index"), done()];
  await drover.reaches(await drover.ask("Unsettable", steps, { go: true }), "go");
  await drover.notice(({ text }) => text.includes("its check ran with the base commit's dependencies"));
});

test("a command finds only itself by its own text", async () => {
  await drover.resultOf(
    await drover.ask("Alone", [bash("exec grep -ls own-text /proc/[0-9]*/cmdline"), report("answer")], {
      verb: "think",
    }),
  );
  expect(drover.model.resultsOf("Alone")[0].match(/cmdline/g)).toHaveLength(1);
});

test("a check that has failed for a pull request is not run again for the `done` behind it, but is for the next", async () => {
  const pull = call("open_pull_request", { title: "Broken", background: "a", changes: "b", verification: "c" });
  const count = bash("wc -l < ~/checks");
  const steps = [
    together(needing("[ $(wc -l < ~/checks) -gt 1 ] || sleep 1.01; false"), bash("rm -f ~/checks")),
    pull,
    () => drover.runs("sleep 1.01").then(() => done()),
    count,
    done(),
    count,
    report("abandoned"),
  ];
  await drover.reaches(await drover.ask("Twice", steps), "abandoned");
  const results = drover.model.resultsOf("Twice").slice(3);
  const refused = expect.stringContaining("check failed");
  expect(results).toEqual([refused, expect.stringMatching(/^1\n/), refused, expect.stringMatching(/^2\n/)]);
});
