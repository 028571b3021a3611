// The people's side of the demo. Whoever watches may press anything, so each scene goes by how things stand.
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../test/support/until.ts";
import { LINES } from "./lines.ts";
import { FEE, PLAN, SHIPPING } from "./workers.ts";

export const ROOM = "shop";
export const PEOPLE = { you: { role: "owner", api: "you" }, colleague: { api: "colleague" } };

/** One step of work may end a moment before the next begins. */
const QUIET_MS = 2000;

const SCENES = {
  async "A goal becomes a plan"(stage) {
    const { drover, tell } = stage;
    await drover.converse(LINES.request);
    await rests(drover);
    const plan = await drover.workTitled(PLAN.title);
    if (plan.waitingOn !== "preview") return;
    await tell("Press Go to start these four tasks. That delivers nothing. If you wait, I say go for you.");
    await offerTurn(stage, 20, `go ${plan.number}`, ({ id, waitingOn }) => id === plan.id && waitingOn === "preview");
  },

  async "Each change comes with its evidence, and one word merges the sound ones"(stage) {
    const { drover, tell } = stage;
    await rests(drover);
    const ready = (await drover.get("/work")).filter(({ waitingOn }) => waitingOn === "go");
    if (ready.length === 0) return tell("No change of that plan is waiting, so I go on to something else.");
    const about = ({ title }, words) =>
      ready.flatMap((work) => (work.title === title ? `#${work.number} ${words}` : []));
    await tell(
      [
        "Open Review for the evidence and the diffs.",
        ...about(SHIPPING, "had a fault at exactly $50. The Reviewer showed it, and it was fixed before you heard."),
        ...about(FEE, 'says that its check passes, but it has switched a test off, so "merge all" leaves it out.'),
        'Merge what you like. If you wait, I say "merge all".',
      ].join(" "),
    );
    await offerTurn(
      stage,
      60,
      "merge all",
      ({ plan, title, waitingOn }) => plan && title !== FEE.title && waitingOn === "go",
    );
  },

  async "A bug that is only mentioned comes back as a proven fix"({ drover, tell }) {
    await rests(drover);
    for (const text of ["lunch?", LINES.mention, "noodles at one"])
      await drover.judged(await drover.post("colleague", text, { room: ROOM }));
    await rests(drover);
    if ((await drover.get("/work")).some(({ speculative, waitingOn }) => speculative && waitingOn === "go"))
      await tell(
        "A colleague mentioned that last bug in chat, between two messages about lunch. I reproduced it and fixed it in silence. Had it not been proven, you would have heard nothing.",
      );
  },
};

/** `wayOn` says how to set up a real Drover. `announce` is given each scene's title. */
export async function play(stage, wayOn, announce = () => {}) {
  try {
    for (const [title, scene] of Object.entries(SCENES)) {
      announce(title);
      await scene(stage);
    }
  } finally {
    await stage.tell(`The demo is over, and what is left is yours to try. ${wayOn}`);
  }
}

export function untilAskedToPlay({ model }) {
  const asks = ({ items }) => items.some(({ text }) => text.toLowerCase().startsWith(LINES.start));
  return until("the word", () => model.requestsOf("router").some(asks), Infinity);
}

/** Says `words` for whoever watches, unless they have dealt with all that `waits` in time. */
async function offerTurn({ drover, pause }, seconds, words, waits) {
  for (let left = seconds; (await drover.get("/work")).some(waits); left--) {
    if (left === 0) return drover.converse(words);
    await pause(1);
  }
}

/** However long that takes. */
function rests(drover) {
  const isQuiet = async () => {
    // The status leaves out guesses that nobody has heard of yet.
    const [{ unhandled }, work] = [await drover.get("/status"), await drover.get("/work")];
    const moves = ({ state, merge }) => ["queued", "running"].includes(state) || merge === "queued";
    return unhandled === 0 && !work.some(moves);
  };
  return until("rest", async () => (await isQuiet()) && sleep(QUIET_MS).then(isQuiet), Infinity);
}
