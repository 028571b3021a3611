// Changes that land while the chaos run's faults strike: from the nodes on an origin, and on a device's own main.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expose } from "./namespaces.ts";
import { Repo } from "./repo.ts";
import { done, write } from "./scripted-model.ts";
import { until } from "./until.ts";
import { startWitness, tellWitness, verifyLandings } from "./witness.ts";

/** `repos` go into config.yaml, and `lending` into the daemon.yaml of `device`. */
export async function makeTargets(folder, device) {
  const witness = await startWitness();
  const url = await expose(witness.url);
  const [pushed, local] = ["pushed", "local"].map((name) => new Repo(join(folder, name), { "README.md": "Hello\n" }));
  for (const repo of [pushed, local]) repo.git("switch", "--quiet", "--detach");
  pushed.git("config", "core.bare", "true");
  pushed.git("symbolic-ref", "HEAD", "refs/heads/main");
  const hosts = [new URL(url).host];
  const settings = { check: tellWitness(url), hosts };
  return {
    witness,
    byName: { pushed, local },
    repos: { pushed: { url: `file://${pushed.path}`, ...settings }, local: { host: device, ...settings } },
    lending: { repos: [local.path], hosts, land: true },
  };
}

/** Before the faults, so that they strike the landings. Resolves to the messages that asked for the changes. */
export async function makeChanges({ nodes: [node], model }, count) {
  const changes = [];
  for (let index = 0; index < count; index++) {
    const [title, file, repo] = [`Change ${index}`, `change-${index}.txt`, index % 3 === 1 ? "local" : "pushed"];
    model.script(title, [write(file), done()]);
    const text = `start ${encodeURIComponent(JSON.stringify({ repo }))}: ${title}`;
    changes.push({ title, file, repo, text, id: await node.say(text, { go: true }) });
  }
  for (const change of changes) {
    const work = await node.workTitled(change.title);
    await node.resultOf(work);
    change.number = work.number;
  }
  return changes;
}

/** Keeps pace with the faults. The first change never gets a `merge`. */
export async function sayMerges([, ...changes], progress, deliver) {
  const words = [];
  for (const [index, change] of changes.entries()) {
    while ((index + 1) / (changes.length + 1) > progress.share) await sleep(20);
    change.isApproved = true;
    words.push(deliver(1e6 + index, { text: `merge ${change.number}`, isMerge: true }));
  }
  return Promise.all(words);
}

export async function verifyTargets({ nodes: [node], targets }, changes) {
  const wanted = changes.map(({ title, isApproved }) => `${title} ${isApproved ? "merged" : "clean"}`).sort();
  const states = async () =>
    (await node.get("/work?limit=1000"))
      .flatMap(({ title, merge }) => (changes.some((each) => each.title === title) ? `${title} ${merge}` : []))
      .sort();
  await until("all landings", async () => `${await states()}` === `${wanted}`).catch(async () =>
    console.error((await node.get("/notices?limit=1000")).filter(({ works }) => works)),
  );
  assert.deepEqual(await states(), wanted);
  const landed = Object.entries(targets.byName).flatMap(([name, repo]) =>
    verifyLandings(
      repo,
      targets.witness,
      changes.filter((each) => each.repo === name),
    ),
  );
  assert.equal(landed.length, changes.length - 1);
  return landed.length;
}
