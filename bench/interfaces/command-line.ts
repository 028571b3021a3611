import assert from "node:assert/strict";
import { join } from "node:path";
import { CORRECTION } from "./stopwatch.ts";

const READS = [
  "status",
  "show 1",
  "search rounding",
  "why",
  "audit",
  "people",
  "hosts",
  "repos",
  "rules",
  "skills",
  "timers",
  "memories",
];

export async function commandLine(home, { read, write }) {
  const { drover } = home;
  async function run(command) {
    const { code, stderr } = await drover.cli(command.split(" "));
    assert.equal(code, 0, `drover ${command}: ${stderr}`);
  }
  for (const command of READS) await read(command, () => run(command));

  const writes = {
    go: ({ number }) => `send go ${number}`,
    no: ({ number }) => `send no ${number}`,
    merge: ({ number }) => `merge ${number}`,
    revert: ({ number }) => `revert ${number}`,
    "check out": ({ number }) => `checkout ${number}`,
    steer: ({ title }) => `send steer ${title}: ${CORRECTION}`,
    pause: ({ number }) => `send pause ${number}`,
    resume: ({ number }) => `send resume ${number}`,
    stop: ({ number }) => `stop ${number}`,
    retry: ({ number }) => `send resume ${number}`,
    "send a message": () => "send --wait Hello?",
    "change a verdict": ({ id }) => `why ${id} --is candidate`,
    "forget a message": ({ id }) => `forget ${id}`,
    "forget a memory": ({ id }) => `forget ${id}`,
    "forget a person": ({ name }) => `forget ${name} --yes`,
    "cancel a timer": ({ id }) => `timers --cancel ${id}`,
    "link an account": () => "link",
    "make a sign-in link": () => "open",
    "pair a device": () => `hosts --pair ${home.name("laptop")}`,
    "revoke a device": ({ name }) => `hosts --remove ${name}`,
    "back up": () => `backup ${join(drover.folder, "backup")}`,
  };
  for (const [name, commandFor] of Object.entries(writes)) await write(name, (subject) => run(commandFor(subject)));
}
