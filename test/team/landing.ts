// Landing through a forge, the same on each. All of Drover runs, and only the model is scripted.

import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { HOUR } from "../support/clock.ts";
import { Drover } from "../support/drover.ts";
import { git } from "../support/forge.ts";
import { CHECKED_FILES, maker, stands } from "../support/landing.ts";
import { POLL_SECONDS, polledBy } from "../support/polling.ts";
import { bash, call, done, obedientRouter, proposePlan } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const PASSED = { state: "success" };

/** Drover has an admin's token here, which could get past every rule. */
export function testLanding(startForge, { usesWebhooks }) {
  describe.runIf(process.env.ALL_TESTS)("landing", () => {
    const repos = {};
    let forge, drover;
    const RULES = {
      free: undefined,
      open: undefined,
      guarded: { checks: ["ci"] },
      strict: { checks: ["ci"], isStrict: true },
      ruled: { checks: ["ci"], only: ["owner"] },
      closed: { only: ["owner"] },
    };

    beforeAll(async () => {
      forge = await startForge();
      const { name } = forge;
      for (const [repo, rules] of Object.entries(RULES)) {
        repos[repo] = await forge.createRepo({ name: repo, isPublic: repo === "open", files: CHECKED_FILES });
        if (rules) await repos[repo].as("owner").protect(rules);
      }
      await repos.free.as("owner").allowOnlySquash();
      const settingsOf = ([repo, { room }]) => [repo, { [name]: room, check: "sh check.sh" }];
      const config = {
        people: { lead: { role: "owner", [name]: "owner" }, dev: { [name]: "member", api: "dev" } },
        repos: Object.fromEntries(Object.entries(repos).map(settingsOf)),
        channels: { [name]: { ...forge.settings, pollSeconds: POLL_SECONDS } },
      };
      const env = forge.envFor("owner");
      if (!usesWebhooks) env[`DROVER_${name.toUpperCase()}_WEBHOOK_SECRET`] = undefined;
      drover = await (await Drover.prepare(inject("backend"), { config, env, hasClock: true })).start();
      for (const repo of usesWebhooks ? Object.values(repos) : [])
        await repo.as("owner").addWebhook(`${drover.url}/hooks/${name}`);
    });
    afterAll(async () => {
      await drover?.dispose();
      await forge?.stop();
    });

    const by = (repo) => (usesWebhooks ? repo.as("member") : polledBy(drover, repo.as("member")));
    const merge = (...items) => drover.converse(`merge ${items.map(({ number }) => number).join(" ")}`);
    const pullOf = (repo, { title }, isWanted = () => true) =>
      until(`the pull request "${title}"`, async () =>
        (await repo.pulls()).find((pull) => pull.title === title && isWanted(pull)),
      );
    const answersTo = async ({ id }) =>
      (await drover.get("/notices?limit=1000")).filter(({ kind, works }) => kind === "answer" && works?.includes(id));
    const askForgeAgain = () => drover.clock.advance(31_000);

    async function ready(repo, title, script = maker(`echo ${title} > ${title}.txt`), order = {}) {
      const work = await drover.ask(title, script, { repo, ...order });
      await drover.notice(({ work: id, kind }) => id === work.id && kind === "decision");
      return drover.reaches(work, "go");
    }

    /** Once its `merge` is void, nothing merges it: not even when a later change has met the same rules, and has landed. */
    async function expectNotToLand(work) {
      const { guarded } = repos;
      const witness = await ready("guarded", `After${work.title}`);
      await merge(witness);
      for (const each of [work, witness]) await by(guarded).setStatus((await pullOf(guarded, each)).head, PASSED);
      await stands(drover, witness, "merged");
      expect((await pullOf(guarded, work)).state).toBe("open");
    }

    test("one word lands several for one notice, as the forge allows, with a conflict mended on the way", async () => {
      const { free } = repos;
      await by(free).push("main", { "list.txt": "start\n" });
      const items = [];
      for (const title of ["A", "B"]) items.push(await ready("free", title, maker(`echo ${title} >> list.txt`)));
      const told = await merge(...items);
      expect(told.text).toContain(`into main in free, which is now at ${(await free.head()).slice(0, 7)}`);
      expect((await free.show("main", "list.txt")).split("\n").sort()).toEqual(["A", "B", "start"]);
      expect(await git(free.path, "log", "-2", "--format=%s", "main")).toMatch(/^B \(#\d\)\nA \(#\d\)$/);
      expect(await answersTo(items[1])).toHaveLength(1);
      const pulls = await free.pulls();
      expect(pulls).toMatchObject([{ state: "merged" }, { state: "merged" }]);
      await until("its branch to go", async () => !(await free.head(pulls[0].branch)));
    });

    test("red CI after a landing offers its revert, which lands", async () => {
      const { free } = repos;
      const work = await ready("free", "Harm");
      await merge(work);
      const harmed = await free.head();
      await merge(await ready("free", "Innocent"));
      // Polling sees only the failure on the latest commit.
      for (const commit of [harmed, await free.head()]) await by(free).setStatus(commit);
      const revert = await drover.workTitled('Revert "Harm"');
      await drover.notice(({ work: id, kind }) => id === revert.id && kind === "decision");
      await merge(revert);
      await expect(free.show("main", "Harm.txt")).rejects.toThrow(/does not exist/);
      expect(drover.model.requestsOf('Revert "Harm"')).toEqual([]);
      expect((await drover.get("/work?limit=1000")).filter(({ title }) => /^Revert/.test(title))).toHaveLength(1);
    });

    test("a stacked pull request is retargeted when a person merges its parent, and a stack lands for one word", async () => {
      const { free } = repos;
      const stack = [];
      for (const title of ["Floor", "Wall", "Roof"]) {
        const order = { repo: "free", go: true, after: stack.at(-1)?.id };
        stack.push(await drover.ask(title, maker(`echo ${title} >> house.txt`), order));
        await drover.resultOf(stack.at(-1));
      }
      const [floor, wall, roof] = stack;
      const first = await pullOf(free, floor);
      expect((await pullOf(free, wall)).baseBranch).toBe(first.branch);
      await by(free).merge(first.number, "squash");
      await askForgeAgain();
      await askForgeAgain();
      await stands(drover, floor, "merged");
      await pullOf(free, wall, ({ baseBranch }) => baseBranch === "main");
      const told = await merge(roof);
      expect(told.text).toMatch(/^Merged .*Wall.*Roof|^Merged .*Roof.*Wall/);
      expect(await free.show("main", "house.txt")).toBe("Floor\nWall\nRoof");
      expect(await pullOf(free, roof)).toMatchObject({ state: "merged", baseBranch: "main" });
    });

    test("a plan from a stranger's labelled issues is reviewed once, and its diamond goes out as stacked pull requests", async () => {
      const { open } = repos;
      const label = await open.as("owner").call("POST", "/labels", { name: "Easy", color: "#00aa00" });
      const wanted = await open.as("stranger").openIssue("Add a porch");
      await open.as("stranger").openIssue("Add a moat");
      await open.as("owner").call("POST", `/issues/${wanted}/labels`, { labels: [label.name] });
      const after = { Slab: [], Post: ["Slab"], Rail: ["Slab"], Porch: ["Post", "Rail"] };
      const tasks = Object.entries(after).map(([key, after]) => ({ key, title: key, brief: key, after }));
      for (const { key } of tasks) drover.model.script(key, maker(`echo ${key} > ${key}.txt`));
      const steps = [call("list_issues", { label: "easy" }), proposePlan(tasks)];
      const plan = await drover.ask("Easy ones", steps, { repo: "open", pipeline: "plan" });
      await drover.decide(plan, "go");
      expect(drover.model.resultsOf("Easy ones")[0]).toMatch(/outsider.*1 open issue.*Add a porch$/s);

      const summary = await drover.notice(({ work, works }) => work === plan.id && works);
      // A stranger's words make each change sensitive, so the summary suggests no word to paste.
      expect(summary.text).toContain('before you say "merge" or "go" with its number');
      const offers = (await drover.get("/decisions")).filter(({ work }) => summary.works.includes(work));
      const word = `go ${offers.map(({ number }) => number).join(" ")}`;
      expect(await open.pulls()).toEqual([]);
      await drover.say(word);
      await drover.reaches(plan, "done");
      const pulls = Object.fromEntries((await open.pulls()).map((pull) => [pull.title, pull]));
      expect(tasks.map(({ key }) => pulls[key].baseBranch)).toEqual([
        "main",
        pulls.Slab.branch,
        pulls.Slab.branch,
        pulls.Post.branch,
      ]);
      expect(pulls.Porch.body).toContain(`/${pulls.Rail.number}`);

      const built = (await drover.get("/work")).filter(({ id }) => summary.works.includes(id));
      const told = await drover.converse(`merge ${built.map(({ number }) => number).join(" ")}`);
      expect(told.text).not.toContain("Not merged");
      expect(await open.show("main", "Porch.txt")).toBe("Porch");
    });

    test("those that wait are told of together, outlast a crash, and are told of once more when all have landed", async () => {
      const { guarded } = repos;
      const items = [await ready("guarded", "One"), await ready("guarded", "Two")];
      expect((await merge(...items)).text).toMatch(/One is waiting.*Two is waiting/s);
      expect(await git(guarded.path, "rev-list", "--count", "main")).toBe("1");
      await drover.kill();
      await guarded.as("member").setStatus((await pullOf(guarded, items[0])).head, PASSED);
      await pullOf(guarded, items[0], ({ state }) => state === "merged");
      drover.env.DROVER_PORT = new URL(drover.url).port;
      await drover.start();
      await stands(drover, items[0], "merged");
      await by(guarded).setStatus((await pullOf(guarded, items[1])).head, PASSED);
      await stands(drover, items[1], "merged");
      await drover.notice(({ text }) => /^Merged .*One and .*Two/.test(text));
      expect(await answersTo(items[0])).toHaveLength(2);
      const landings = (await drover.get("/audit")).filter(
        ({ text }) => text.includes("/guarded/") && /landed/.test(text),
      );
      expect(landings).toHaveLength(2);
    });

    test("a correction cancels the auto-merge before its commit is pushed", async () => {
      const script = ({ step, news }) =>
        step === 0 || news.includes("Louder") ? bash(`echo ${step} > c.txt`) : done();
      const work = await ready("guarded", "Corrected", script);
      await merge(work);
      const { head } = await pullOf(repos.guarded, work);
      await drover.say("steer Corrected: Louder");
      await pullOf(repos.guarded, work, (pull) => pull.head !== head);
      await drover.notice(({ text }) => text.includes("Corrected is being changed again"));
      await expectNotToLand(work);
    });

    test("so does somebody else's push", async () => {
      const work = await ready("guarded", "Overtaken");
      await merge(work);
      await by(repos.guarded).push((await pullOf(repos.guarded, work)).branch, { "theirs.txt": "unseen\n" });
      await askForgeAgain();
      await drover.notice(({ text }) => text.includes("Overtaken could not be merged. Somebody else has pushed"));
      await expectNotToLand(work);
      expect((await merge(work)).text).toContain("Somebody else has pushed");
    });

    test("and so does a hold", async () => {
      const work = await ready("guarded", "Held");
      await merge(work);
      await drover.converse(`hold ${work.number}`);
      await expectNotToLand(work);
    });

    test("a pull request that must be up to date is brought there with no model", async () => {
      const { strict } = repos;
      const work = await ready("strict", "Late");
      await by(strict).push("main", { "other.txt": "other\n" });
      await drover.decide(work, "go");
      await drover.resultOf(work);
      await drover.settles();
      const { head } = await pullOf(strict, work);
      await by(strict).setStatus(head, PASSED);
      const requests = drover.model.requests.length;
      expect((await merge(work)).text).toContain("Late is waiting");
      const updated = await pullOf(strict, work, (pull) => pull.head !== head);
      await by(strict).setStatus(updated.head, PASSED);
      await stands(drover, work, "merged");
      expect([await strict.show("main", "Late.txt"), drover.model.requests.length]).toEqual(["Late", requests]);
    });

    test("a requester merges only where the forge lets them", async () => {
      const told = {};
      for (const repo of ["free", "closed"]) {
        const title = `Member in ${repo}`;
        drover.model.script(title, maker("echo mine > mine.txt"));
        drover.model.router = ({ items: [{ id }] }) =>
          call("start_work", { cause: id, title, brief: "Write it.", intent: "execute", repo });
        await drover.post("dev", "write it", { mention: true });
        const work = await drover.reaches(await drover.workTitled(title), "go");
        drover.model.router = obedientRouter;
        await drover.notice(({ work: id, kind }) => id === work.id && kind === "decision");
        told[repo] = (await drover.answerTo(await drover.post("dev", `merge ${work.number}`, { mention: true }))).text;
      }
      expect(told.free).toMatch(/^Merged/);
      expect(told.closed).toContain("member may not merge into main");
      expect(await repos.closed.pulls()).toMatchObject([{ state: "open" }]);
    });

    test("GitHub's merge queue lands it, and what the queue drops is not put back", async ({ skip }) => {
      skip(forge.name !== "github");
      const { closed } = repos;
      await closed.as("owner").protect({ hasQueue: true });
      const runQueue = (hasPassed) => closed.server.front.runMergeQueue(closed.room, hasPassed);
      const work = await ready("closed", "Queued");
      expect((await merge(work)).text).toContain("it is in GitHub's merge queue");
      expect(await runQueue(false)).toHaveLength(1);
      await askForgeAgain();
      await drover.notice(({ text }) => text.includes("merge queue has dropped it"));
      await merge(work);
      expect(await runQueue(true)).toHaveLength(1);
      await askForgeAgain();
      await stands(drover, work, "merged");
    });

    test("the owner's rule merges a member's routine change by the forge's rules, and a revert cancels the next one's merge", async () => {
      const { ruled } = repos;
      await drover.converse("merge routine changes in ruled");
      const { id } = await drover.decision(({ kind }) => kind === "merge-rule");
      await drover.api("POST", `/decisions/${id}`, { answer: "go" });
      const waiting = async (title) => {
        drover.model.script(title, maker(`echo ${title} > ${title}.md`));
        const order = encodeURIComponent(JSON.stringify({ repo: "ruled", pipeline: "quick" }));
        await drover.post("dev", `start ${order}: ${title}`, { mention: true });
        return stands(drover, await drover.workTitled(title), "queued", ({ mergeWaitsFor }) => mergeWaitsFor);
      };
      const first = await waiting("Hint");
      await by(ruled).setStatus((await pullOf(ruled, first)).head, PASSED);
      await stands(drover, first, "merged");
      expect((await drover.noticesOf(first)).map(({ kind }) => kind)).toEqual(["acceptance"]);

      const second = await waiting("Tip");
      await drover.clock.advance(HOUR);
      await drover.notice(({ work, text }) => work === second.id && text.includes("by rule, but is waiting"));
      await drover.converse(`revert ${first.number}`);
      await drover.notice(({ work, text }) => work === second.id && text.includes("the rule is suspended"));
      const revert = await drover.workTitled('Revert "Hint"');
      await drover.offerOf(revert);
      await merge(revert);
      for (const each of [second, revert]) await by(ruled).setStatus((await pullOf(ruled, each)).head, PASSED);
      await stands(drover, revert, "merged");
      expect((await pullOf(ruled, second)).state).toBe("open");
    });
  });
}
