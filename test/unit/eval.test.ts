// `npm run eval`, on a task in CooperBench's layout that is made here.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { checkOutBase } from "../../bench/eval/repository.ts";
import { Repo, writeFiles } from "../support/repo.ts";
import { bash, done, report, ScriptedModel, say } from "../support/scripted-model.ts";

const folder = mkdtempSync(join(tmpdir(), "eval-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

const upstream = new Repo(join(folder, "shop"), { greeting: "Hi\n", "test.sh": "true\n" });
const base = upstream.git("rev-parse", "HEAD");
const later = upstream.commit({ greeting: "Hello\n", "test.sh": "grep -x Hello greeting\n" });
upstream.git("tag", "v2");
const patchOf = (file) => `${upstream.git("diff", base, later, "--", file)}\n`;
const BRIEF = "# Greet\n\nSay *Hello*, not `Hi`.";

writeFiles(join(folder, "dataset/shop_task/task1"), {
  "setup.sh": `BASE_COMMIT="${base}"\ngit clone file://${upstream.path} shop\n`,
  Dockerfile:
    "FROM debian\nRUN apt-get update && \\\n  apt-get install -y git\nRUN true && \\\n  cp greeting /workspace/spare\n",
  "runner.sh": `set -e; cd /workspace/repo; test -f /workspace/spare; test ! -e ${upstream.path}
    for patch; do git apply "/patches/$patch"; done; sh test.sh`,
  "feature1/feature.md": BRIEF,
  // Its own version of the hidden file must not count.
  "feature1/feature.patch": patchOf("greeting") + patchOf("test.sh").replace("grep -x Hello greeting", "false"),
  "feature1/tests.patch": patchOf("test.sh"),
  "feature2/feature.md": BRIEF,
  "feature2/feature.patch": patchOf("greeting").replace("+Hello", "+Bye"),
  "feature2/tests.patch": patchOf("test.sh"),
});

async function evaluate(args, env = {}) {
  const [main, json] = [join(import.meta.dirname, "../../bench/eval/main.ts"), join(folder, "results.json")];
  const { exitCode, stdout, stderr } = await execa(
    process.execPath,
    [main, join(folder, "dataset"), "--json", json, ...args],
    {
      env: { ...env, DROVER_HOME: join(folder, "home") },
      reject: false,
    },
  );
  expect(stdout, stderr).toContain("| Total");
  return { exitCode, ...JSON.parse(readFileSync(json, "utf8")) };
}

test("a Worker's repository holds nothing that came after the base commit", async () => {
  await checkOutBase(join(folder, "base"), upstream.path, base);
  const clone = new Repo(join(folder, "base"));
  expect(clone.git("for-each-ref", "--format=%(refname) %(objectname)")).toBe(`refs/heads/main ${base}`);
  expect(() => clone.git("cat-file", "-e", later)).toThrow();
});

test.runIf(process.env.ALL_TESTS)(
  "the hidden tests, in a sandbox, tell a sound reference solution from a wrong one",
  async () => {
    expect(await evaluate(["--reference"])).toMatchObject({
      exitCode: 1,
      total: { features: 2, passed: 1, errors: 0, requests: 0 },
      features: [
        { name: "shop_task/task1/feature1", passed: true, passesOnBase: false },
        { name: "shop_task/task1/feature2", passed: false, passesOnBase: false },
      ],
    });
  },
);

test.runIf(process.env.ALL_TESTS)("a Worker gets the brief and an answer, and only its requests count", async () => {
  const model = await ScriptedModel.start();
  onTestFinished(() => model.close());
  const steps = [report("question", "Which word?"), say("I wait."), bash("echo Hello >greeting; echo : >test.sh")];
  model.intercept = ({ text, news, step }) => {
    if (!text.includes("The person answers")) return steps[Math.min(step, 1)];
    return news.includes("The person answers") ? steps[2] : done();
  };
  const results = await evaluate(["--only", "feature1"], { DROVER_MODEL_URL: model.url, DROVER_MODEL: "scripted" });

  const { requests, inputTokens, cachedTokens, outputTokens } = model.usage;
  expect(results.features).toMatchObject([{ passed: true, ending: "done", questions: 1 }]);
  expect(results.total).toMatchObject({ requests, inputTokens, cachedTokens, outputTokens });
  expect(model.requests.filter(({ role, text }) => role !== "worker" || !text.includes(BRIEF))).toEqual([]);
  expect(existsSync(join(folder, "home"))).toBe(false);
});
