// The whole flow on a sample repository, with no key: five tasks, a change of mind, a crash, five checked branches.
import { setTimeout as sleep } from "node:timers/promises";
import { styleText } from "node:util";
import { History } from "../src/cli/chat/history.ts";
import { until } from "../test/support/until.ts";
import { prepareDemo } from "./sample.ts";
import { CHANGE_OF_MIND, REQUEST } from "./script.ts";

/** Slow enough to read along, when someone is. */
const PAUSE_MS = process.stdout.isTTY ? 1200 : 0;

const drover = await prepareDemo();
process.once("SIGINT", () => drover.dispose().then(() => process.exit(130)));

let noticesShown = 0;

async function show(add) {
  const history = new History();
  add(history);
  console.log(
    history
      .render(Math.min(process.stdout.columns || 100, 110))
      .map((row) => row.trimEnd())
      .join("\n"),
  );
  await sleep(PAUSE_MS);
}

const narrate = (text) => show((history) => history.addAside(text, (line) => styleText("magenta", line)));

async function say(text) {
  await show((history) => history.addOwn(text));
  await drover.say(text);
}

/** Shows notices as they come, until the Router is idle and this many work items are in this state. */
function showNoticesUntil(amount, state) {
  return until(
    `${amount} ${state}`,
    async () => {
      const work = await drover.get("/work");
      const failed = work.find((item) => item.state === "failed");
      if (failed) throw new Error((await drover.resultOf(failed)).text);
      const isThere =
        work.filter((item) => item.state === state).length === amount && (await drover.get("/status")).unhandled === 0;
      for (const notice of (await drover.get("/notices")).slice(noticesShown)) {
        await show((history) => history.addNotice(notice));
        noticesShown++;
      }
      return isThere;
    },
    180_000,
  );
}

try {
  await narrate(
    "The model in this demo is scripted. The server, database, sandboxes, git and tests are real. Starting…",
  );
  await drover.start();
  await say(REQUEST);
  await showNoticesUntil(4, "waiting");
  await until("the slow command", () => drover.model.requestsOf("Add a discount code").length >= 2);

  await narrate("One Worker is still in the middle of a slow command. It hears a change of mind at once.");
  await say(CHANGE_OF_MIND);
  await showNoticesUntil(5, "waiting");

  await say("go all");
  await drover.kill();
  await narrate("The server has just been killed with kill -9, in the middle of delivering. Starting it again…");
  await drover.start();
  await showNoticesUntil(5, "done");

  await narrate("The branches in the sample repository:");
  console.log(`\n${drover.repo.git("log", "--all", "--graph", "--oneline", "--decorate")}`);
  await narrate("To do this on your own repository: npm start -- --repo PATH, and then scripts/drover chat.");
} finally {
  await drover.dispose();
}
