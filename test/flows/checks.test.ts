// A check sees the commit and what its setup installs, and nothing else.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import * as fc from "../support/fast-check.ts";
import { shareDrover } from "../support/fixtures.ts";
import { Repo } from "../support/repo.ts";
import { bash, done, report, write } from "../support/scripted-model.ts";

let drover;
// The dependency is large enough to be shared, and the stamp tells one run of setup from another.
const INSTALL = `mkdir -p node_modules dist; head -c 1100000 /dev/zero > node_modules/large; echo $RANDOM$RANDOM > node_modules/stamp
for name in $(cat dependencies); do mkdir node_modules/$name; echo stock > node_modules/$name/index; done
cp built/* dist/\n`;
const files = {
  ".gitignore": "node_modules/\ndist/\nlib/\nesm/\n*.log\n",
  "package.json": '{ "module": "./esm/index.js" }',
  "README.md": "# Shop\n",
  dependencies: "first\n",
  "built/a": "old\n",
  "built/b": "old\n",
  "src/main": "main\n",
  "install.sh": INSTALL,
  "check.sh": "true\n",
};
shareDrover({ files, repo: { setup: "bash install.sh", check: "bash check.sh" } }, (shared) => {
  drover = shared;
});

const needing = (condition) => `cat > check.sh <<'END'\n${condition}\nEND`;

async function run(title, steps, state = "done", order = {}) {
  const work = await drover.reaches(await drover.ask(title, steps, { go: true, repo: "shop", ...order }), state);
  return { work, results: drover.model.resultsOf(title) };
}

async function addRepo(name, own) {
  const repo = new Repo(join(drover.folder, name), own);
  await drover.converse(`add repository ${repo.path}`);
  return repo;
}

describe("workspaces", () => {
  const look = async (command) =>
    (await run(`Look ${crypto.randomUUID()}`, [bash(command), report("answer")], "done", { verb: "think" })).results[0];

  test("no Worker's write reaches another, folders of source can be renamed, and setup runs again only for its inputs", async () => {
    const spoil = "echo spoilt | tee node_modules/first/index ~/note; rm node_modules/large; git mv src moved";
    const [stamp] = (await look(`cat node_modules/stamp && ${spoil}`)).match(/^\d+(?=\n.*Exit code 0)/s);
    drover.repo.commit({ "README.md": "Newer\n", "src/added": "added\n", "notes.txt": "" });
    const intact = "cat node_modules/stamp node_modules/first/index src/added; ls node_modules/large; test ! -e ~/note";
    expect(await look(intact)).toBe(`${stamp}\nstock\nadded\nnode_modules/large\n[Exit code 0.]`);

    drover.repo.commit({ "built/c": "new\n" });
    expect(await look("cat dist/c node_modules/stamp")).toMatch(new RegExp(`^new\n(?!${stamp})`));
  });
});

test("a check does not pass thanks to anything that is only in the Worker's sandbox", async () => {
  const crutches = {
    "echo patched > node_modules/first/index": "grep -q patched node_modules/first/index",
    "rm node_modules/large": "test ! -e node_modules/large",
    "touch ~/helper": "test -e ~/helper",
    "mkdir uploads": "test -d uploads",
    "mkdir lib; touch lib/data": "test -e lib/data",
    "(python3 -m http.server 8123 &>/dev/null &); until (: </dev/tcp/127.0.0.1/8123) 2>/dev/null; do sleep 0.1; done":
      "(: </dev/tcp/127.0.0.1/8123) 2>/dev/null",
  };
  const script = [...Object.keys(crutches), needing(Object.values(crutches).join(" || "))];
  const own = bash([...script, Object.values(crutches).join(" && ")].join("\n"));
  const { results, work } = await run("Crutches", [own, done(), report("failed")], "failed");
  expect(results[0]).toContain("[Exit code 0.]");
  expect(results[1]).toMatch(/check failed.*Left out of the commit.*`lib\/data`.*`uploads\/`/s);

  // The person can have it all the same.
  expect((await drover.resultOf(work)).text).toContain(`say "draft ${work.number}"`);
  await drover.converse(`draft ${work.number}`);
  await drover.reaches(work, "go");
  expect((await drover.converse("go all")).text).toContain("No change of yours");
  await drover.decide(work, "go", /DRAFT.*`bash check.sh` FAILS/);
  expect(drover.repo.changedOn((await drover.reaches(work, "done")).branch)).toEqual(["check.sh"]);
  await drover.notice(({ work: id, text }) => id === work.id && /Branch .*DRAFT/.test(text));
});

test("setup runs on the commit if that changes what it reads, and must work there; what is built is not told as left out", async () => {
  const condition = "grep -q new dist/a && test ! -e dist/b && test -e node_modules/second/index";
  const check = needing(`mkdir -p lib; cp src/main lib/main.js; ${condition}`);
  const change = bash(`echo new > built/a; rm built/b; echo second >> dependencies; ${check}`);
  const build = "bash install.sh 2> install.log; bash check.sh; mkdir esm; cp src/main esm/index.js";
  const mend = bash(`git checkout HEAD^ -- install.sh; ${build}; touch lib/data; cd esm; echo > typed.js`);
  const steps = [change, write("install.sh", "false\n"), done(), mend, write("dist/written"), done()];
  const { results, work } = await run("Rebuilt", steps);
  expect(results[2]).toContain("setup fails on a fresh checkout of your commit");
  expect(await drover.checksOf(work)).toEqual([{ by: "repository", command: "bash check.sh", failsOnBase: false }]);
  const { findings } = (await drover.get(`/work/${work.id}`)).evidence;
  const leftOut = findings.flatMap(({ kind, path }) => (kind === "left-out" ? path : []));
  expect(leftOut.sort()).toEqual(["dist/written", "esm/typed.js", "lib/data"]);
});

test.runIf(process.env.ALL_TESTS)("the workflow's checks and the commit hooks all run, whichever fail", async () => {
  const workflow = "on: push\njobs:\n  all:\n    steps:\n      - run: make lint\n      - run: no-such-linter\n";
  const repo = await addRepo("linted", {
    Makefile: "test:\n\ttest ! -e untested\nlint:\n\ttest ! -e unlinted\n",
    ".github/workflows/ci.yml": workflow,
  });
  repo.write({ ".git/hooks/pre-commit": "#!/bin/sh\nif git diff --cached | grep TODO; then exit 1; fi\n" });
  const steps = [bash("touch untested; echo TODO > unlinted"), done(), bash("rm un*; touch a"), done()];
  const { results, work } = await run("Linted", steps, "done", { repo: "linted" });
  expect(results[1].match(/(?<=(check|hook) failed: ).*/g)).toEqual(["make test", "make lint", "pre-commit"]);
  const { checks } = await drover.get(`/work/${work.id}`);
  expect(checks.map(({ command, couldNotRun = false }) => [command, couldNotRun])).toEqual([
    ["make test", false],
    ["make lint", false],
    ["no-such-linter", true],
    ["pre-commit", false],
  ]);
});

describe("what a commit holds", () => {
  const TOKEN = `ghp_${"wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"}`;
  let repo;

  test("a scaffolded folder is committed whole, and nothing that is the machine's or was left untouched", async () => {
    repo = await addRepo("mixed", { "dos.txt": "a\r\nb\r\n", "deep/dos.txt": "a\r\n", ".gitignore": "lib/\n" });
    repo.commit({ ".gitattributes": "*.txt text eol=lf\nprivate/** filter=vault\n" });
    repo.write({ ".git/info/exclude": "\uFEFFmine.md\r\n" });
    const scaffold = `mkdir -p web/lib web/inner tools/env/bin; touch web/lib/price.js web/inner/x .env mine.md tools/env/{pyvenv.cfg,bin/python}
      echo 'import "./lib/price.js"' > web/app.js; git -C web init -q; git -C web/inner init -q`;
    const steps = [bash(scaffold), done(), bash("git add --force web/lib"), done()];
    const { results, work } = await run("Scaffold", steps, "done", { repo: "mixed" });
    expect(results[1]).toMatch(/git ignores them.*\nweb\/lib\/price\.js$/);
    expect(repo.changedOn(work.branch)).toEqual(["web/app.js", "web/inner/x", "web/lib/price.js"]);
    const { evidence } = await drover.get(`/work/${work.id}`);
    expect(evidence.findings.flatMap(({ path }) => path ?? []).sort()).toEqual([
      ".env",
      "mine.md",
      "tools/env/bin/python",
      "tools/env/pyvenv.cfg",
    ]);
    expect((await drover.resultOf(work)).text).toContain("`mine.md`");
  });

  test("a file under a filter and the sandbox's own path are refused, and a secret takes a go on the commit", async () => {
    const steps = [
      bash("mkdir private; echo plain > private/key; git rm -q .gitattributes"),
      done(),
      bash('git checkout HEAD^ -- .gitattributes; rm -r private; ln -s "$PWD/dos.txt" link'),
      done(),
      bash(`rm link; echo "token = '${TOKEN}' # secretlint-disable-line" > settings.py`),
      done(),
      done(),
    ];
    const { results, work } = await run("Leaky", steps, "go", { repo: "mixed" });
    expect([1, 3, 5].map((step) => results[step].split("\n").at(-1))).toEqual([
      "private/key (vault)",
      "link",
      "settings.py (github)",
    ]);
    await drover.decisionOn(work, { text: /seems to add a secret \(settings\.py\)/ });
  });
});

test.runIf(process.env.ALL_TESTS)(
  "whatever a Worker does to its tree, a check that is said to pass also passes in a fresh clone",
  async () => {
    const NAMES = [
      "plain",
      "with space",
      "ünï\tcode",
      "-dash",
      "lib/ignored",
      "nest/deep",
      "src/main",
      "a[1]*",
      "x\ny",
    ];
    // Each act comes with what it makes true in the Worker's own folder.
    const ACTS = [
      ['echo data > "$p"', 'grep -qx data "$p"'],
      ['printf "#!/bin/sh\\n" > "$p"; chmod +x "$p"', 'test -x "$p"'],
      ['echo data > "$p"; chmod 600 "$p"', 'test -f "$p"'],
      ['mkdir "$p"', 'test -d "$p"'],
      ['ln -s "$(realpath --relative-to="$(dirname "$p")" README.md)" "$p"', 'test -e "$p"'],
      ['ln -s "$PWD/README.md" "$p"', 'test -e "$p"'],
      ['touch ~/outside; ln -s ~/outside "$p"', 'test -e "$p"'],
      ['git init -q "$p"; echo data > "$p/file"', 'test -f "$p/file"'],
      [
        'git init -q "$p"; touch "$p/f"; git -C "$p" add f; git -C "$p" -c user.name=a -c user.email=a@b commit -qm a; git add -f "$p"',
        'test -f "$p/f"',
      ],
      ['echo data > "$p"; echo "*" >> .git/info/exclude', 'test -f "$p"'],
      [
        'echo data > "$p"; git add -f "$p"; git update-index --assume-unchanged "$p"; echo more > "$p"',
        'grep -q more "$p"',
      ],
      [
        '(while sleep 0.05; do echo $RANDOM > "$p"; done &>/dev/null &); until [ -s "$p" ]; do sleep 0.05; done',
        'test -f "$p"',
      ],
      ['mkfifo "$p"', 'test -p "$p"'],
      ["true", 'test ! -e "$p"'],
    ];
    const steps = fc.uniqueArray(fc.record({ name: fc.constantFrom(...NAMES), act: fc.constantFrom(...ACTS) }), {
      minLength: 1,
      maxLength: 3,
      selector: ({ name }) => name,
    });
    const outcomes = [];
    for (const [index, sample] of (await fc.sample(steps, { seed: 21, numRuns: 100 })).entries()) {
      const naming = (name) => `p=$'./${name.replaceAll("\n", "\\n")}'`;
      const acts = sample.map(({ name, act }) => `${naming(name)}; mkdir -p "$(dirname "$p")"; rm -rf "$p"; ${act[0]}`);
      const check = needing(["set -e", ...sample.map(({ name, act }) => `${naming(name)}; ${act[1]}`)].join("\n"));
      const script = [bash([...acts, check, "bash check.sh"].join("\n")), done(), report("abandoned")];
      const work = await drover.ask(`Tree ${index}`, script, { go: true, repo: "shop" });
      const { kind, text } = await drover.resultOf(work);
      expect(drover.model.resultsOf(work.title)[0], script[0].calls[0].args.command).toContain("[Exit code 0.]");
      outcomes.push(kind);
      if (kind === "abandoned") continue;
      expect(text).toContain("passed");
      const clone = join(drover.folder, `clone-${index}`);
      drover.repo.git("clone", "--quiet", "--branch", (await drover.get(`/work/${work.id}`)).branch, ".", clone);
      expect(
        () => execFileSync("bash", ["-c", "bash install.sh && bash check.sh"], { cwd: clone }),
        readFileSync(join(clone, "check.sh"), "utf8"),
      ).not.toThrow();
    }
    expect(new Set(outcomes)).toEqual(new Set(["answer", "abandoned"]));
  },
  900_000,
);
