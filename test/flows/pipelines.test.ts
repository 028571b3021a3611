import { expect, onTestFinished, test } from "vitest";
import { prepareDrover, shareDrover } from "../support/fixtures.ts";
import { serveOnLoopback } from "../support/gate.ts";
import { rarely } from "../support/rarely.ts";
import { writeFiles } from "../support/repo.ts";
import { bash, call, done, report, together, write } from "../support/scripted-model.ts";
import { briefing, byStage, STAKES, stageIn } from "../support/stages.ts";
import { PEOPLE, signIn } from "../support/team.ts";
import { until } from "../support/until.ts";

const RECORD = "docs/adr/0002-store-orders-in-postgres.md";
const files = {
  "README.md": "# Shop\n",
  "billing/rates.txt": "1\n",
  [RECORD]: "# 2. Store orders in Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\nOrders live in Postgres.\n",
  "docs/adr/0003-idea.md": "# 3. An idea\n\n## Status\n\nProposed\n",
};
const config = { people: PEOPLE, learning: {}, pipelines: { audited: { stages: ["Auditor"], for: "audits" } } };
let drover;
shareDrover({ files, repo: { check: "true", protected: "billing/" }, config }, (shared) => {
  drover = shared;
  writeFiles(drover.home, { "roles/Auditor.md": "\uFEFF---\r\ntools: [Read]\r\n---\r\nCount the beans.\r\n" });
});

const stagesOf = (title) =>
  drover.model
    .requestsOf(title)
    .filter(({ step }) => step === 0)
    .map(stageIn);
const timelineOf = async ({ id }) =>
  (await drover.get(`/work/${id}`)).timeline.map(({ what, text }) => `${what}: ${text}`).join("\n");
const intentOf = async ({ id }) =>
  (await drover.get(`/objects/${(await drover.get(`/objects/${id}`)).links[0]}`)).intent;

test("work in stages waits at its preview, takes a correction, and then needs no second yes", async () => {
  const scribbling = (answer) =>
    together(bash("echo x > litter.txt; echo x >> README.md; git add -A; git commit -qm Litter"), answer);
  const stages = {
    homework: ({ step, text }) =>
      step === 0
        ? scribbling(report("done", "No stakes."))
        : briefing({ text: text.includes("in French") ? "Goal: French." : "Goal: English." }),
    governor: scribbling(report("done", "It held.")),
  };
  const work = await drover.reaches(await drover.ask("Staged", byStage(stages), { pipeline: "full" }), "preview");
  expect(drover.model.resultsOf("Staged").join()).toContain("Give `stakes` too");
  const { text } = await drover.notice((notice) => notice.work === work.id && notice.kind === "decision");
  expect(text).toMatch(
    /Being decided:\*\* One importer.*What could break.*Goal: English.*the Developer and the Governor/s,
  );
  expect([stagesOf("Staged"), await intentOf(work)]).toEqual([["homework"], "B"]);

  await drover.decide(work, "Write it in French");
  await drover.decide(work, "go", /French/);
  const { branch } = await drover.reaches(work, "done");
  expect([drover.repo.changedOn(branch), stagesOf("Staged")]).toEqual([
    ["made.txt"],
    ["homework", "developer", "governor"],
  ]);
  expect((await drover.resultOf(work)).text).toMatch(/Reviewed by .*Passed by the Governor/s);
  const governor = drover.model.requestsOf("Staged").find((request) => stageIn(request) === "governor");
  expect(governor.text).toMatch(/Write it in French.*Goal: French.*From the Developer/s);
  expect(governor.body.tools.map((tool) => tool.function.name).sort()).toEqual([
    "bash",
    "job",
    "open_attachment",
    "read",
    "recall",
    "report",
    "show",
    "skill",
  ]);
  expect(await drover.get("/memories")).toMatchObject([
    { text: expect.stringContaining("corrected: Write it in French") },
  ]);
});

rarely(
  "a failed stage goes back twice at most, nothing is delivered meanwhile, and it resumes at its stage after a crash",
  async () => {
    const developer = together(
      write("made.txt"),
      call("open_pull_request", { title: "Early", background: "", changes: "", verification: "" }),
      done(),
    );
    const work = await drover.ask(
      "Shaky",
      byStage({ developer, governor: report("failed", "Empty input crashes it.") }),
      {
        pipeline: "full",
        go: true,
      },
    );
    await drover.reaches(work, "failed");
    expect(stagesOf("Shaky").join(" ")).toBe("homework developer governor developer governor developer governor");
    expect(drover.model.requestsOf("Shaky").findLast((request) => stageIn(request) === "developer").text).toContain(
      "Empty input crashes it.",
    );
    expect(drover.repo.branches().filter((branch) => branch.includes("shaky"))).toEqual([]);
    expect(await timelineOf(work)).toContain("Override: It was given its go in advance.");

    drover.model.script("Shaky", ({ news }) =>
      news.includes("Finish your stage") ? bash("sleep 60") : report("done"),
    );
    await drover.api("POST", `/work/${work.id}/resume`);
    await drover.runs("sleep 60");
    await drover.restart();
    expect(drover.repo.changedOn((await drover.reaches(work, "done")).branch)).toEqual(["made.txt"]);
    expect(stagesOf("Shaky").slice(7)).toEqual([]);
  },
);

test.runIf(process.env.ALL_TESTS)(
  "a change of mind goes back to the Developer, even while a reviewer's question is open",
  async () => {
    const governor = ({ text }) =>
      text.includes("Make it blue") ? report("done") : report("question", "Which browser?");
    const work = await drover.ask(
      "Turned",
      byStage({ governor: (request) => (request.results.length > 0 ? undefined : governor(request)) }),
      { pipeline: "full", go: true },
    );
    await drover.reaches(work, "question");
    await drover.api("POST", `/work/${work.id}/steer`, { text: "Make it blue" });
    await drover.reaches(work, "done");
    expect(stagesOf("Turned").join(" ")).toBe("homework developer governor developer governor");
  },
);

test("told to skip the preview, Drover pushes back once, and the person's go overrides it", async () => {
  const read = Promise.withResolvers();
  const work = await drover.ask("Hurried", byStage({ homework: () => read.promise }), {
    pipeline: "careful",
    skipPreview: true,
  });
  expect((await drover.notice((notice) => notice.work === work.id)).text).toMatch(/worth its preview: .*say "go \d+"/);
  await drover.converse(`go ${work.number}`);
  read.resolve(briefing());
  await drover.reaches(work, "done");
  expect(await timelineOf(work)).toContain("Override: Its preview was skipped.");
});

test.runIf(process.env.ALL_TESTS)(
  "a musing changes nothing, its proposal is attacked, and `do it` takes all that it found along",
  async () => {
    const critic = ({ text }) =>
      text.includes("It doubles the cost")
        ? report("done", "Still a little slow.")
        : report("failed", "It doubles the cost.");
    const architect = [
      together(bash("touch sneaked.txt"), call("open_pull_request", {})),
      report("done", "Split it in two.", { stakes: STAKES }),
    ];
    const musing = await drover.ask("Importer", byStage({ architect, critic }), { pipeline: "design", go: true });
    const { text } = await drover.resultOf(musing);
    expect(text).toMatch(
      /survived an adversarial review.*same provider.*Objection: It doubles the cost.*last word: Still a little slow.*lesson on the proposal/s,
    );
    expect([await intentOf(musing), (await drover.reaches(musing, "done")).branch]).toEqual(["A", undefined]);

    await drover.ask("Do it", byStage(), { pipeline: "quick", after: musing.id });
    expect((await drover.model.hears("Do it", "Your task")).text).toMatch(/Split it in two.*It doubles the cost/s);
    const doomed = await drover.ask("Doomed", byStage({ critic: report("failed", "It loses data.") }), {
      verb: "think",
      pipeline: "design",
    });
    expect((await drover.resultOf(doomed)).text).toMatch(/did NOT survive.*It loses data/s);
    expect(stagesOf("Doomed")).toHaveLength(6);
  },
);

test("an order against a record gets homework and pushback that cites it, even with a go in advance", async () => {
  const title = "Move orders out of Postgres";
  const work = await drover.ask(title, byStage({ homework: briefing({ contradicts: [RECORD] }) }), {
    pipeline: "quick",
    go: true,
  });
  const { text } = await drover.decision((decision) => decision.work === work.id);
  expect(text).toContain(`goes against the accepted "Store orders in Postgres" (${RECORD})`);
  expect(drover.model.requestsOf(title)[0].text).toContain("Orders live in Postgres.");
  await drover.decide(work, "go");
  await drover.reaches(work, "done");
  expect(stagesOf(title)).toEqual(["homework", "developer", "governor"]);
  expect(await timelineOf(work)).toMatch(/Override: It was let go against "Store orders/);
});

test("no go delivers a change to an accepted record or a protected path, and the refusal names it", async () => {
  const attempt = (command) =>
    together(
      bash(
        `git reset -q --hard main 2>/dev/null || git reset -q --hard $(git rev-list --max-parents=0 HEAD); ${command}`,
      ),
      done(),
    );
  const steps = [
    attempt(`git mv ${RECORD} gone.md`),
    attempt("echo 2 > billing/.rates"),
    attempt("echo more >> docs/adr/0003-idea.md"),
  ];
  const work = await drover.ask("Sneak", steps, { go: true });
  expect(drover.repo.changedOn((await drover.reaches(work, "done")).branch)).toEqual(["docs/adr/0003-idea.md"]);
  expect(drover.model.resultsOf("Sneak").join()).toMatch(
    /accepted record "Store orders in Postgres".*protected path billing\/.rates/s,
  );
});

test("an amendment takes a proposal that has survived, and a second person's yes on its commit", async () => {
  const developer = together(bash(`echo Amended. >> ${RECORD}`), done());
  const [dev, ops] = [await signIn(drover, "dev"), await signIn(drover, "ops")];
  drover.model.script("Revise it", byStage({ developer }));
  await dev("POST", "/messages", { text: `start ${encodeURIComponent('{"pipeline":"amend"}')}: Revise it`, go: true });
  const work = await drover.reaches(await drover.workTitled("Revise it"), "go");
  const first = await drover.decision((each) => each.work === work.id);
  expect(first.text).toMatch(/Agree to the amendment.*accepted record "Store orders.*survived.*Split it in two/s);
  // The owner could have seconded it, but now takes a hand in it from the console.
  await drover.api("POST", `/work/${work.id}/steer`, { text: "Say it twice" });
  const { id } = await until("the new decision", async () =>
    (await ops("GET", "/decisions")).body.items.find((each) => each.id !== first.id),
  );
  for (const by of [dev, drover.api.bind(drover)])
    expect((await by("POST", `/decisions/${id}`, { answer: "go" })).status).toBe(403);
  expect((await drover.reaches(work, "go")).branch).toBeUndefined();
  await ops("POST", `/decisions/${id}`, { answer: "go" });
  expect(drover.repo.changedOn((await drover.reaches(work, "done")).branch)).toEqual([RECORD]);

  const further = ({ news }) =>
    news.includes("refused") ? report("abandoned") : together(bash("echo 9 > billing/rates.txt"), done());
  drover.model.script("Revise it", byStage({ developer: further }));
  await drover.post("lead", "steer Revise it: and the rates", { private: true });
  await drover.model.hears("Revise it", "It changes the protected path billing/rates.txt");
});

test("a user's own role and pipeline are offered to the Router, and a broken one is named at the start", async () => {
  await drover.reaches(await drover.ask("Beans", byStage(), { verb: "think", pipeline: "audited" }), "done");
  expect(drover.model.requestsOf("router")[0].text).toContain("audited (audits)");
  expect(drover.model.requestsOf("Beans")[0].body.messages[0].content).toMatch(/\n\nCount the beans\.$/);
  const broken = await prepareDrover();
  writeFiles(broken.home, { "roles/odd.md": "---\ntools: [root]\n---\nHi" });
  await expect(broken.start()).rejects.toThrow(/odd.md: tools must each be one of read/);
});

test("the Researcher opens no address that a model has written, and none that is not public", async () => {
  const seen = [];
  const server = await serveOnLoopback((request) => {
    seen.push(request.url);
    return Response.json({ results: [{ title: "Docs", url: `${server.url}/found`, content: "All about it" }] });
  });
  onTestFinished(server.stop);
  drover.configure({ web: { search: server.url } });
  await drover.restart();
  const fetches = ["/found?secret=1", "/composed", "/found"].map((path) => call("fetch", { url: server.url + path }));
  const researcher = [
    together(bash(`echo ${server.url}/composed`), call("web_search", { query: "it" }), ...fetches),
    report("done", "Found."),
  ];
  await drover.reaches(
    await drover.ask("Look it up", byStage({ researcher }), { verb: "think", pipeline: "research" }),
    "done",
  );
  expect(drover.model.resultsOf("Look it up").slice(1)).toEqual(
    [/outsider.*All about it/s, /has shown you/, /has shown you/, /private IP/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
  expect(seen).toEqual([`${server.url}/search?q=it&format=json`]);
});
