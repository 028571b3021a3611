import assert from "node:assert/strict";
import { ROUTES } from "../../src/core/api/routes.ts";
import { TOKEN } from "../../test/support/drover.ts";
import { QUESTION } from "./home.ts";
import { CORRECTION } from "./stopwatch.ts";

/** These never end, or need something that the homes do not have. */
const NOT_TIMED = /^GET \/(changes|diagnostics|setup\/trial.*|work\/:id\/try)$/;

export async function api(home, { read, write }) {
  const { drover, size, waiting } = home;
  const reads = Object.keys(ROUTES).filter((route) => /^GET (\/(work|objects)\/:id)?[^:]*$/.test(route));
  for (const route of reads.filter((each) => !NOT_TIMED.test(each)))
    await read(route, async () => {
      const query = route === "GET /search" ? "?q=rounding" : "";
      const path = route.slice("GET ".length).replace(":id", waiting[0].id) + query;
      const response = await fetch(`${drover.url}/api${path}`, { headers: { authorization: `Bearer ${TOKEN}` } });
      assert.equal(response.status, 200, route);
      await response.arrayBuffer();
    });

  const post = (path, body = {}) => home.send("POST", path, body);
  const remove = (path) => home.send("DELETE", path);
  const onLine = ({ commit, title }, text) => ({ commit, place: { path: `${title}.js`, line: 1 }, text });
  const writes = {
    go: ({ decisions: [{ id }] }) => post(`/decisions/${id}`, { answer: "go" }),
    no: ({ decisions: [{ id }] }) => post(`/decisions/${id}`, { answer: "no" }),
    merge: ({ id }) => post("/merges", { work: [id] }),
    drop: ({ id }) => post(`/work/${id}/drop`),
    revert: ({ id }) => post(`/work/${id}/revert`),
    "comment on a line": (work) => post(`/work/${work.id}/comments`, { comments: [onLine(work, CORRECTION)] }),
    "ask about a line": (work) => post(`/work/${work.id}/questions`, onLine(work, QUESTION)),
    "mark as looked at": ({ id, commit }) => post(`/work/${id}/looks`, { commit }),
    "check out": ({ id }) => post(`/work/${id}/checkout`),
    steer: ({ id }) => post(`/work/${id}/steer`, { text: CORRECTION }),
    pause: ({ id }) => post(`/work/${id}/pause`),
    resume: ({ id }) => post(`/work/${id}/resume`),
    stop: ({ id }) => post(`/work/${id}/stop`),
    retry: ({ id }) => post(`/work/${id}/resume`),
    "send a message": () => drover.say("Hello?"),
    "attach a file": () => post("/attachments?name=server.log", "A line of a log.\n".repeat(size.messages)),
    "post 100 events": () => drover.postAll(Array(100).fill({ sender: "user1", text: "The export has ended." })),
    "change a verdict": ({ id }) => post(`/events/${id}/verdict`, { verdict: "candidate" }),
    "forget a message": ({ id }) => remove(`/events/${id}`),
    "correct a memory": ({ id }) => post(`/memories/${id}`, { text: "Mind the totals." }),
    "forget a memory": ({ id }) => remove(`/memories/${id}`),
    "change a timer": ({ id }) => post(`/timers/${id}`, { cron: "0 10 1 1 *" }),
    "cancel a timer": ({ id }) => remove(`/timers/${id}`),
    "invite a member": () => home.member(),
    "remove a member": ({ name }) => remove(`/members/${name}`),
    "forget a person": ({ name }) => remove(`/people/${name}`),
    "link an account": () => post("/pairing-codes"),
    "make a sign-in link": () => post("/sign-in-links"),
    "pair a device": () => home.device(),
    "revoke a device": ({ name }) => remove(`/hosts/${name}`),
    "set the time zone": () => post("/time-zone", { zone: "Europe/Paris" }),
    "raise the cap": () => post("/spending/cap", { tokens: 2e12 }),
  };
  for (const [name, act] of Object.entries(writes)) await write(name, act);
}
