// How long Workers take to be ready on a large repository: from the message to their first model request.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { Drover } from "../test/support/drover.ts";
import { report } from "../test/support/scripted-model.ts";
import { until } from "../test/support/until.ts";

const FILES = 50_000;
const PAUSE_MS = 15_000;

/** The repository has no setup and a check that does nothing, so the first Worker's time is all Drover's and git's. */
export async function readyTimes() {
  const drover = await Drover.prepare({}, { repo: { check: "true" } });
  try {
    fill(drover.repo.path);
    await drover.start();
    await drover.converse("Warm up.");
    const timeToReady = async (title) => {
      const askedAt = performance.now();
      await drover.ask(title, [report("answer")], { verb: "think" });
      return (await until(title, () => drover.model.requestsOf(title)[0], 300_000)).at - askedAt;
    };
    const first = await timeToReady("First");
    const atOnce = await timeToReady("Second");
    await sleep(PAUSE_MS);
    return { first, atOnce, later: await timeToReady("Third") };
  } finally {
    await drover.dispose();
  }
}

function fill(repo) {
  const blob = (text) => `data ${text.length}\n${text}\n`;
  const files = Array.from({ length: FILES }, (_, index) => {
    const content = `export const value = ${index};\n`.repeat(40);
    return `M 644 inline packages/${index % 50}/${index % 2000}/file-${index}.js\n${blob(content)}`;
  });
  const commit = `commit refs/heads/main\ncommitter Developer <developer@localhost> 0 +0000\n${blob("Grow")}from refs/heads/main^0\n`;
  execFileSync("git", ["-C", repo, "fast-import", "--quiet"], { input: commit + files.join("") });
}
