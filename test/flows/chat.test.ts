import { setTimeout as sleep } from "node:timers/promises";
import xterm from "@xterm/headless";
import { expect, test } from "vitest";
import { Chat } from "../../src/cli/chat/chat.ts";
import { Client } from "../../src/cli/common/client.ts";
import { startDrover } from "../support/fixtures.ts";
import { done, report, say, write } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const [ENTER, CTRL_C, CTRL_G, CTRL_O, F1, F2] = ["\r", "\x03", "\x07", "\x0f", "\x1bOP", "\x1bOQ"];

/** The chat on an emulated terminal. */
async function openChat(drover) {
  const emulator = new xterm.Terminal({ cols: 120, rows: 50, allowProposedApi: true });
  const started = Promise.withResolvers();
  const terminal = { columns: 120, rows: 50, start: started.resolve, write: (data) => emulator.write(data) };
  for (const unused of ["stop", "hideCursor", "showCursor"]) terminal[unused] = () => {};
  const left = new Chat(new Client(drover.env), terminal).run();
  const press = await started.promise;
  const screen = () => {
    const { active } = emulator.buffer;
    return Array.from({ length: active.length }, (_, row) => active.getLine(row).translateToString(true)).join("\n");
  };
  const type = (text) => {
    for (const key of text) press(key);
  };
  return {
    left,
    press,
    type,
    screen,
    shows: (text) => until(`"${text}" on the screen`, () => screen().includes(text)),
  };
}

test("results arrive while a person types, a decision takes one key, and the chat outlasts a restart", async () => {
  const drover = await startDrover();
  const finish = Promise.withResolvers();
  drover.model.script("Tidy up", [write("a.txt", `${"a line\n".repeat(200)}the last line\n`), () => finish.promise]);
  const chat = await openChat(drover);

  chat.type(`start: Tidy up${ENTER}`);
  await chat.shows("1 running");
  expect(chat.screen()).toMatch(/1 running · [\d,]+ tokens today · #1 Tidy up/);
  chat.type("go and also no");
  finish.resolve(done());
  await chat.shows("1 waiting");
  expect(chat.screen()).toMatch(
    /Deliver #1 Tidy up.*Risk: read\. 1 file, \+201 −0.*Ctrl\+G go {3}F2 merge {3}Ctrl\+N no.*go and also no/s,
  );
  expect(chat.screen()).not.toContain("the last line");
  chat.press(CTRL_O);
  await chat.shows("the last line");

  await drover.kill();
  await chat.shows("Not connected");
  await drover.start();
  await chat.shows("1 waiting");
  chat.press(CTRL_G);
  chat.press(CTRL_G);
  await chat.shows("right after an answer");
  await chat.shows("Branch drover/tidy-up-");
  expect(chat.screen()).toContain("go and also no");

  drover.model.script("Choose", [
    report("question", "Which?", { options: ["red", "blue"] }),
    say("Waiting."),
    report("answer"),
  ]);
  chat.type(`${CTRL_C}think: Choose${ENTER}`);
  await chat.shows("F1 red   F2 blue");
  // Past the moment in which a key counts as a second press.
  await sleep(1000);
  chat.press(F2);
  await drover.model.hears("Choose", "The person answers: blue");

  await drover.ask("Hopeless", [report("failed", "No way."), report("answer", "A way.")], { verb: "think" });
  await chat.shows("Hopeless has failed. No way.");
  expect(chat.screen()).toContain("F1 retry   F2 dismiss");
  await sleep(1000);
  chat.press(F1);
  await chat.shows("A way.");
  chat.press(CTRL_C);
  await chat.left;
});
