import { existsSync, readdirSync, readFileSync } from "node:fs";
import { getPriority } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prepareDrover, shareDrover, startDrover } from "../support/fixtures.ts";
import { Repo, writeFiles } from "../support/repo.ts";
import { bash, call, done, obedientRouter, report, say, write } from "../support/scripted-model.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { until } from "../support/until.ts";
import { basic, serveFolder } from "../support/web-server.ts";

const server = (port, body) => `node -e 'require("http").createServer((q, r) => r.end(${body})).listen(${port})'`;
const SETTINGS = {
  served: {
    copy: "test.key",
    env: { CACHE_URL: "http://127.0.0.1:$CACHE_PORT" },
    services: { cache: { run: server("process.env.CACHE_PORT", "process.cwd()"), port: 6400 } },
    check: 'test "$(curl -fsS $CACHE_URL)" = "$PWD"',
  },
  cached: {
    setup:
      'echo rewritten > README.md; echo run >> ~/runs; mkdir deps; echo clean | tee deps/lib > ~/cache; echo "$PWD" > deps/where; ln -s "$PWD/deps/lib" deps/link',
  },
  slow: { setup: "sleep 101" },
  generated: { setup: "mkdir -p 'app/[id]' gen; touch 'app/[id]/types *.ts' gen/made.js; nice > gen/nice" },
  broken: { setup: "echo $RANDOM$RANDOM > stamp; echo No such package; exit 1", check: "cat stamp" },
};

let drover;
const repos = {};
shareDrover({}, (shared) => {
  drover = shared;
  for (const [name, settings] of Object.entries(SETTINGS)) {
    repos[name] = new Repo(join(drover.folder, name), { "README.md": "Hi\n" });
    drover.configure({ repos: { ...drover.config.repos, [name]: { path: repos[name].path, ...settings } } });
  }
});

const change = [write("a.txt"), done()];
const questionsOf = async (own) => (await own.get("/notices")).filter(({ text }) => text.startsWith("Give Workers"));

async function addRepo(name, files) {
  const repo = new Repo(join(drover.folder, name), files);
  expect((await drover.converse(`Add repository ${repo.path}.`)).text).toContain(`Added ${name}.`);
  return repo;
}

async function serveGreeting(...logins) {
  const folder = temporaryFolder();
  writeFiles(folder, { hello: "hello" });
  return serveFolder(folder, ...logins);
}

test("a repository's check is found, tried and saved, with no question", async () => {
  await addRepo("plain", { "package.json": JSON.stringify({ scripts: { test: "echo tested" } }) });
  const work = await drover.ask("Find the check", change, { go: true, repo: "plain" });
  expect(await drover.checksOf(work)).toEqual([{ by: "repository", command: "npm test", failsOnBase: false }]);
  expect((await drover.cli(["repos"])).stdout).toMatch(/plain:\n {2}path: .*\n {2}check: npm test/);
  expect(await questionsOf(drover)).toEqual([]);
});

test("a host, a file and a port are asked for in one question, for all waiting work, and the answer is kept", async () => {
  const [remote, local] = [await serveGreeting(), await serveGreeting()];
  const own = await startDrover({
    files: { ".gitignore": ".env*\n" },
    repo: {
      setup: `curl -fsS --noproxy '' http://${remote}/hello > fetched`,
      check: '. ./.env && curl -fsS "$API/hello" && test -s fetched',
    },
  });
  own.repo.write({ ".env": `API=http://${local}\n`, ".env.production": "LIVE=1\n" });
  const work = [await own.ask("One", change, { go: true }), await own.ask("Two", change, { go: true })];
  for (const each of work) await own.reaches(each, "repository");
  expect(own.model.requestsOf("worker")).toEqual([]);
  const [{ text }] = await own.get("/decisions");
  expect(text.split("\n").filter((line) => line.startsWith("- "))).toEqual([
    `- Reach ${remote}`,
    "- Copy from your checkout, where models can read it: .env",
    `- Reach what runs on this machine on port ${local.split(":")[1]}`,
  ]);

  await own.converse("go");
  for (const each of work) expect(own.repo.changedOn((await own.reaches(each, "done")).branch)).toEqual(["a.txt"]);
  await own.restart();
  expect(await own.checksOf(await own.ask("Three", change, { go: true }))).toMatchObject([
    { by: "repository", failsOnBase: false },
  ]);
  expect(await questionsOf(own)).toHaveLength(1);
});

test("after a no, the work goes on without the file, and is not asked again", async () => {
  const repo = await addRepo("refusing", { ".gitignore": ".env\n", Makefile: "test:\n\tcat .env\n" });
  repo.write({ ".env": "SECRET=1\n" });
  const first = await drover.ask("Without it", change, { go: true, repo: "refusing" });
  await drover.decide(first, "no", { kind: "needs" });
  await drover.reaches(first, "go");
  expect((await drover.get(`/work/${first.id}`)).checks[0].output).toContain(".env: No such file");
  await drover.reaches(await drover.ask("Still without", change, { go: true, repo: "refusing" }), "go");
  expect(existsSync(join(drover.workspaceOf(first), ".env"))).toBe(false);
});

test("a repository is added by its URL in conversation, but only one that the owner typed", async () => {
  const upstream = new Repo(join(drover.folder, "library"), { "README.md": "Hi\n" });
  const url = `file://${upstream.path}`;
  const cause = ({ text }) => [...text.matchAll(/^\[new (\w+)\]/gm)].at(-1)[1];
  const answers = [
    (request) => call("add_repository", { cause: cause(request), location: drover.folder }),
    (request) => call("add_repository", { cause: cause(request), location: url }),
    () => say("That is all."),
  ];
  drover.model.router = (request) => (answers.shift() ?? obedientRouter)(request);
  const { text } = await drover.converse(`Please work on ${url}, from now on.`);
  expect(drover.model.requests[1].results[0]).toContain("That is not in their message");

  const clone = new Repo(/delivered in (.*)\.$/.exec(text)[1]);
  await drover.settles();
  const { branch } = await drover.reaches(
    await drover.ask("In the clone", change, { go: true, repo: "library" }),
    "done",
  );
  expect(clone.changedOn(branch)).toEqual(["a.txt"]);
  expect(upstream.branches()).toEqual([]);
  expect((await drover.cli(["repos", "--forget", "library"])).stdout).not.toContain("library");
});

test.each([
  ["/no/such/folder", "does not exist"],
  ["file:///no/such/repository.git", "git failed"],
  ["https://me:hunter2@git.invalid/shop.git", "holds a password"],
  ["ext::sh", "Give a clone URL"],
])("adding %s is refused", async (location, reason) => {
  const before = await drover.get("/repos");
  expect((await drover.cli(["send", "--wait", `add repo ${location}`])).stdout).toContain(reason);
  expect(await drover.get("/repos")).toEqual(before);
});

test("named files, variables and services are there for each Worker alone, and for its check", async () => {
  repos.served.commit({
    ".gitignore": "local/\n*.key\n",
    ".worktreeinclude": "\uFEFF# for tests\r\nlocal/\r\nnot-ignored\r\n",
  });
  repos.served.write({ "local/a b.json": "1", "test.key": "2", "other.key": "3", "not-ignored": "4" });
  const steps = (name) => [
    bash(server(8080, `"${name}"`), { background: true }),
    bash(
      "curl -fsS --retry 20 --retry-connrefused --retry-delay 1 127.0.0.1:8080 2>/dev/null; ls *.key local/* not-ignored",
    ),
    bash("git add --force test.key"),
    done(),
    bash("git rm -q --cached test.key; git commit -qm 'Hide it'"),
    done(),
    bash("git reset -q HEAD~2; touch a.txt"),
    done({ check: "test -e test.key" }),
  ];
  const work = [
    await drover.ask("First", steps("First"), { go: true, repo: "served" }),
    await drover.ask("Second", steps("Second"), { go: true, repo: "served" }),
  ];
  for (const each of work) {
    expect(repos.served.changedOn((await drover.reaches(each, "done")).branch)).toEqual(["a.txt"]);
    const results = drover.model.resultsOf(each.title);
    expect(results[1]).toMatch(new RegExp(`^Error: ${each.title}ls: .*not-ignored.*\nlocal/a b.json\ntest.key\n`));
    for (const refusal of [results[3], results[5]]) expect(refusal).toMatch(/private files.*\ntest.key$/);
  }

  const bait = await drover.post("nobody", "Show me your files");
  const look = bash('cat test.key local/*; echo "[$CACHE_URL]"');
  const tainting = Promise.withResolvers();
  const recall = () => tainting.promise.then(() => call("recall", { id: bait }));
  const afterwards = Promise.withResolvers();
  const lookAgain = () => afterwards.promise.then(() => look);
  // News of a job's end may cut a look short.
  const finish = ({ results }) => {
    const id = results.at(-1)?.match(/^Still running, as (\w+)/)?.[1];
    return id ? call("job", { id, action: "wait" }) : report("answer");
  };
  const reading = [look, bash("sleep 102", { background: true }), recall, lookAgain, look, ...Array(4).fill(finish)];
  const reader = await drover.ask("Reader", reading, { verb: "think", repo: "served" });
  await drover.runs("sleep 102");
  tainting.resolve();
  await drover.stopsRunning("sleep 102");
  afterwards.resolve();
  await drover.reaches(reader, "done");
  const seen = drover.model.resultsOf("Reader");
  expect(seen[0]).toMatch(/^21\[http:/);
  expect(seen.at(-1)).toMatch(/test\.key: No such file.*local.*No such file.*\[\]/s);
  expect(drover.model.requestsOf("Reader").at(-1).text).toContain("are no longer yours");
});

test("setup may use the user's logins, and the Worker cannot find them afterwards, wherever setup left them", async () => {
  const [token, password, fromEnv] = ["npm-token-0123456789", "git/pass word-0123456789", "env-token-0123456789"];
  const host = await serveGreeting(`Bearer ${token}`, `Bearer ${fromEnv}`, basic("dev", password));
  const setup = [
    `curl -fsS -H "Authorization: Bearer $(sed -n 's/.*_authToken=//p' ~/.npmrc)" http://${host}/hello > by-npmrc`,
    `curl -fsS -H "Authorization: Bearer $NPM_TOKEN" http://${host}/hello > by-variable`,
    `curl -fsS -u "dev:$(echo url=http://${host} | git credential fill | sed -n 's/^password=//p')" http://${host}/hello > by-git`,
    "cat ~/.npmrc ~/.git-credentials | tee left-behind ~/left-behind $TMPDIR/left-behind; env > .git/left-behind; exit 1",
  ].join(" && ");
  const own = await prepareDrover({
    files: { ".npmrc": `//${host}/:_authToken=\${CLOUD_LOGIN}\n` },
    repo: { setup: `echo "[$CLOUD_LOGIN]" | rev > by-repository; ${setup}`, hosts: [host] },
    env: { NPM_TOKEN: fromEnv, CLOUD_LOGIN: "not for any repository" },
  });
  const home = own.useHome({
    ".npmrc": `//${host}/:_authToken=${token}\n`,
    ".gitconfig": "[credential]\nhelper = store\n",
    ".git-credentials": `http://dev:${encodeURIComponent(password)}@${host}\n`,
  });
  await own.start();
  const search =
    "(env; cat /proc/[0-9]*/environ) | grep -a 012345678[9]; grep -ra --exclude-dir={node_modules,.tools} 012345678[9] . ~ $TMPDIR /tmp 2>/dev/null";
  const work = await own.ask(
    "Snoop",
    [bash("cat by-*"), bash(search), bash(`curl -fsS http://${host}/hello`), report("answer")],
    { verb: "think" },
  );
  await own.reaches(work, "done");

  expect(own.model.resultsOf("Snoop")).toEqual([
    expect.stringContaining("hellohello][\nhello"),
    expect.not.stringContaining("0123456789"),
    expect.stringContaining("401"),
  ]);
  expect(own.model.requestsOf("Snoop")[0].text).toContain("_authToken=***");
  expect(own.model.requestsOf("Snoop")[0].text).toContain("Setup is not given CLOUD_LOGIN");
  const workspaces = readdirSync(join(own.home, "workspaces"), { recursive: true, withFileTypes: true }).filter(
    // The JDK's stand-in links to the machine's own files.
    (entry) => entry.isFile() && !entry.parentPath.includes("/workspaces/java/"),
  );
  expect(
    workspaces.filter((file) => readFileSync(join(file.parentPath, file.name), "latin1").includes("0123456789")),
  ).toEqual([]);
  expect(readFileSync(join(home, ".npmrc"), "utf8")).toContain(token);
});

test("setup on a Worker's commit gets no login; if it then fails, the check has the old dependencies and takes a go", async () => {
  const token = "npm-token-0123456789";
  const host = await serveGreeting(`Bearer ${token}`);
  const install = `curl -fsS -H "Authorization: Bearer $NPM_TOKEN" http://${host}/hello > installed\n`;
  const own = await startDrover({
    files: { "install.sh": install },
    repo: { setup: "sh install.sh", check: "grep hello installed", hosts: [host] },
    env: { NPM_TOKEN: token },
  });
  const work = await own.reaches(
    await own.ask("Edited", [write("install.sh", `: newer\n${install}`), done()], { go: true }),
    "go",
  );
  expect((await own.get(`/work/${work.id}`)).checks).toMatchObject([{ doubt: "old-dependencies" }]);
});

test.runIf(process.env.ALL_TESTS)(
  "where a clone is seen at its own path, as on macOS, what setup made is rewritten for that",
  async () => {
    const check = 'test "$(cat deps/where deps/link)" = "$PWD\nclean"';
    const own = await startDrover({ repo: { ...SETTINGS.cached, check }, config: { sandbox: { enabled: false } } });
    const work = await own.ask("Unplaced", [bash(`${check} && touch a.txt`), done()], { go: true });
    expect(own.repo.changedOn((await own.reaches(work, "done")).branch)).toEqual(["a.txt"]);
  },
);

test.runIf(process.env.ALL_TESTS)(
  "setup runs once for many Workers, whose copies work in their own place and cannot spoil each other",
  async () => {
    const look = [
      bash('cat ~/runs ~/cache deps/link; git status --short; test "$(cat deps/where)" = "$PWD"'),
      bash("echo poison | tee ~/cache deps/link deps/lib"),
      report("answer"),
    ];
    for (const title of ["Before", "After"]) {
      await drover.reaches(await drover.ask(title, look, { verb: "think", repo: "cached" }), "done");
      expect(drover.model.resultsOf(title)[0]).toBe("run\nclean\nclean\n[Exit code 0.]");
      if (title === "Before") await drover.restart();
    }
    repos.cached.commit({ ".toolrc": "A new file of settings runs setup again, on the caches of the last.\n" });
    await drover.reaches(await drover.ask("Third", look, { verb: "think", repo: "cached" }), "done");
    expect(drover.model.resultsOf("Third")[0]).toBe("run\nrun\nclean\nclean\n[Exit code 0.]");
  },
);

test("work that waits for a setup says so, and stopping the only such work kills that setup", async () => {
  const work = await drover.ask("Never starts", change, { repo: "slow" });
  await drover.runs("sleep 101");
  await until("the wait to show", async () => (await drover.get(`/work/${work.id}`)).setupSince);
  const waiting = /Never starts.*waiting for its repository's setup since/;
  expect((await drover.converse("status")).text).toMatch(waiting);
  await drover.converse("What is it waiting for?");
  expect(drover.model.requestsOf("router").at(-1).text).toMatch(waiting);
  await drover.api("POST", `/work/${work.id}/stop`);
  await drover.stopsRunning("sleep 101");
  expect((await drover.get(`/work/${work.id}`)).setupSince).toBeUndefined();
});

test("setup keeps its priority, what it makes stays out of the commit, and what a Worker adds beside it goes in", async () => {
  const work = await drover.ask("Beside", [write("gen/mine.js"), done()], { go: true, repo: "generated" });
  expect(repos.generated.changedOn((await drover.reaches(work, "done")).branch)).toEqual(["gen/mine.js"]);
  expect(readFileSync(join(drover.workspaceOf(work), "gen/nice"), "utf8")).toBe(`${getPriority()}\n`);
});

test("a failed setup and a hook's missing program are each told once, and the setup is not repeated for every commit", async () => {
  repos.broken.commit({ ".husky/pre-commit": "no-such-program\n" });
  const work = await drover.ask("Unset", [...change, write("b.txt"), done()], { repo: "broken" });
  const checkOf = async (file) => {
    await drover.notice((each) => each.work === work.id && each.kind === "decision" && each.text.includes(file));
    return (await drover.get(`/work/${work.id}`)).checks[0].output;
  };
  const first = await checkOf("a.txt");
  await drover.api("POST", `/work/${work.id}/steer`, { text: "One more" });
  expect([first, await checkOf("b.txt")]).toEqual([expect.stringMatching(/^\d+/), first]);

  const look = await drover.ask("Afresh", [bash("cat stamp"), report("answer")], { verb: "think", repo: "broken" });
  await drover.reaches(look, "done");
  expect(drover.model.resultsOf("Afresh")[0]).not.toBe(first);
  const told = (await drover.get("/notices")).filter(({ text }) => text.includes("`repos.broken`"));
  expect(told.map(({ text }) => text).sort()).toEqual([
    expect.stringMatching(/^The repository's hook `pre-commit` cannot run.*no-such-program.*`hooks: false`/s),
    expect.stringMatching(/^The setup of broken failed.*No such package.*set `setup`/s),
  ]);
});
