// One feature through a throwaway Drover. A script plays its Router, and code its person.
import { mkdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { obstacleIn } from "../../src/cli/trial/causes.ts";
import { homeOf } from "../../src/core/home.ts";
import { OPEN_STATES } from "../../src/core/work.ts";
import { readAsItIs } from "../../src/store/store.ts";
import { Drover, TOKEN } from "../../test/support/drover.ts";
import { serveModel } from "../../test/support/model-server.ts";
import { call, say, together } from "../../test/support/scripted-model.ts";
import { setupOf } from "./tasks.ts";

const REQUEST = "Implement this feature";
const LOOK_EVERY_MS = 1000;
const MOST_QUESTIONS = 3;
/** Whatever else is asked, such as for a host, is refused. */
const ANSWERS = { question: "Nobody can tell you more than the brief does. Decide, and finish.", delivery: "go" };

const CALLS = `select input_tokens, cached_tokens, output_tokens, usd::float8, estimated, outcome
  from drover.model_calls where role in ('worker', 'subagent') order by seq`;

/**
 * Gives how the work ended, any branch that it has delivered into `repository`, and its model calls.
 * With an `error`, the agent had no fair try.
 */
export async function attempt(feature, { folder, repository, settings, minutes, signal }) {
  const home = homeOf({ DROVER_HOME: folder });
  mkdirSync(home.root, { mode: 0o700 });
  const router = await serveModel((request) => route(request, feature.brief));
  const env = { ...settings.env, DROVER_HOME: home.root, DROVER_PORT: "0", DROVER_TOKEN: TOKEN };
  const drover = Object.assign(new Drover(), { home: home.root, env });
  const { providers, models } = settings.config;
  drover.configure({
    ...settings.config,
    providers: { ...providers, "eval-script": { url: router.url } },
    models: { ...models, default: "eval-script/router" },
    repos: { project: { path: repository, setup: setupOf(feature.task), agent: settings.agent } },
    speculation: { share: 0 },
    learning: { offersPerDay: 0 },
    watchdog: { everySeconds: 86_400 },
    backups: { keep: 0 },
  });
  let outcome;
  try {
    await drover.start();
    await drover.say(REQUEST, { go: true });
    outcome = await follow(drover, minutes, signal);
  } finally {
    await drover.kill("SIGINT");
    router.close();
  }
  const calls = await readAsItIs({ folder: home.database }, (query) => query(CALLS));
  const error = outcome.error ?? (calls.length === 0 ? `No model was asked. ${outcome.said ?? ""}` : undefined);
  return { ...outcome, error, calls };
}

function route({ role, items, step }, brief) {
  if (role !== "router" || items.length === 0) return say("ok");
  if (step === 0) return call("start_work", { cause: items[0].id, title: REQUEST, brief, intent: "execute" });
  return together(...items.map(({ id }) => call("reply", { to: id, text: "The Worker has reported." })));
}

async function follow(drover, minutes, signal) {
  const { id } = await drover.workTitled(REQUEST);
  const deadline = Date.now() + minutes * 60_000;
  for (let questions = 0; ; await sleep(LOOK_EVERY_MS, undefined, { signal })) {
    const { state, branch, failure, result } = await drover.get(`/work/${id}`);
    const end = (ending, more) => ({ ending, branch, questions, said: failure ?? result, ...more });
    if (!OPEN_STATES.includes(state)) return end(state);
    if (Date.now() > deadline) return end("out of time");
    const obstacle = obstacleIn(await drover.get("/diagnostics"), [], true);
    if (obstacle) return end("error", { error: `${obstacle.cause} ${obstacle.remedy}` });
    for (const { id: decision, kind, commit } of await drover.get("/decisions")) {
      if (kind === "cap") return end("at its cap");
      if (kind === "stuck" || (kind === "question" && ++questions > MOST_QUESTIONS)) return end("stuck");
      await drover.api("POST", `/decisions/${decision}`, { answer: ANSWERS[kind] ?? "no", commit });
    }
  }
}
