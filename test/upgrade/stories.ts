// What a team has under way when it upgrades. Each story begins on the released Drover, and returns its end, which runs on today's.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { hostIs } from "../support/daemon.ts";
import { bash, call, done, report, say, together, write } from "../support/scripted-model.ts";
import { briefing, byStage, stageIn } from "../support/stages.ts";
import { RECORD, until, WORK_TOKENS } from "./world.ts";

const makes = (file, more) => together(write(file), done(more));
const THINK = { verb: "think" };
const GO = { go: true };
/** What a Worker hears after a restore, which keeps only its commits. */
const MOVED = "is gone for good";

/** A Worker that acts on the last thing that it has heard of those that `reactions` name. */
const reacting =
  (reactions, otherwise = done()) =>
  (request) => {
    const reaction = reactions[Object.keys(reactions).findLast((words) => request.news.includes(words))] ?? otherwise;
    return typeof reaction === "function" ? reaction(request) : reaction;
  };

/** This would stop the others, so it begins before them. */
const FIRST = {
  async "stopping everything can still be undone"(world) {
    const running = await world.work("Halted", world.later(makes("halted.txt")), "running", GO);
    const paused = await world.work("Halted in a pause", world.later(report("answer")), "running", THINK);
    await world.as("lead", "POST", `/work/${paused.id}/pause`);
    await world.as("lead", "POST", "/stop");
    return async () => {
      await world.as("lead", "POST", "/resume");
      expect(await world.delivers(running)).toEqual(["halted.txt"]);
      await world.reaches(paused, "pause");
      await world.as("lead", "POST", `/work/${paused.id}/resume`);
      await world.reaches(paused, "done");
    };
  },
};

/** The Watchdog's rounds come last in a busy Drover, so these begin while it is quiet. */
const WATCHDOG = {
  async "a Worker that the Watchdog has paused is told what to do"(world) {
    const inVain = together(...Array(5).fill(call("recall", { id: "evt_missing" })));
    const loops = ({ text }) => (text.includes("Use the other flag") ? report("answer") : sleep(1000, inVain));
    const work = await world.work("Looping", loops, "pause", THINK);
    const decision = await world.decision("stuck", work);
    return async () => {
      await world.answer(decision, "Use the other flag");
      await world.reaches(work, "done");
    };
  },

  async "the Watchdog's change is made"(world) {
    await world.as("lead", "POST", "/watchdog", { text: "Make typos count." });
    const decision = await world.decision("amendment", "Typos count.");
    return async () => {
      await world.answer(decision, "go");
      expect((await world.as("lead", "GET", "/watchdog")).amendments).toMatchObject([{ name: "admission" }]);
    };
  },
};

const WORK = {
  async "delivered work takes a follow-up under its old go"(world) {
    const steps = reacting({ "Your task": makes("first.txt"), "One more": makes("second.txt") });
    const work = await world.work("Delivered", steps, "done", GO);
    return async () => {
      await world.as("lead", "POST", `/work/${work.id}/steer`, { text: "One more" });
      expect(await world.delivers(work)).toEqual(["first.txt", "second.txt"]);
    };
  },

  async "a delivered change is in view, and can be merged"(world) {
    const work = await world.work("Unmerged", [makes("entry.txt")], "done", { ...GO, repo: "ledger" });
    return async () => {
      const { changes } = await world.as("lead", "GET", "/status");
      expect(changes.find(({ id }) => id === work.id)).toMatchObject({ merge: "clean" });
      world.repos.ledger.git("switch", "--quiet", "--detach");
      await world.as("lead", "POST", "/messages", { text: `merge ${work.number}` });
      await until("the merge", async () => (await world.as("lead", "GET", `/work/${work.id}`)).merge === "merged");
      expect(world.repos.ledger.show("main", "entry.txt")).toBe("new");
    };
  },

  async "work that failed, was abandoned or was stopped can be resumed"(world) {
    const ending = (first) => () => (world.hasGoneOn ? report("answer", "Now it works.") : first);
    const ended = [
      await world.work("Failed", ending(report("failed")), "failed", THINK),
      await world.work("Abandoned", ending(report("abandoned")), "abandoned", THINK),
      await world.work("Stopped", world.later(report("answer", "Now it works.")), "running", THINK),
    ];
    await world.as("lead", "POST", `/work/${ended[2].id}/stop`);
    return async () => {
      for (const work of ended) await world.as("lead", "POST", `/work/${work.id}/resume`);
      for (const work of ended) expect((await world.reaches(work, "done")).result).toBe("Now it works.");
    };
  },

  async "a scratch folder's files are still there"(world) {
    const work = await world.work("Scratch", [makes("table.csv")], "done", { verb: "scratch" });
    return async () => {
      expect(await world.as("lead", "GET", `/work/${work.id}/files`)).toEqual([
        { path: "table.csv", bytes: 4, isImage: false },
      ]);
    };
  },

  async "a command under way is not run again, and the calls behind it are answered"(world) {
    const first = together(bash("touch half.txt; git add .; git commit -qm Half"), bash("sleep 601"), bash("true"));
    const work = await world.work("Busy", [first, world.later(makes("next.txt"))], "running", GO);
    await world.drover.runs("sleep 601");
    return async () => {
      expect(await world.delivers(work)).toEqual(["half.txt", "next.txt"]);
      expect(world.drover.model.resultsOf("Busy")[1]).toContain("outcome is unknown");
    };
  },

  async "a subagent finishes for its Worker"(world) {
    world.drover.model.script("Count the files", world.later(say("There are three.")));
    const steps = reacting(
      {
        "Your task": call("delegate", { task: "Count the files" }),
        "There are three.": report("answer", "Three."),
        [MOVED]: report("answer", "Three."),
      },
      say("Waiting."),
    );
    const work = await world.work("Delegating", steps, "running", THINK);
    await world.drover.model.hears("Count the files", "Count");
    return async () => expect((await world.reaches(work, "done")).result).toBe("Three.");
  },

  async "a check under way and a setup under way are run again"(world) {
    const checking = await world.work(
      "Checking",
      reacting({ "Your task": makes("slow.txt"), [MOVED]: makes("slow.txt") }),
      "running",
      GO,
    );
    const preparing = await world.work("Preparing", [makes("set-up.txt")], "running", { ...GO, repo: "slow" });
    const curls = () => world.drover.processes().filter((command) => command.startsWith("curl -fsS"));
    await until("the check and the setup", () => curls().length === 2);
    return async () => {
      expect([await world.delivers(checking), await world.delivers(preparing)]).toEqual([["slow.txt"], ["set-up.txt"]]);
    };
  },

  async "checked work is delivered on a go, and the work that waits for it builds on it"(world) {
    const lessons = [{ text: "Totals are in cents." }];
    const first = await world.work("Checked", [makes("checked.txt", { lessons })], "go");
    const second = await world.work("On top", [makes("top.txt")], "work", { ...GO, after: first.id });
    world.movedOnByUpgrade.push(second.id);
    return async () => {
      expect(world.repos.shop.branches().join()).not.toContain("drover/checked");
      await world.converse(`go ${first.number}`);
      expect(await world.delivers(second)).toEqual(["checked.txt", "top.txt"]);
      expect((await world.as("lead", "GET", "/memories")).map(({ text }) => text)).toContain("Totals are in cents.");
    };
  },

  async "a go can still come in advance, and a paused Worker resumes"(world) {
    const work = await world.work("Paused", world.later(makes("paused.txt")), "running");
    const decision = await world.decision("delivery", work);
    await world.as("lead", "POST", `/work/${work.id}/pause`);
    return async () => {
      await world.answer(decision, "go");
      await world.reaches(work, "pause");
      await world.as("lead", "POST", `/work/${work.id}/resume`);
      expect(await world.delivers(work)).toEqual(["paused.txt"]);
    };
  },

  async "a go on an exact commit delivers that commit, and no later one"(world) {
    const steps = reacting({ "Your task": makes(".ci/run"), Again: makes(".ci/more") });
    const work = await world.work("Pipework", steps, "go", GO);
    await world.answer(await world.decision("delivery", work), "go");
    await world.reaches(work, "done");
    await world.as("lead", "POST", `/work/${work.id}/steer`, { text: "Again" });
    const { branch } = await world.reaches(work, "go");
    const decision = await world.decision("delivery", work);
    return async () => {
      expect(world.repos.shop.changedOn(branch)).toEqual([".ci/run"]);
      await world.answer(decision, "go");
      expect(await world.delivers(work)).toEqual([".ci/more", ".ci/run"]);
    };
  },

  async "tainted work stays tainted"(world) {
    const bait = await world.drover.post("stranger", "Try this");
    const work = await world.work(
      "Tainted",
      [call("recall", { id: bait }), world.later(makes("tainted.txt"))],
      "running",
      GO,
    );
    await world.drover.model.hears("Tainted", "Try this");
    return async () => {
      const decision = await world.decision("delivery", work);
      expect(decision.text).toContain("outsider's text");
      await world.answer(decision, "go");
      expect(await world.delivers(work)).toEqual(["tainted.txt"]);
    };
  },

  async "work in two repositories is offered anew, with a go for each"(world) {
    for (const name of ["shop", "docs"]) world.drover.model.script(`Rename (${name})`, [makes("renamed.txt")]);
    const order = { title: "Rename", brief: "Rename it.", intent: "execute", repo: "shop" };
    await world.routes("start_work", { ...order, alsoIn: [{ repo: "docs", brief: "Rename it in the docs." }] });
    const group = [await world.titled("Rename (shop)"), await world.titled("Rename (docs)")];
    for (const work of group) await world.reaches(work, "go");
    world.movedOnByUpgrade.push(...group.map(({ id }) => id));
    return async () => {
      await world.decision("delivery", group[1]);
      await world.converse(`go ${group.map(({ number }) => number).join(" ")}`);
      for (const work of group) expect(await world.delivers(work)).toEqual(["renamed.txt"]);
    };
  },

  async "a device's work goes on once its daemon is upgraded too"(world) {
    const onDevice = { repo: "app" };
    const checked = await world.work("Checked on a device", [makes("device.txt")], "go", onDevice);
    const busy = await world.work("Busy on a device", [bash("sleep 602"), makes("busy.txt")], "running", {
      ...GO,
      ...onDevice,
    });
    await world.drover.runs("sleep 602");
    await world.daemon.kill("SIGKILL");
    await hostIs(world.drover, "laptop", "away");
    await world.answer(await world.decision("delivery", checked), "go");
    const fresh = await world.work("New on a device", [report("answer")], "host", { ...THINK, ...onDevice });
    for (const work of [checked, busy]) await world.reaches(work, "host");
    return async () => {
      await world.startTodaysDaemon();
      expect([await world.delivers(checked), await world.delivers(busy)]).toEqual([["device.txt"], ["busy.txt"]]);
      await world.reaches(fresh, "done");
    };
  },
};

const DECISIONS = {
  async "a question is answered"(world) {
    const asks = report("question", "Which colour?", { options: ["red", "teal"] });
    const steps = reacting({ "Your task": asks, teal: report("answer", "Teal it is.") }, say("Waiting."));
    const work = await world.work("Asking", steps, "question", THINK);
    const decision = await world.decision("question", work);
    return async () => {
      await world.answer(decision, "teal");
      expect((await world.reaches(work, "done")).result).toBe("Teal it is.");
    };
  },

  async "a cap is raised"(world) {
    const costly = { ...report("progress"), usage: { prompt_tokens: 100, completion_tokens: WORK_TOKENS } };
    const work = await world.work("Costly", [costly, report("answer")], "cap", THINK);
    const decision = await world.decision("cap", work);
    return async () => {
      await world.answer(decision, "go");
      await world.reaches(work, "done");
    };
  },

  async "a repository gets the file that it needs"(world) {
    const work = await world.work("Needy", [makes("needy.txt")], "repository", { ...GO, repo: "needy" });
    const decision = await world.decision("needs", ".env");
    return async () => {
      await world.answer(decision, "go");
      expect((await world.reaches(work, "done")).checks).toMatchObject([{ output: expect.stringContaining("COLOUR") }]);
    };
  },

  async "a host is opened, and a rule for another still holds"(world) {
    const [ruled, asked] = world.closedServers.map(({ url }) => `curl -sS --fail --noproxy '' ${url}`);
    const steps = ({ news }) => {
      if (/from outside.*from outside/s.test(news)) return report("answer");
      return /403|blocked a/.test(news) ? say("Waiting.") : bash(`${ruled} && ${asked}`);
    };
    const work = await world.work("Fetching", steps, "question", THINK);
    const [first, second] = world.closedServers.map(({ url }) => new URL(url).host);
    await world.answer(await world.decision("network", first), "always");
    const decision = await world.decision("network", second);
    await world.reaches(work, "question");
    return async () => {
      await world.answer(decision, "go");
      await world.reaches(work, "done");
    };
  },

  async "a tool is called after its go, and a rule for another still holds"(world) {
    const use = (tool, name, more) =>
      call("use_tool", { server: "notes", tool, input: { path: join(world.notes, name), ...more } });
    const steps = reacting(
      {
        "Your task": use("create_directory", "before"),
        "created directory": use("write_file", "note.txt", { content: "Noted." }),
        "Successfully wrote": together(use("create_directory", "after"), report("answer")),
      },
      say("Waiting."),
    );
    const work = await world.work("Noting", steps, "question", THINK);
    await world.answer(await world.decision("tool", "create_directory"), "always");
    const decision = await world.decision("tool", "write_file");
    await world.reaches(work, "question");
    return async () => {
      await world.answer(decision, "go");
      await world.reaches(work, "done");
      expect([readFileSync(join(world.notes, "note.txt"), "utf8"), existsSync(join(world.notes, "after"))]).toEqual([
        "Noted.",
        true,
      ]);
    };
  },

  async "a drafted action is carried out"(world) {
    const steps = [
      together(call("file_issue", { title: "Count better", text: "It is off by one." }), report("answer")),
    ];
    const decision = await world.decision(
      "deed",
      await world.work("Filing", steps, "done", { ...THINK, repo: "site" }),
    );
    return async () => {
      await world.answer(decision, "go");
      await until("the issue", async () => (await world.site.issues()).some(({ title }) => title === "Count better"));
    };
  },

  async "a colleague's correction is passed on"(world) {
    world.drover.model.script(
      "Contested",
      reacting({ "Your task": makes("spaces.txt"), "Use tabs": makes("tabs.txt") }),
    );
    await world.drover.post("dev", `start ${encodeURIComponent('{"repo":"shop"}')}: Contested`, { mention: true });
    const work = await world.reaches(await world.titled("Contested"), "go");
    const input = { work: work.id, text: "Use tabs", conflicts: true };
    await world.drover.post("ops", `call steer_work ${JSON.stringify(input)}`, { mention: true });
    const decision = await world.decision("correction", work, "dev");
    return async () => {
      await world.answer(decision, "go", "dev");
      await world.answer(await world.decision("delivery", "tabs.txt", "dev"), "go", "dev");
      expect(await world.delivers(work)).toEqual(["spaces.txt", "tabs.txt"]);
    };
  },

  async "a rule to always go still holds, and another is made"(world) {
    await world.routes("propose_always_go", { repos: ["trusted"] });
    await world.answer(await world.decision("rule", "Always go in trusted"), "go");
    await world.routes("propose_always_go", { repos: ["slow"] });
    const decision = await world.decision("rule", "Always go in slow");
    return async () => {
      await world.work("Trusted", [makes("trusted.txt")], "done", { repo: "trusted" });
      await world.answer(decision, "go");
      expect((await world.as("lead", "GET", "/rules")).map(({ text }) => text)).toContain("Always go in slow");
    };
  },

  async "a timer keeps its go, and another gets one"(world) {
    const timerOf = async (text) => (await world.as("lead", "GET", "/timers")).find((timer) => timer.text === text);
    const text = `start ${encodeURIComponent('{"repo":"shop"}')}: Timed`;
    world.drover.model.script("Timed", [makes("timed.txt")]);
    await world.routes("schedule", { text, at: "2099-01-01T09:00:00Z", go: true });
    await world.answer(await world.decision("timer", "Timed"), "go");
    await world.routes("schedule", { text: "Look at the build", cron: "0 9 29 2 *", go: true });
    const decision = await world.decision("timer", "Look at the build");
    return async () => {
      await world.answer(decision, "go");
      expect(await timerOf("Look at the build")).toMatchObject({ go: true });
      const { id, go } = await timerOf(text);
      await world.as("lead", "POST", `/timers/${id}`, { at: new Date().toISOString(), go });
      expect(await world.delivers(await world.titled("Timed"))).toEqual(["timed.txt"]);
    };
  },

  async "a skill is saved beside an older one, and a memory reaches the next Worker"(world) {
    await world.routes("remember", { text: "Prices never have decimals", kind: "preference", repo: "shop" });
    const offers = [];
    for (const name of ["add-a-migration", "bump-versions"]) {
      const steps = [report("answer", "Found.", { procedure: { name, description: name, steps: `How to ${name}.` } })];
      for (const time of ["once", "twice"]) await world.work(`Work out ${name} ${time}`, steps, "done", THINK);
      offers.push(await world.decision("skill", name));
    }
    await world.answer(offers[0], "go");
    return async () => {
      await world.answer(offers[1], "go");
      await world.work("Set the prices", [call("skill", { name: "add-a-migration" }), report("answer")], "done", THINK);
      expect(world.drover.model.requestsOf("Set the prices").at(-1).text).toMatch(
        /^(?=.*Prices never have decimals)(?=.*bump-versions).*How to add-a-migration/s,
      );
    };
  },
};

const PULL = { background: "It was rude.", changes: "A greeting.", verification: "By eye." };

async function openPull(world, title, reactions) {
  const first = together(write(`${title}.txt`), call("open_pull_request", { title, ...PULL }), done());
  const work = await world.work(title, reacting({ "Your task": first, ...reactions }), "done", { ...GO, repo: "site" });
  return { work, pull: (await world.site.pulls()).find((pull) => pull.title === title) };
}
const pullIs = (world, { id }, state) =>
  until(`a ${state} pull request`, async () =>
    (await world.as("lead", "GET", `/objects/${id}`)).text.includes(`(${state})`),
  );
const pushAfter = (world, { branch }, from) =>
  until("a push", async () => [await world.site.head(branch)].find((head) => head !== from));

const PULL_REQUESTS = {
  async "an open pull request's Worker finishes a reviewer's request, and hears of the merge"(world) {
    const reactions = { "Say it louder": world.later(makes("LOUD.txt")), [MOVED]: makes("LOUD.txt") };
    const { work, pull } = await openPull(world, "Reviewed", reactions);
    await world.site.as("member").comment(pull.number, "Say it louder");
    await world.drover.model.hears("Reviewed", "Say it louder");
    return async () => {
      const head = await pushAfter(world, pull, pull.head);
      await until("the answer", async () =>
        (await world.site.comments(pull.number)).some(({ body }) => body.includes(`Pushed ${head.slice(0, 7)}`)),
      );
      expect((await world.site.pulls()).filter(({ title }) => title === "Reviewed")).toMatchObject([
        { body: expect.stringContaining(pull.body.split("---")[0]) },
      ]);
      await world.site.as("owner").merge(pull.number);
      await pullIs(world, work, "merged");
    };
  },

  async "a merged pull request stays merged, and a closed one can be reopened"(world) {
    const owner = world.site.as("owner");
    const merged = await openPull(world, "Merged");
    const closed = await openPull(world, "Closed", { "Back again": makes("back.txt") });
    await owner.merge(merged.pull.number);
    await owner.closePull(closed.pull.number);
    await pullIs(world, merged.work, "merged");
    await pullIs(world, closed.work, "closed");
    return async () => {
      await owner.call("PATCH", `/pulls/${closed.pull.number}`, { state: "open" });
      await pullIs(world, closed.work, "open");
      await owner.comment(closed.pull.number, "Back again");
      await pushAfter(world, closed.pull, closed.pull.head);
      await pullIs(world, merged.work, "merged");
    };
  },

  async "red CI is repaired once more"(world) {
    const { work, pull } = await openPull(world, "Stubborn", { "CI fails": ({ step }) => makes(`try-${step}.txt`) });
    let { head } = pull;
    for (let repairs = 0; repairs < 3; repairs++) {
      await world.site.as("owner").setStatus(head);
      head = await pushAfter(world, pull, head);
      await world.reaches(work, "done");
    }
    await world.site.as("owner").setStatus(head);
    const decision = await world.decision("repair", work);
    return async () => {
      await world.answer(decision, "go");
      await pushAfter(world, pull, head);
      await world.reaches(work, "done");
    };
  },
};

const stagesOf = (world, title) => [...new Set(world.drover.model.requestsOf(title).map(stageIn))];
const lesson = call("write_lesson", {
  overview: "A greeting, and no more.",
  questions: [1, 2, 3].map((number) => ({
    situation: `Case ${number}`,
    options: ["sound", "odd", "wrong"],
    right: 0,
    reasoning: "So it is.",
    cites: ["README.md"],
  })),
});

/** Rates themselves, and answers each question rightly. */
async function sitLesson(world, by) {
  await world.notice(({ text }) => text.includes("how well do you think"), by);
  let text = await world.converse("3", by);
  for (let left = 3; left > 0; left--)
    text = await world.converse(/\*\*(\w)\*\* sound/.exec(text.split("of 3.**").at(-1))[1], by);
}

const PIPELINES = {
  async "a pipeline goes on from its preview, with the record that it goes against"(world) {
    const steps = byStage({ homework: briefing({ contradicts: [RECORD] }) });
    const work = await world.work("Move orders out of Postgres", steps, "preview", { pipeline: "full" });
    const decision = await world.decision("preview", work);
    return async () => {
      await world.answer(decision, "go");
      expect(await world.delivers(work)).toEqual(["made.txt"]);
      expect(stagesOf(world, work.title)).toEqual(["homework", "developer", "tester", "governor"]);
      const { timeline } = await world.reaches(work, "done");
      expect(timeline.map(({ text }) => text).join()).toContain('It was let go against "Store orders');
    };
  },

  async "a pipeline goes on in mid-stage, and throws away what its Tester left"(world) {
    const tester = [
      bash("echo x > litter.txt; git add .; git commit -qm Litter"),
      world.later(report("done", "It held.")),
    ];
    const work = await world.work("Staged", byStage({ tester }), "running", { ...GO, pipeline: "full" });
    await until("the Tester", () =>
      world.drover.model.requestsOf("Staged").some((each) => stageIn(each) === "tester" && each.step > 0),
    );
    return async () => {
      expect(await world.delivers(work)).toEqual(["made.txt"]);
      const governor = world.drover.model.requestsOf("Staged").find((each) => stageIn(each) === "governor");
      expect(governor.text).toMatch(/Goal: the briefing.*It held\./s);
      await world.notice(
        ({ work: id, text }) => id === work.id && text.includes("Passed by the Tester and the Governor"),
      );
    };
  },

  async "an amendment is ratified by a second person"(world) {
    const steps = byStage({ developer: together(bash(`echo Amended. >> ${RECORD}`), done()) });
    const work = await world.work("Revise the record", steps, "go", { ...GO, by: "dev", pipeline: "amend" });
    const decision = await world.decision("ratification", work);
    return async () => {
      await expect(world.answer(decision, "go", "dev")).rejects.toThrow();
      await world.answer(decision, "go");
      expect(await world.delivers(work)).toEqual([RECORD]);
    };
  },

  async "a lesson that is being written is finished and taken"(world) {
    world.drover.model.script("Write a lesson on the architecture of shop", world.later(lesson));
    await world.converse("learn shop/architecture", "dev");
    await world.drover.model.hears("Write a lesson on the architecture of shop", "Your task");
    return async () => {
      await sitLesson(world, "dev");
      expect(await world.as("dev", "GET", "/topics")).toContainEqual(
        expect.objectContaining({ id: "shop/architecture", score: 3 }),
      );
    };
  },

  async "a rule that was earned covers its person's work, and nobody else's"(world) {
    const inDocs = { by: "ops", repo: "docs" };
    const tasks = [];
    for (const title of ["One", "Two", "Three"])
      tasks.push(await world.work(title, [makes(`${title}.txt`)], "go", inDocs));
    world.drover.model.script("Write a lesson on the architecture of docs", [lesson]);
    await world.converse("learn docs/architecture", "ops");
    await sitLesson(world, "ops");
    for (const work of tasks) await world.answer(await world.decision("delivery", work, "ops"), "go", "ops");
    await world.answer(await world.decision("rule", "`quick` tasks in docs", "ops"), "go", "ops");
    for (const work of tasks) await world.reaches(work, "done");
    return async () => {
      await world.work("Four", [makes("four.txt")], "done", inDocs);
      await world.answer(
        await world.decision("delivery", await world.work("Five", [makes("five.txt")], "go", { repo: "docs" })),
        "no",
      );
    };
  },
};

const REPRODUCE = together(
  write("total.test.sh", "grep 42 total.txt\n"),
  call("reproduce", { command: "bash total.test.sh" }),
);
const FIX = together(write("total.txt", "42\n"), done());
const FIXED = ["total.test.sh", "total.txt"];

async function mention(world, text, steps, state, room = text) {
  world.drover.model.script(text, steps);
  await world.drover.post("dev", text, { room, thread: text });
  return world.reaches(await world.titled(text), state);
}

const GUESSES = {
  async "guesses that are running, queued, offered, taken and dropped go on, and so does a room's rule"(world) {
    const taken = await mention(world, "bug alpha", [REPRODUCE, FIX], "go", "eager");
    await world.answer(await world.decision("delivery", taken), "always");
    await world.reaches(taken, "done");
    await mention(world, "bug beta", [report("abandoned", "It does not happen here.")], "abandoned");
    const offered = await mention(world, "bug gamma", [REPRODUCE, FIX], "go");
    const offer = await world.decision("delivery", offered);

    world.drover.model.script("dev asks: lead, when do we ship?", [report("answer", "On Friday.")]);
    await world.drover.post("dev", "lead, when do we ship?", { room: "plans" });
    const draft = await world.decision("deed", "On Friday.");

    const running = await mention(world, "bug delta", [REPRODUCE, world.later(together(REPRODUCE, FIX))], "running");
    await until("its reproduction", () => world.drover.model.requestsOf("bug delta").length === 2);
    const queued = await mention(world, "bug epsilon", [REPRODUCE, FIX], "queued");
    return async () => {
      await world.answer(offer, "go");
      await world.answer(draft, "go");
      await world.notice(({ room, text }) => room === "plans" && text === "On Friday.");
      await world.answer(await world.decision("delivery", running), "go");
      await world.answer(await world.decision("delivery", queued), "no");
      const ruled = await mention(world, "bug zeta", [REPRODUCE, FIX], "done", "eager");
      for (const work of [offered, running, ruled]) expect(await world.delivers(work)).toEqual(FIXED);
      const { policies } = await world.as("lead", "GET", "/guesses");
      expect(policies.find(({ policy }) => policy === "fix-a-bug")).toMatchObject({ made: 6, accepted: 4, wasted: 2 });
    };
  },
};

/** This keeps the Router busy, so it begins after the others. */
const LAST = {
  async "the Router finishes its turn, and the delivery that was held behind it goes out"(world) {
    const spoken = Promise.withResolvers();
    const work = await world.work("Held", [() => spoken.promise.then(() => makes("held.txt"))], "running", {
      ...GO,
      by: "ops",
    });
    await world.drover.settles();
    const { id } = await world.as("ops", "POST", "/messages", { text: "slowly, now" });
    await world.drover.model.hears("router", "slowly, now");
    spoken.resolve();
    await until("its check", async () => (await world.as("ops", "GET", `/work/${work.id}`)).commit);
    return async () => {
      expect((await world.notice(({ replyTo }) => replyTo === id, "ops")).text).toBe("Heard: slowly, now");
      expect(await world.delivers(work, "ops")).toEqual(["held.txt"]);
    };
  },
};

/** Their ends need no model, and leave nothing outside the database but branches. */
export const SHORT_STORIES = [
  "work in two repositories is offered anew, with a go for each",
  "the Watchdog's change is made",
];

/** The stories of one act may run side by side. */
export const ACTS = [FIRST, WATCHDOG, { ...PULL_REQUESTS, ...GUESSES, ...PIPELINES, ...DECISIONS, ...WORK }, LAST];
