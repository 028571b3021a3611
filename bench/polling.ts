// How much of GitHub's rate limit an hour of polling costs. The channel and the watcher of pull requests are the real
// ones. GitHub is a function in place of `fetch`, and the clock is simulated.
import { generateKeyPairSync } from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { mock } from "node:test";
import { connect } from "../src/channels/github/connect.ts";
import { PullWatcher } from "../src/channels/pull-watcher.ts";
import { MemoryInbox } from "../test/support/inbox.ts";
import { SimulatedGitHub } from "./polling-github.ts";
import { atLeast, atMost, figure } from "./report.ts";

const STEP_SECONDS = 5;
const TOKEN = { DROVER_GITHUB_TOKEN: "ghp_for_the_benchmark" };

export async function pollingCosts(data) {
  await simulate(data, TOKEN, {}, async ({ github, inbox, pass }) => {
    figure("Requests that count, at the start", (await pass(5)).counted, "requests");
    const quiet = await pass(60);
    atMost("In a quiet hour", quiet.counted, 99, "requests", `${quiet.all} with the free ones`);
    const busy = await pass(60, (second) => keepBusy(github, second));
    atMost("In a busy hour", busy.counted, 1499, "requests", `${busy.all} with the free ones`);
    await pass(15);
    const heard = (kind) => inbox.arrivals.filter(({ what }) => what.kind === kind).length;
    atLeast("Its comments that were heard", heard("message"), 120, "of 120");
    atLeast("Its reviews", heard("review"), 30, "of 30");
    atLeast("Its failures", heard("check"), github.failures, `of ${github.failures}`);
  });
  await simulate(data, TOKEN, { seesCheckRuns: false }, async ({ pass }) => {
    await pass(5);
    atMost("A quiet hour with a fine-grained token", (await pass(60)).counted, 99, "requests");
  });
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" });
  await simulate(data, { DROVER_GITHUB_APP_ID: "1", DROVER_GITHUB_APP_KEY: key }, {}, async ({ pass }) => {
    await pass(5);
    figure("A quiet hour as an App", (await pass(60)).counted, "requests", "each new token voids the ETags");
  });
  await simulate(data, TOKEN, { usedByOthers: 3000 }, async ({ github, pass }) => {
    await pass(59, (second) => keepBusy(github, second));
    atLeast("Left after a busy hour, if others use 3,000", github.remaining, 950, "requests");
  });
}

/** An hour has 120 comments, 30 reviews, 40 pushes to pull requests and 10 to default branches. CI fails on every fourth. */
function keepBusy(github, second) {
  const pullFor = (every) => github.pulls[((second / every) * 37 + every) % github.pulls.length];
  if (second % 30 === 0) github.comment(pullFor(30));
  if (second % 120 === 0) github.review(pullFor(120));
  if (second % 90 === 0) github.push(pullFor(90), { fails: second % 360 === 0 });
  if (second % 360 === 0) github.push(pullFor(360).repo.main, { fails: second % 1440 === 0 });
}

async function simulate(data, env, options, story) {
  mock.timers.enable({ apis: ["setTimeout", "setInterval", "Date"], now: Date.now() });
  syncBuiltinESMExports();
  const github = new SimulatedGitHub(data, options);
  const realFetch = globalThis.fetch;
  globalThis.fetch = async (url, init) => github.answer(new URL(url), init);
  const inbox = new MemoryInbox({ rooms: github.repos.map(({ room }) => room), people: [] });
  const stopping = new AbortController();
  const channel = await connect({ env, url: "https://github.invalid" });
  // Signing takes real time, during which the simulated clock must not run on.
  await channel.signIn();
  channel.listen(inbox, stopping.signal);
  const watcher = new PullWatcher(storeOf(github), "github", channel.forge, inbox);

  async function pass(minutes, act = (_second) => {}) {
    const { counted, all } = github;
    for (let second = 0; second < minutes * 60; second += STEP_SECONDS) {
      act(second);
      await untilIdle(github);
      mock.timers.tick(STEP_SECONDS * 1000);
    }
    return { counted: github.counted - counted, all: github.all - all };
  }

  try {
    await story({ github, inbox, pass });
  } finally {
    stopping.abort();
    await watcher.stop();
    globalThis.fetch = realFetch;
    mock.timers.reset();
    syncBuiltinESMExports();
  }
}

/** Every open pull request is a Worker's, and the list of them is all that the watcher reads. */
function storeOf(github) {
  const workOf = ({ repo, number, commit }) => ({
    repo: { forge: { channel: "github", room: repo.room } },
    pull: { number, state: "open", head: commit.sha, formerHeads: [] },
  });
  return { on: () => () => {}, transact: async () => github.pulls.map(workOf) };
}

async function untilIdle(github) {
  let [seen, since] = [github.all, performance.now()];
  for (let turns = 0; turns < 20 || performance.now() - since < 5; turns++) {
    await new Promise(setImmediate);
    if (github.all !== seen) [seen, since, turns] = [github.all, performance.now(), 0];
  }
}
