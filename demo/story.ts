// The people's side of the demo. Whoever watches may answer a decision first, so no scene counts on one being open.
import { until } from "../test/support/until.ts";
import { LINES } from "./lines.ts";
import { DISCOUNT, FORMATTER, README, SHIPPING, SILENT_FIX } from "./workers.ts";

export const ROOM = "shop";
export const PEOPLE = { you: { role: "owner", api: "you" }, colleague: { api: "colleague" } };

const SCENES = {
  async "Three tasks in one message"({ drover, pause }) {
    await drover.converse(LINES.request);
    await pause(10);
  },

  async "A task from team chat, and a change of plan from the console"({ drover, pause }) {
    await drover.post("you", LINES.requestInChat, { room: ROOM, mention: true });
    await drover.model.hears(DISCOUNT.title, "Wrote test/");
    await drover.runs("sleep 3600");
    await pause(4);
    await drover.converse(LINES.changeOfPlan);
    await rests(drover, DISCOUNT);
    await pause(5);
  },

  async "The Watchdog rescues a Worker that goes round in circles"({ drover, pause }) {
    for (const task of [FORMATTER, README, SHIPPING]) await rests(drover, task);
    await drover.converse(LINES.aboutRescue);
    await pause(10);
    await drover.converse("go all");
    await pause(6);
  },

  async "A bug that is only mentioned comes back as a proven fix"({ drover, pause }) {
    for (const text of ["lunch?", LINES.mention, "noodles at one"])
      await drover.post("colleague", text, { room: ROOM });
    const { number, state } = await rests(drover, SILENT_FIX);
    await pause(6);
    await drover.converse(LINES.aboutFix);
    await pause(8);
    if (state === "waiting") await drover.converse(`go ${number}`);
    await until("the deliveries", async () => (await drover.get("/status")).work.length === 0);
    await pause(4);
  },

  async "A lesson on the repository, which is yours to take"({ drover }) {
    await drover.converse("learn shop/architecture");
    await until("the lesson to be written", async () => (await drover.get("/status")).work.length === 0);
  },
};

/** `announce` is given each scene's title. */
export async function play({ drover, pause }, announce = () => {}) {
  for (const [title, scene] of Object.entries(SCENES)) {
    announce(title);
    await scene({ drover, pause });
  }
}

export function untilAskedToPlay({ model }) {
  const asks = ({ items }) => items.some(({ text }) => text.toLowerCase().startsWith(LINES.start));
  return until("the word", () => model.requestsOf("router").some(asks), Infinity);
}

function rests(drover, { title }) {
  return until(`"${title}" to rest`, async () => {
    const work = await drover.workTitled(title);
    return !["queued", "running"].includes(work.state) && work;
  });
}
