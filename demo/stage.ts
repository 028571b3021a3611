import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Drover } from "../test/support/drover.ts";
import { LINES } from "./lines.ts";
import { rehearse } from "./model.ts";
import { PEOPLE, ROOM } from "./story.ts";

const SAMPLE = join(import.meta.dirname, "sample");

/** Starts a Drover on the sample repository, with the scripted model. It takes its time only if somebody watches. */
export async function setStage({ isWatched }) {
  const files = globSync("**/*.*", { cwd: SAMPLE }).map((name) => [name, readFileSync(join(SAMPLE, name))]);
  const config = {
    people: PEOPLE,
    channels: { api: { watch: [ROOM] } },
    speculation: { share: 0.25 },
    watchdog: { everySeconds: isWatched ? 5 : 0.5 },
  };
  const drover = await Drover.prepare({}, { files: Object.fromEntries(files), repo: { check: "node --test" }, config });
  const pause = (seconds) => sleep(seconds * (isWatched ? 1200 : 30));
  // A branch that is checked out is never moved.
  drover.repo.git("switch", "--quiet", "--detach");
  const tell = rehearse(drover, pause);
  await drover.start();
  await drover.converse(LINES.opening);
  return { drover, pause, tell, makeLink: async () => (await drover.api("POST", "/sign-in-links", {})).body.url };
}
