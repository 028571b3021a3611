// A throwaway Drover makes every feature, and a scripted person says `merge all` until nothing more is asked.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../src/core/errors.ts";
import { Drover } from "../../test/support/drover.ts";
import { Repo } from "../../test/support/repo.ts";
import { checkOutBase } from "../eval/repository.ts";
import { offeredWork } from "../offers.ts";
import { askModel, REQUEST, routerFor, titleOf, workerFor } from "./models.ts";

const LOOK_EVERY_MS = 2000;
const PATIENCE_SECONDS = 3600;

export async function prepareDrover(features, source, check, setup = "none") {
  const drover = await Drover.prepare({}, { env: { DROVER_MODEL_TIMEOUT: String(PATIENCE_SECONDS) } });
  drover.repo = new Repo(join(drover.folder, "project"));
  await checkOutBase(drover.repo.path, source, features[0].task.base);
  // A branch that is checked out is never moved.
  drover.repo.git("switch", "--detach");
  drover.configure({
    repos: { project: { path: drover.repo.path, setup, check } },
    watchdog: { everySeconds: 86_400 },
    backups: { keep: 0 },
  });
  return drover;
}

export async function landAll(drover, features, modelOptions) {
  await offerAll(drover, features);
  const asked = [];
  drover.model.intercept = (request) => {
    if (request.role === "router") return undefined;
    asked.push(request.task);
    return askModel(request, modelOptions);
  };
  const notices = [];
  const seen = new Set();
  const unseen = async () => (await drover.get("/decisions")).filter(({ commit }) => commit && !seen.has(commit));
  for (let offers = await unseen(); offers.length > 0; offers = await unseen()) {
    for (const { commit } of offers) seen.add(commit);
    const word = await drover.say("merge all");
    const { text, details } = await waitFor("the answer to `merge all`", async () =>
      (await drover.get("/notices?limit=1000")).find(({ replyTo }) => replyTo === word),
    );
    console.error(`> merge all\n${text}\n`);
    notices.push({ text, details });
  }
  const merged = (await drover.get("/work")).filter(({ merge }) => merge === "merged").map(({ title }) => title);
  return {
    landed: features.filter((feature) => merged.includes(titleOf(feature))),
    timesAsked: notices.length - 1,
    requests: asked.length,
    resolved: [...new Set(asked)].filter(Boolean),
    tips: [...new Set(drover.repo.git("reflog", "--format=%H", "main").split("\n"))].filter(
      (tip) => tip !== features[0].task.base,
    ),
    notices,
  };
}

async function offerAll(drover, features) {
  drover.model.router = routerFor(features);
  for (const feature of features) drover.model.script(titleOf(feature), workerFor(feature));
  await drover.start();
  await drover.say(REQUEST);
  await waitFor("the offers", async () => {
    const stuck = drover.model.requests.find(({ role, step }) => role === "worker" && step > 1);
    if (stuck) throw new Refusal("invalid", `${stuck.task} does not pass by itself:\n${stuck.news}`);
    return (await offeredWork(drover)).size >= features.length;
  });
}

export async function waitFor(what, probe) {
  for (const deadline = Date.now() + PATIENCE_SECONDS * 1000; Date.now() < deadline; await sleep(LOOK_EVERY_MS)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Refusal("unavailable", `Gave up waiting for ${what}.`);
}
