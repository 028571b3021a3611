// The demo for the first run of the console, whose address is its argument.
// Its parent asks it for sign-in links, and it ends when its parent does.
import { setStage } from "./stage.ts";
import { play, untilAskedToPlay } from "./story.ts";

const starting = setStage({ isWatched: true });
const end = async () => {
  await (await starting).drover.dispose();
  process.exit();
};
process.once("disconnect", end).once("SIGINT", end);
process.on("message", async () => process.send(await (await starting).makeLink()));

const stage = await starting;
await untilAskedToPlay(stage.drover);
await play(stage, `[Go back to set up your own Drover](${process.argv[2]}).`).catch((error) =>
  console.error(`The demo has left its script: ${error.message}`),
);
