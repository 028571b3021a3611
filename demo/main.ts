// Plays the demo in the console. With no terminal, nobody can open that, so it plays at once and prints the conversation.
import { History } from "../src/cli/chat/history.ts";
import { LINES } from "./lines.ts";
import { setStage } from "./stage.ts";
import { play, untilAskedToPlay } from "./story.ts";

const isWatched = Boolean(process.stdout.isTTY);

console.log("The model in this demo is scripted. The server, database, sandboxes, git and tests are real. Starting…");
const stage = await setStage({ isWatched });
const { drover } = stage;
process.once("SIGINT", () => drover.dispose().then(() => process.exit(130)));

try {
  if (isWatched) {
    console.log(`\nOpen ${await stage.makeLink()}\nand say "${LINES.start}".\n`);
    await untilAskedToPlay(drover);
  }
  await play(stage, "To do this on your own repository, run `npm start`.", (title) => console.log(`- ${title}`));
  if (!isWatched) await printConversation();
  console.log(
    `\nThe sample repository's branches:\n\n${drover.repo.git("log", "--all", "--graph", "--oneline", "--decorate")}\n`,
  );
  if (isWatched) console.log("The demo's console stays open until you press Ctrl-C.");
  if (isWatched) await drover.exited;
} finally {
  await drover.dispose();
}

async function printConversation() {
  const history = new History();
  for (const { message, notice } of await drover.get("/conversation?limit=100")) {
    if (notice) history.addNotice(notice);
    else history.addOwn(message.text);
  }
  for (const row of history.render(100)) console.log(row.trimEnd());
}
