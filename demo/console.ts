// The demo for the console's first run. Its parent asks it for sign-in links, and it ends when its parent does.
import { prepareDemo } from "./sample.ts";
import { CHANGE_OF_MIND, REQUEST } from "./script.ts";

const starting = start();
const end = async () => {
  await (await starting).dispose();
  process.exit();
};
process.once("disconnect", end).once("SIGINT", end);
process.on("message", async () => process.send((await (await starting).api("POST", "/sign-in-links", {})).body.url));

async function start() {
  const drover = await (await prepareDemo()).start();
  await drover.converse("What is this?");
  await drover.say(REQUEST);
  // The change of mind comes while that Worker is in its slow command.
  void drover.model
    .hears("Add a discount code", "Wrote test/")
    .then(() => setTimeout(() => drover.say(CHANGE_OF_MIND), 2000));
  return drover;
}
