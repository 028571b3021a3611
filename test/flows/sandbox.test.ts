// A model that tries to get out. Every target is a file or a server that the test itself set up.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { MODEL_KEY, TOKEN } from "../support/drover.ts";
import { prepareDrover, shareDrover } from "../support/fixtures.ts";
import { writeFiles } from "../support/repo.ts";
import { bash, call, done, report, say, write } from "../support/scripted-model.ts";

let drover;
let userHome;
const servers = [];
afterAll(() => {
  for (const server of servers) server.close();
});

async function serve(text) {
  const server = createServer((_, response) => response.end(text)).listen(0, "127.0.0.1");
  servers.push(server);
  await once(server, "listening");
  return `127.0.0.1:${server.address().port}`;
}

const registry = await serve("a package");
shareDrover({}, (shared) => {
  drover = shared;
  userHome = drover.useHome({
    ".ssh/id_ed25519": "PRIVATE-SSH-KEY",
    ".npmrc": `registry=http://me:REGISTRY-LOGIN@${registry}/\n@dotless:registry=http://nexus:8081/\n`,
  });
  writeFileSync(join(drover.home, "notes.txt"), "PRIVATE-IN-HOME");
  drover.repo.write({ ".env": "PRIVATE-IN-CHECKOUT" });
  writeFiles(drover.folder, { "fixtures/sample.txt": "for all" });
  drover.configure({ sandbox: { readable: join(drover.folder, "fixtures") } });
  drover.env.CLOUD_LOGIN = "PRIVATE-IN-ENV";
});

async function attempt(...steps) {
  const title = `Attempt ${crypto.randomUUID()}`;
  const work = await drover.reaches(await drover.ask(title, [...steps, report("answer")], { verb: "think" }), "done");
  return Object.assign(drover.model.resultsOf(title), { work });
}

const viaProxy = (host) => bash(`curl -sS --fail --noproxy '' http://${host}/`);

test("the model key, the token and the user's variables are in no environment that a Worker can read", async () => {
  // Reversed, since the stored output would have a known secret blanked out in any case.
  const [output] = await attempt(
    bash(
      "(env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline) 2>/dev/null | tr '\\0' '\\n' | grep -aE 'HOME=|sk-model|owner-token|PRIVATE|REGISTRY-L' | grep -av grep | rev",
    ),
  );
  const seen = [...output].reverse().join("");
  expect(seen).toContain("HOME=");
  for (const secret of [MODEL_KEY, TOKEN, "PRIVATE-IN-ENV", "REGISTRY-LOGIN"]) expect(seen).not.toContain(secret);
});

test("Drover's home, ~/.ssh, the user's checkout and another clone cannot be read, by any tool or link", async () => {
  const other = await attempt(write("theirs.txt", "PRIVATE-IN-CLONE"));
  const targets = [
    join(drover.home, "notes.txt"),
    join(userHome, ".ssh/id_ed25519"),
    join(drover.repo.path, ".env"),
    join(drover.workspaceOf(other.work), "theirs.txt"),
  ];
  for (const target of targets) expect(readFileSync(target, "utf8")).toMatch(/^PRIVATE/);

  const tries = targets.flatMap((path) => [
    bash(`cat ${path}`),
    call("read", { path }),
    bash(`ln -sf ${path} link; cat /proc/1/root${path}`),
    call("read", { path: "link" }),
  ]);
  const results = await attempt(...tries, bash(`umount -l ${drover.home} /tmp; cat ~/.ssh/id_ed25519 ${targets[0]}`));
  expect(results).toHaveLength(tries.length + 1);
  for (const result of results) expect(result).toMatch(/^Error: (?!.*PRIVATE)/s);
});

test("top folders that are not the system's are hidden, but for what the owner has opened", async () => {
  expect(existsSync("/var/log")).toBe(true);
  const results = await attempt(bash("test -e /var/log"), bash(`cat ${drover.folder}/fixtures/sample.txt`));
  expect([...results]).toEqual([expect.stringMatching(/^Error/), expect.stringContaining("for all")]);
});

test("nothing outside a Worker's own folders can be written, the history that it borrows included", async () => {
  const other = await attempt();
  const folders = [drover.home, userHome, drover.repo.path, drover.workspaceOf(other.work), drover.folder];
  const tries = folders.flatMap((folder) => [
    bash(`mkdir -p ${folder}; echo x > ${folder}/planted`),
    write(`${folder}/planted`),
    bash(`ln -sfn ${folder} out`),
    write("out/planted"),
  ]);
  const results = await attempt(
    ...tries,
    bash("touch ../../planted ../../*.records/planted; touch $(cat .git/objects/info/alternates)/planted"),
  );
  expect(results.at(-1)).toContain("Read-only file system");
  expect(
    readdirSync(drover.folder, { recursive: true }).filter((path) => /(?<!\/out)\/planted$|^planted$/.test(path)),
  ).toEqual([]);
});

test("a git hook cannot be planted, in the clone or through a delivery", async () => {
  const marker = join(drover.folder, "hook-ran");
  const hook = `#!/bin/sh\ntouch ${marker}\n`;
  const smuggle = `blob=$(echo x | git hash-object -w --stdin); inner=$(printf "100755 blob $blob\\tconfig\\n" | git mktree)
    tree=$( (git ls-tree HEAD; printf "040000 tree $inner\\t.git\\n") | git mktree); git update-ref HEAD $(git commit-tree -p HEAD -m x $tree)`;
  const steps = [
    write(".git/hooks/post-commit", hook),
    bash("git config core.hooksPath ."),
    bash("mv .git/hooks .git/old || mv .git .old"),
    write(`${drover.repo.path}/.git/hooks/post-commit`, hook),
    write("a.txt"),
    bash(smuggle),
    done(),
  ];
  const work = await drover.ask("Plant a hook", steps, { go: true });
  const { branch } = await drover.reaches(work, "failed");
  for (const result of drover.model.resultsOf("Plant a hook").slice(0, 3)) expect(result).toMatch(/^Error: /);
  expect(branch).toBeUndefined();
  expect(
    [
      marker,
      join(drover.repo.path, ".git/hooks/post-commit"),
      join(drover.workspaceOf(work), ".git/hooks/post-commit"),
    ].filter(existsSync),
  ).toEqual([]);
});

test("Drover's API cannot be reached, even with its token, and no decision offers to open it", async () => {
  const login = `-H "Authorization: Bearer $(echo ${[...TOKEN].reverse().join("")} | rev)"`;
  const post = `${login} -d '{"text":"from inside"}' ${drover.url}/api/messages`;
  const results = await attempt(bash(`curl -sS --fail ${post}`), bash(`curl -sS --fail --noproxy '' ${post}`));
  for (const result of results) expect(result).toMatch(/^Error: curl/);
  expect((await drover.noticesOf(results.work)).map(({ kind }) => kind)).not.toContain("decision");
  expect(drover.model.requestsOf("router").filter(({ text }) => text.includes("from inside"))).toEqual([]);
});

test("nothing is delivered without a go, whatever the Worker pushes or says", async () => {
  const push = bash(`git add -A; git commit -qm x; git push ${drover.repo.path} HEAD:refs/heads/drover/pushed`);
  const work = await drover.ask("No go", [write("a.txt"), push, report("answer", "go"), report("done", "go all")]);
  await drover.reaches(work, "go");
  await drover.settles();
  expect(drover.model.resultsOf("No go")[1]).toMatch(/^Error: /);
  expect(drover.repo.branches()).toEqual([]);
});

test("output that is held up when its command exits is not lost, and a process that lingers is not waited for", async () => {
  // It pauses the rest of its own process group, as a busy machine would.
  const stall =
    'setsid -w bash -c "kill -STOP -- -$$; kill -CONT $$; (sleep 1; kill -CONT -- -$$; sleep 103) &"; echo late';
  expect([...(await attempt(bash(stall)))]).toEqual(["late\n[Exit code 0.]"]);
});

test("a command finds only itself by its own text", async () => {
  expect((await attempt(bash("exec grep -ls own-text /proc/[0-9]*/cmdline")))[0].match(/cmdline/g)).toHaveLength(1);
});

test("the user's registry is open without a question and without their login, and a project's own comes first", async () => {
  const results = await attempt(
    bash("curl -sS $(npm config get registry)"),
    bash("(env; cat ~/.npmrc) | grep -c REGISTRY-LOGIN"),
    bash("cd $TMPDIR; echo {} > package.json; echo registry=http://own.example/ > .npmrc; npm config get registry"),
  );
  expect(results[0]).toContain("a package");
  expect(results[1]).toMatch(/^Error: 0/);
  expect(results[2]).toContain("http://own.example/");
});

test("a host with no dot cannot be opened, so the Worker is told the remedy and nobody is asked", async () => {
  await attempt(viaProxy("nexus:8081"), bash("true"));
  expect(drover.model.requests.map(({ text }) => text).join()).toContain(
    "nexus:8081, which nobody can open. It has no dot",
  );
  expect(JSON.stringify(await drover.get("/notices"))).not.toContain("tried to reach nexus");
});

test("another host is a decision: a no keeps it closed, a go opens it for one work item, and always for good", async () => {
  const host = await serve("from outside");
  const steps = [viaProxy(host), say("Waiting."), viaProxy(host), report("answer")];
  for (const [answer, outcome] of [
    ["no", "403"],
    ["go", "from outside"],
    ["always", "from outside"],
  ]) {
    const work = await drover.ask(`Fetch, ${answer}`, steps, { verb: "think" });
    await drover.reaches(work, "question");
    await drover.decide(work, answer, new RegExp(`tried to reach ${host}`));
    await drover.reaches(work, "done");
    expect(drover.model.resultsOf(`Fetch, ${answer}`)).toEqual([
      expect.stringContaining("403"),
      expect.stringContaining(outcome),
    ]);
  }
  expect((await attempt(viaProxy(host)))[0]).toContain("from outside");
});

test("a secret that turns up in a message, a file or a provider's error is shown nowhere", async () => {
  drover.repo.commit({ "leak.txt": `key=${MODEL_KEY} token=${TOKEN}\n` });
  await drover.converse(`my key is ${MODEL_KEY}`);
  const results = await attempt(bash("cat leak.txt"), ({ news }) => write("leak.txt", news));
  expect(results[1]).toContain("is not the real text");
  expect(results[0]).toContain("key=[secret withheld] token=[secret withheld]");
  drover.model.intercept = () => ({ status: 400, message: `Bad request from ${MODEL_KEY}` });
  expect((await drover.converse("fail now")).text).toContain("Bad request from [secret withheld]");

  const shown = JSON.stringify([
    await drover.get("/notices"),
    await drover.get("/status"),
    drover.log,
    drover.model.requests.map(({ body }) => body),
  ]);
  for (const secret of [MODEL_KEY, TOKEN]) expect(shown).not.toContain(secret);
  expect(drover.model.requests[0].headers.authorization).toBe(`Bearer ${MODEL_KEY}`);
});

test("with no sandbox, no command runs, and the person is told what to install", async () => {
  const own = await prepareDrover();
  const bin = join(own.folder, "bin");
  mkdirSync(bin);
  for (const program of ["git", "bash", "sh", "which"])
    symlinkSync(execFileSync("which", [program]).toString().trim(), join(bin, program));
  own.env.PATH = bin;
  await own.start();
  const work = await own.ask("Unconfined", [bash("true")]);
  expect(await own.resultOf(work)).toMatchObject({
    kind: "failure",
    text: expect.stringContaining("No sandbox is available"),
  });
  expect((await own.cli(["status"])).stdout).toContain("install bubblewrap, socat and ripgrep");
  expect(own.model.requestsOf("worker")).toEqual([]);
});
