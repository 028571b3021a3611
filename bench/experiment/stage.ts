// A server for one run, with its repository, its forge and its model.
import { join } from "node:path";
import { Drover } from "../../test/support/drover.ts";
import { Forge, ROOM } from "./forge.ts";
import { CHECK, filesOf } from "./project.ts";
import { MEMBERS } from "./workload.ts";

const UNCAPPED = { dayUsd: 1e6, workUsd: 1e6, dayTokens: 1e12, workTokens: 1e12 };
const NO_SCRIPTED_MODEL = { DROVER_MODEL: undefined, DROVER_MODEL_URL: undefined, DROVER_MODEL_KEY: undefined };

/** With no `answer`, the model is the one that the environment names, and the default caps on spending hold. */
export async function setStage({ setUp, clock, answer, config = {} }) {
  const forge = await Forge.start();
  const people = MEMBERS.map((name, index) => [
    name,
    { role: index === 0 ? "owner" : "member", api: name, github: name },
  ]);
  const ofRealModel = Object.entries(process.env).filter(([name]) => /^DROVER_MODEL|_API_KEY$/.test(name));
  const drover = await Drover.prepare(
    {},
    {
      files: filesOf(clock, !answer),
      repo: { github: ROOM, check: CHECK },
      config: {
        people: Object.fromEntries(people),
        channels: { api: { watch: ["*"] }, github: { url: forge.url } },
        budget: answer ? UNCAPPED : { workUsd: 20 },
        // In place of the tests' settings, the defaults.
        speculation: {},
        learning: {},
        ...setUp.config,
        ...config,
      },
      env: { ...forge.env, ...setUp.env, ...(!answer && { ...NO_SCRIPTED_MODEL, ...Object.fromEntries(ofRealModel) }) },
    },
  );
  drover.main = setUp.main ?? drover.main;
  drover.model.intercept = (request) => {
    drover.model.requests = [];
    return answer(request);
  };
  forge.origin = join(drover.folder, "origin.git");
  drover.repo.git("clone", "--quiet", "--bare", ".", forge.origin);
  drover.repo.git("remote", "add", "origin", forge.origin);
  await drover.start();
  const kill = () => drover.process.kill();
  process.once("exit", kill);
  forge.hookUrl = `${drover.url}/hooks/github`;
  if (setUp.opening) await drover.answerTo(await drover.post(MEMBERS[0], setUp.opening, { mention: true }));
  async function close() {
    await drover.dispose().finally(forge.stop);
    process.off("exit", kill);
  }
  return { drover, forge, close };
}
