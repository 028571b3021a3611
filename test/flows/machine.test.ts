// Sharing one machine: its disk, its processor, its toolchains and its sleep.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR } from "../support/clock.ts";
import { TOKEN } from "../support/drover.ts";
import { prepareDrover, shareDrover, startDrover } from "../support/fixtures.ts";
import { writeFiles } from "../support/repo.ts";
import { bash, done, report, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

let drover;
shareDrover({ config: { workers: { atOnce: 1 } }, hasClock: true }, (shared) => {
  drover = shared;
});

test.runIf(process.env.ALL_TESTS)("urgent work jumps the queue, whether it was asked for so or made so", async () => {
  const release = Promise.withResolvers();
  await drover.ask("Holding", [() => release.promise], { verb: "think" });
  await drover.model.hears("Holding", "The brief");
  const ask = (title, urgent) => drover.ask(title, [report("answer")], { verb: "think", urgent });
  const work = [await ask("Ordinary"), await ask("Promoted"), await ask("Urgent", true)];
  await drover.converse(`urgent ${work[1].number}`);
  for (const { id } of work) await drover.notice((notice) => notice.work === id);
  release.resolve(report("answer"));
  await drover.reaches(work[0], "done");
  expect(drover.model.requestsOf("worker").map(({ task }) => task)).toEqual([
    "Holding",
    "Promoted",
    "Urgent",
    "Ordinary",
  ]);
});

test("commands give way to the server", async () => {
  await drover.reaches(await drover.ask("Modest", [bash("nice"), report("answer")], { verb: "think" }), "done");
  expect(Number.parseInt(drover.model.resultsOf("Modest")[0], 10)).toBeGreaterThanOrEqual(15);
});

test("time in which Drover does not run counts towards no timeout", async () => {
  const work = await drover.ask(
    "Lid closed",
    [bash("until [ -e awake ]; do sleep 0.07; done", { timeout: 120 }), report("answer")],
    { verb: "think" },
  );
  await drover.runs("sleep 0.07");
  await drover.clock.advance(HOUR);
  writeFiles(drover.workspaceOf(work), { awake: "" });
  await drover.reaches(work, "done");
  expect(drover.model.resultsOf("Lid closed")).toEqual(["[Exit code 0.]"]);
});

test("work with no repository leaves files to download, byte for byte and never as a page", async () => {
  const make = bash(
    "mkdir out; printf '\\0\\377' > 'out/dätä 100%.bin'; echo '<script>' > page.html; touch .hidden; ln -s /etc/passwd link",
  );
  const work = await drover.ask("Make files", [make, done({ files: ["../state.json"] }), done()], { verb: "scratch" });
  expect((await drover.resultOf(work)).text).toContain(
    `\`drover download ${work.number}\`: out/dätä 100%.bin, page.html.`,
  );
  expect(drover.model.resultsOf("Make files")[1]).toContain("There is no file at");

  const folder = join(drover.folder, "saved");
  expect((await drover.cli(["download", work.id, folder])).code).toBe(0);
  expect(readFileSync(join(folder, "out/dätä 100%.bin"))).toEqual(Buffer.from([0, 255]));
  expect((await drover.cli(["download", work.id, folder])).stderr).toContain("exists already");
  const { headers } = await fetch(`${drover.url}/api/work/${work.id}/files/page.html`, {
    headers: { authorization: `Bearer ${TOKEN}` },
  });
  expect([headers.get("content-type"), headers.get("content-disposition")]).toEqual([
    "application/octet-stream",
    "attachment; filename*=UTF-8''page.html",
  ]);
});

test("research can end in an answer with a file", async () => {
  const work = await drover.ask(
    "Research",
    [write("notes.txt"), write("report.md"), report("answer", "See the report.", { files: ["report.md"] })],
    { verb: "think", repo: "none" },
  );
  await drover.reaches(work, "done");
  expect(await drover.get(`/work/${work.id}/files`)).toEqual([{ path: "report.md", bytes: 4, isImage: false }]);
});

test("an idle workspace is reclaimed with its changes kept: it can still be delivered, and its Worker can go on", async () => {
  const own = await startDrover({
    repo: { setup: "echo installed > deps" },
    config: { workers: { reclaimAfterMinutes: 0 } },
  });
  const isReclaimed = (work) => until("the workspace to go", () => !existsSync(own.workspaceOf(work)));
  const ready = await own.ask("Ready", [write("a.txt"), done()]);
  await own.reaches(ready, "go");
  await isReclaimed(ready);
  await own.decide(ready, "go");
  expect(own.repo.changedOn((await own.reaches(ready, "done")).branch)).toEqual(["a.txt"]);

  const halfway = await own.ask(
    "Halfway",
    [write("uncommitted.txt", "kept\n"), report("failed"), bash("cat uncommitted.txt deps"), write("b.txt"), done()],
    { go: true },
  );
  await own.reaches(halfway, "failed");
  await isReclaimed(halfway);
  await own.restart();
  await own.converse("steer Halfway: go on");
  expect(own.repo.changedOn((await own.reaches(halfway, "done")).branch)).toEqual(["b.txt", "uncommitted.txt"]);
  expect(own.model.resultsOf("Halfway")[2]).toBe("kept\ninstalled\n[Exit code 0.]");
});

test("toolchains in the user's home run, and the logins beside them stay hidden", async () => {
  const own = await prepareDrover();
  const tools = [
    ".nvm/versions/node/v1/bin/from-nvm",
    ".pyenv/versions/1/bin/from-pyenv",
    ".local/share/uv/python/1/bin/from-uv",
    ".rustup/toolchains/1/bin/from-rustup",
    ".local/share/mise/installs/x/1/bin/from-mise",
  ];
  const logins = [
    ".cargo/credentials.toml",
    ".npmrc",
    ".nvm/.npmrc",
    ".local/share/uv/credentials/credentials.toml",
    ".local/share/keyrings/login",
    ".pypirc",
  ];
  const home = own.useHome({
    ...Object.fromEntries(tools.map((path) => [path, "#!/bin/sh\nbasename $0\n"])),
    ...Object.fromEntries(logins.map((path) => [path, "# PRIVATE\n"])),
    // As version managers do, these find the real tool through $HOME.
    ".cargo/bin/shim": `#!/bin/sh\nfor tool in ${tools.join(" ")}; do $HOME/$tool; done\n`,
    ".local/bin/direct": "#!/bin/sh\necho direct\n",
    ".config/mise/config.toml": '[tools]\nx = "1"\n[env]\nKEY = "PRIVATE"\n',
  });
  own.env.PATH = `${home}/.cargo/bin:${home}/.local/bin:${own.env.PATH}`;
  await own.start();
  const steps = [
    bash("shim; direct; cat ~/.config/mise/config.toml"),
    bash(`cat ${logins.flatMap((path) => [`~/${path}`, `${home}/${path}`]).join(" ")}; touch ~/.pyenv/x`),
    report("answer"),
  ];
  await own.reaches(await own.ask("Tooling", steps, { verb: "think" }), "done");
  const [ran, read] = own.model.resultsOf("Tooling");
  expect(ran).toBe('from-nvm\nfrom-pyenv\nfrom-uv\nfrom-rustup\nfrom-mise\ndirect\n[tools]\nx = "1"\n[Exit code 0.]');
  expect(read).not.toContain("PRIVATE");
  expect(read).toContain("Read-only file system");
});
