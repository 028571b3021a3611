// What every host does alike, whether it is a node's own sandbox or a device's daemon.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, call, done, report, together, write } from "../support/scripted-model.ts";

export const FILES = { "AGENTS.md": "Answer in haiku.\n", "a.txt": "one\ntwo\n" };

/** `use` gives the server, and the name, checkout and home of the host's repository. Its check is `test ! -e bad`. */
export function testHost(use) {
  test("files are read, written and edited, commands run, and only a checked commit is delivered", async () => {
    const { drover, name, repo } = use();
    const title = `Files in ${name}`;
    const steps = [
      together(
        call("read", { path: "a.txt", offset: 2 }),
        call("edit", { path: "a.txt", old: "one", new: "uno" }),
        write("bad"),
        bash("cat a.txt; exit 3"),
      ),
      done(),
      together(bash("rm bad"), done()),
    ];
    const work = await drover.reaches(await drover.ask(title, steps, { repo: name }), "go");
    expect(drover.model.requestsOf(title)[0].text).toContain("Answer in haiku.");
    expect(drover.model.resultsOf(title)).toEqual([
      "2→two",
      "Edited a.txt.",
      "Wrote bad.",
      expect.stringMatching(/uno\ntwo\n+\[Exit code 3/),
      expect.stringContaining("`done` is refused"),
    ]);
    expect(repo.branches()).toEqual([]);

    const { stdout } = await drover.cli(["checkout", work.id]);
    expect(readFileSync(join(stdout.trim(), "a.txt"), "utf8")).toBe("uno\ntwo\n");
    await drover.decide(work, "go");
    const { branch } = await drover.reaches(work, "done");
    expect([repo.show(branch, "a.txt"), repo.changedOn(branch)]).toEqual(["uno\ntwo", ["a.txt"]]);
  });

  test("a Worker sees neither its host's home, nor the checkout, nor a token, and gets an attachment", async () => {
    const { drover, name, repo, home } = use();
    const title = `Prying in ${name}`;
    const { body: file } = await drover.api("POST", "/attachments?name=note.txt", "attached\n");
    const look = `cat ${home}/*.yaml ${repo.path}/a.txt; env | grep -c DROVER; cat "$TMPDIR"/fil_*`;
    const steps = [
      together(call("open_attachment", { id: file.id }), bash(`{ ${look}; } 2>/dev/null`)),
      report("answer"),
    ];
    await drover.resultOf(await drover.ask(title, steps, { repo: name, verb: "think" }));
    expect(drover.model.resultsOf(title)[1]).toMatch(/^0\nattached\n+\[Exit code 0/);
  });

  test("a running command shows its output, and a stop kills it", async () => {
    const { drover, name } = use();
    const work = await drover.ask(`Slow in ${name}`, [bash("echo begun; sleep 71")], { repo: name });
    await drover.runs("sleep 71");
    await expect
      .poll(async () => JSON.stringify(await drover.get(`/work/${work.id}/transcript`)), { timeout: 60_000 })
      .toMatch(/"output":"begun/);
    await drover.api("POST", `/work/${work.id}/stop`);
    await drover.stopsRunning("sleep 71");
  });
}
