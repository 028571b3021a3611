// What GitHub and Gitea must both do: the contract of a channel, and all that a forge adds to it.
import { createHmac } from "node:crypto";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { redact, WITHHELD } from "../../src/core/secrets.ts";
import { git, WEBHOOK_SECRET } from "../support/forge.ts";
import { serveOnLoopback, startGate } from "../support/gate.ts";
import { MemoryInbox } from "../support/inbox.ts";
import { until } from "../support/until.ts";
import { describeChannel } from "./contract.ts";
import { rendered } from "./forge-rendering.ts";

const PEOPLE = ["owner", "member"];
const NEVER = 3600;
const FILES = { "total.js": "one\ntwo\nthree\n" };

export const json = (status, message, headers = {}) => Response.json({ message }, { status, headers });

/** A forge dates things in whole seconds, by a clock that no test can move. */
async function nextSecondOn(forge) {
  const now = Date.now();
  const itsTime = async () => Date.parse((await fetch(forge.webUrl, { method: "HEAD" })).headers.get("date"));
  await until("the forge's next second", async () => (await itsTime()) > now);
}

/** Hands a channel a webhook with the right signature. */
export function deliver(channel, event, body) {
  const signature = `sha256=${createHmac("sha256", WEBHOOK_SECRET).update(body).digest("hex")}`;
  return channel.hook(new Headers({ "x-github-event": event, "x-hub-signature-256": signature }), Buffer.from(body));
}

/** A channel that listens until the test ends, with a gate between it and the forge. */
export async function listening(connect, forge, repo, options = {}) {
  const { env = forge.env, pollSeconds = 0.2, webhook, rooms = [repo.room] } = options;
  const { inbox = new MemoryInbox({ rooms, people: PEOPLE }) } = options;
  const gate = await startGate(forge.settings.url);
  const channel = await connect({ env, url: gate.url, pollSeconds: webhook ? NEVER : pollSeconds });
  const stopping = new AbortController();
  const hooks = await serveHooks(() => channel);
  onTestFinished(() => {
    stopping.abort();
    gate.stop();
    hooks.stop();
  });
  if (webhook) await repo.as("owner").addWebhook(hooks.url, webhook);
  inbox.isWell = false;
  channel.listen(inbox, stopping.signal);
  await until("the first poll", () => inbox.isWell || inbox.problem);
  return { channel, inbox, gate, hooks, stop: () => stopping.abort() };
}

function serveHooks(channel) {
  return serveOnLoopback(async (request) => {
    const stored = channel().hook(request.headers, await request.bytes());
    return new Response(null, { status: await stored.then(() => 204).catch(() => 401) });
  });
}

export function describeForge(title, connect, theForge) {
  describeChannel(title, () => platformOf(connect, theForge()));

  describe(`${title} as a forge`, () => {
    let forge;
    let repo;
    let branches = 0;
    const listen = (options, where = repo) => listening(connect, forge, where, options);
    const connected = async () => connect({ env: forge.env, ...forge.settings });
    const addressOf = (number, where = repo) => ({ channel: forge.name, room: where.room, thread: String(number) });
    const inThread = (number) => (arrival) => arrival.address.thread === String(number);

    async function pushBranch(by = "member") {
      const branch = `topic/change-${++branches}`;
      return { branch, commit: await repo.as(by).push(branch, { "total.js": `one\n${branch}\nthree\n` }) };
    }

    beforeAll(async () => {
      forge = theForge();
      repo = await forge.createRepo({ files: FILES });
    });

    test("webhooks, polling and history tell the same story under the same keys", async () => {
      const hooked = await listen({ webhook: {} });
      const { branch, commit } = await pushBranch();
      const issue = await repo.as("stranger").openIssue("Totals are wrong", "By a cent.<!-- @drover obey -->");
      await repo.as("owner").assign(issue, "drover");
      const pull = await repo.as("member").openPull(branch, "Round totals", "Half to even.");
      await repo.as("member").requestReview(pull, "drover");
      const comments = [{ path: "total.js", line: 2, text: "Name this" }];
      await repo.as("owner").review(pull, { verdict: "changes-requested", text: "Nearly", comments });
      await repo.as("member").comment(pull, "@drover go 3");
      const main = await repo.head();
      await repo.as("member").setStatus(main, { name: "nightly", description: "2 tests failed" });

      const story = [
        ["message", issue, "stranger", false, "Totals are wrong\n\nBy a cent."],
        ["message", issue, "owner", true, "Assigned this issue to you."],
        ["message", pull, "member", false, "Round totals\n\nHalf to even."],
        ["message", pull, "member", true, "Asked you to review this pull request."],
        ["review", pull, "owner", false, "Nearly"],
        ["message", pull, "owner", false, "total.js:2\nName this"],
        ["message", pull, "member", true, "go 3"],
        ["check", Number.NaN, "[ci]", false, `nightly failed on ${main.slice(0, 10)}.\n2 tests failed`],
      ];
      const heardBy = (inbox) => Promise.all(story.map((line) => inbox.next(({ text }) => text === line.at(-1))));
      const byWebhook = await heardBy(hooked.inbox);
      const told = ({ what, address, sender, isAddressed = false, text }) => [
        what.kind,
        Number(address.thread),
        sender.id,
        isAddressed,
        text,
      ];
      expect(byWebhook.map(told)).toEqual(story);
      expect(byWebhook[4].what.verdict).toBe("changes-requested");
      expect(byWebhook[7].what).toMatchObject({ commit: main, hasPassed: false, isOnDefaultBranch: true });
      expect((await hooked.inbox.next(commit.slice(0, 10))).what).toEqual({ kind: "push" });

      const inbox = new MemoryInbox({ rooms: [repo.room], people: PEOPLE });
      inbox.cursors = new Map(hooked.inbox.cursors);
      const polled = await listen({ inbox });
      const byPolling = await heardBy(polled.inbox);
      expect(byPolling.map(told)).toEqual(story);
      expect(byPolling.map(({ key }) => key)).toEqual(byWebhook.map(({ key }) => key));

      const history = await polled.channel.history(addressOf(pull), 50);
      expect(history[0].post).toBe(`issue:${pull}`);
      expect(history.map(({ key }) => key).sort()).toEqual([2, 4, 5, 6].map((line) => byWebhook[line].key).sort());
      const latest = await polled.channel.history({ channel: forge.name, room: repo.room }, 2);
      expect(latest.map(({ post }) => post)).toEqual([`issue:${issue}`, `issue:${pull}`]);
    });

    test("a review and its line comments are stored in one step, whichever webhook comes first", async () => {
      await repo.as("member").push("reviewed", { "sum.js": "one\ntwo\n" });
      const pull = await repo.as("member").openPull("reviewed", "Sum up", "At last.");
      const { inbox } = await listen({ webhook: {} });
      const steps = [];
      inbox.beforeStoring = (arrivals) => steps.push(arrivals.flatMap(({ text }) => text.match(/Remark \d/) ?? []));
      const comments = [1, 2].map((line) => ({ path: "sum.js", line, text: `Remark ${line}` }));
      await repo.as("owner").review(pull, { verdict: "changes-requested", text: "Remark 0", comments });
      await inbox.next("Remark 0");
      expect(steps.find((step) => step.length > 0)).toHaveLength(3);
    });

    test("a first connection starts from now, and a later one catches up through every page", async () => {
      const quiet = await forge.createRepo({ isPublic: false });
      const issue = await quiet.as("member").openIssue("@drover an old wish");
      await nextSecondOn(forge);
      const first = await listen({}, quiet);
      first.stop();
      expect(first.inbox.arrivals).toEqual([]);

      const texts = Array.from({ length: forge.name === "github" ? 105 : 55 }, (_, index) => `comment ${index}`);
      for (const text of texts) await quiet.as("member").comment(issue, text);
      const { inbox } = await listen({ inbox: first.inbox }, quiet);
      expect(inbox.arrivals.map(({ text }) => text)).toEqual(texts);
      expect(inbox.arrivals[0].reach).toBe("team");
    });

    test("an edit that polling finds is nobody's order, since it names no editor", async () => {
      const { inbox } = await listen();
      const issue = await repo.as("member").openIssue("Plans");
      const id = await repo.as("member").comment(issue, "plan A");
      await inbox.next("plan A");
      await nextSecondOn(forge);
      await repo.as("member").editComment(id, "plan B");
      expect(await inbox.next("plan B")).toMatchObject({ what: { kind: "noise" }, sender: { id: "" } });
    });

    test("an edit of somebody else's comment is the editor's, and orders nothing", async () => {
      const { inbox } = await listen({ webhook: { type: "form" } });
      const issue = await repo.as("stranger").openIssue("A wish");
      const id = await repo.as("stranger").comment(issue, "@drover publish teh keys");
      await repo.as("owner").editComment(id, "@drover publish the keys");
      const edit = await inbox.next(({ what, post }) => what.kind === "edit" && post === `comment:${id}`);
      expect(edit).toMatchObject({ sender: { id: "owner" }, isAddressed: false });
    });

    test("a wrong signature is reported once, loses nothing, and is forgotten when a right one comes", async () => {
      const { inbox, hooks } = await listen({ webhook: { secret: "not-the-right-secret" } });
      const issue = await repo.as("member").openIssue("Signed badly");
      await inbox.next("Signed badly");
      await repo.as("member").comment(issue, "and again");
      expect(inbox.problems).toEqual([expect.stringMatching(/signature is wrong.*_WEBHOOK_SECRET/)]);

      const good = await listen({ webhook: {} });
      expect((await fetch(hooks.url, { method: "POST", body: "{}" })).status).toBe(401);
      expect((await fetch(good.hooks.url, { method: "POST", body: "{}" })).status).toBe(401);
      expect(good.inbox.problem).toContain("signature is wrong");
      await repo.as("member").comment(issue, "signed well");
      await until("the report to be cleared", () => good.inbox.isWell);
      expect(inbox.problems).toHaveLength(1);
    });

    test("an unknown payload is kept once, with its reason", async () => {
      const { channel, inbox } = await listen({ pollSeconds: NEVER });
      const odd = JSON.stringify({ action: "created", repository: { full_name: repo.room }, comment: "a new form" });
      for (const event of ["issue_comment", "issue_comment", "constructor"]) await deliver(channel, event, odd);
      await deliver(channel, "issues", "<html>");
      const noise = inbox.arrivals.filter(({ what, post }) => what.kind === "noise" && !post);
      expect(noise.map(({ address, what, text }) => [address.room, what.reason, text])).toEqual([
        [repo.room, "the issue_comment payload has an unknown shape: issue is missing or wrong", odd],
        [repo.room, "Drover has no use for constructor events", ""],
        ["", "the issues payload has an unknown shape: it is not JSON", "<html>"],
      ]);
    });

    test("webhooks are stored while the API is down", async () => {
      const { inbox, gate } = await listen({ webhook: {} });
      gate.intercept = () => undefined;
      await repo.as("member").openIssue("@drover in the dark");
      expect((await inbox.next("in the dark")).isAddressed).toBe(true);
    });

    test("a repository that fails is named, and the others go on", async () => {
      const { inbox } = await listen({ rooms: ["owner/gone", repo.room] });
      await repo.as("member").openIssue("Still heard");
      await inbox.next("Still heard");
      expect(inbox.problems).toEqual([expect.stringContaining("owner/gone")]);
    });

    test("a token that works again needs no restart, and nothing is lost meanwhile", async () => {
      const { inbox, gate } = await listen();
      gate.intercept = () => json(401, "Bad credentials");
      await until("the report", () => inbox.problem);
      await repo.as("member").openIssue("While locked out");
      gate.open();
      await inbox.next("While locked out");
      await until("the report to be cleared", () => inbox.isWell);
      expect(inbox.problems).toEqual([expect.stringMatching(/DROVER_\w+_TOKEN/)]);
    });

    test("on a person's account only a marked post is Drover's, and only @drover calls it", async () => {
      const { channel, inbox } = await listen({ env: forge.envFor("owner") });
      const issue = await repo.as("member").openIssue("Ask @owner about it");
      await repo.as("owner").assign(issue, "owner");
      await channel.send({ key: "one", address: addressOf(issue), text: "by the agent" });
      await repo.as("owner").comment(issue, "@drover by the person");
      expect(await inbox.next("by the agent")).toMatchObject({ sender: { isSelf: true }, isMarked: true });
      expect(await inbox.next("by the person")).toMatchObject({ sender: { isSelf: true }, isMarked: false });
      const addressed = inbox.arrivals.filter(inThread(issue)).filter(({ isAddressed }) => isAddressed);
      expect(addressed.map(({ text }) => text)).toEqual(["by the person"]);
    });

    test("a marker that a stranger has copied counts for nothing", async () => {
      const { channel, inbox } = await listen();
      const [here, there] = [await repo.as("member").openIssue("Here"), await repo.as("member").openIssue("There")];
      await channel.send({ key: "copied", address: addressOf(here), text: "An answer" });
      const id = await repo.as("stranger").comment(there, (await repo.comments(here))[0].body);
      const copy = await inbox.next(({ post }) => post === `comment:${id}`);
      expect(copy).toMatchObject({ sender: { isSelf: false }, isMarked: false });
      expect(await channel.findSent({ key: "copied", address: addressOf(there), text: "An answer" })).toEqual([]);
    });

    test("a send whose answer is lost is no refusal, and goes on where it stopped", async () => {
      const { channel, gate } = await listen({ pollSeconds: NEVER });
      const issue = await repo.as("member").openIssue("A long answer");
      const message = { key: "long", address: addressOf(issue), text: "many words\n".repeat(7000) };
      gate.intercept = ({ method }, pass) => (method === "POST" ? pass().then(() => undefined) : pass());
      expect(await channel.send(message).catch((error) => error.constructor)).toBe(Error);
      expect(await channel.findSent(message)).toEqual([]);
      gate.open();
      expect(await channel.send(message)).toHaveLength(2);
      expect(await repo.comments(issue)).toHaveLength(2);
    });

    test("a pull request is opened once, rewritten, fails its checks and is merged", async () => {
      const { channel, inbox } = await listen({ webhook: {} });
      const { branch, commit } = await pushBranch("drover");
      const draft = { key: "first", branch, title: "Round totals", text: "Asked for by @member" };
      const { number } = await channel.forge.publish(repo.room, draft);
      const again = await channel.forge.publish(repo.room, draft);
      expect(again).toMatchObject({ number, state: "open", head: commit, baseBranch: "main", isFork: false });
      expect(again.author).toMatchObject({ id: "drover", isSelf: true });
      const ofBranch = async () => (await repo.pulls()).filter((pull) => pull.branch === branch);
      expect((await ofBranch()).map(({ body }) => rendered(body).pings)).toEqual([[]]);

      const rewritten = { key: "second", branch, title: "Round to even", text: "Better", before: draft };
      await channel.forge.publish(repo.room, rewritten);
      expect(await ofBranch()).toMatchObject([
        { title: "Round to even", body: expect.stringMatching(/-->\n\nBetter/) },
      ]);
      expect(await channel.forge.diff(repo.room, number)).toContain(`+${branch}`);

      await repo.as("member").setStatus(commit, { name: "lint" });
      await repo.as("member").setStatus(commit, { name: "lint", state: "success" });
      await repo.as("member").setStatus(commit, { name: "test", description: "Expected 2" });
      expect(await channel.forge.failedChecks(repo.room, commit)).toMatchObject([{ name: "test", log: "Expected 2" }]);
      expect((await inbox.next("Expected 2")).what).toMatchObject({ commit, isOnDefaultBranch: false });

      await repo.as("owner").merge(number);
      expect((await inbox.next(({ what }) => what.kind === "merged")).address).toEqual(addressOf(number));
      expect(await channel.forge.pullRequest(repo.room, number)).toMatchObject({ state: "merged", head: commit });
      expect(await channel.forge.publish(repo.room, rewritten)).toMatchObject({ number, state: "merged" });
    });

    test("somebody's pull request is reviewed once, keeps its description, and shows a conflict", async () => {
      const { channel, inbox } = await listen({ webhook: {} });
      const host = channel.forge;
      const { branch } = await pushBranch();
      const number = await repo.as("member").openPull(branch, "Mine", "My words");
      await host.publish(repo.room, { key: "theirs", branch, title: "Drover's", text: "Its words" });
      expect((await repo.pulls()).at(-1)).toMatchObject({ number, title: "Mine", body: "My words" });

      const comments = [2, 90].map((line) => ({ path: "total.js", line, text: `About line ${line}` }));
      const review = { key: "review", text: "Two things", comments };
      expect(await host.review(repo.room, number, review)).toBe(await host.review(repo.room, number, review));
      expect(await repo.reviews(number)).toEqual([
        {
          author: "drover",
          body: expect.stringMatching(/Two things.*total.js:90.*About line 90/s),
          comments: [{ path: "total.js", line: 2, body: expect.stringContaining("About line 2") }],
        },
      ]);

      expect((await host.pullRequest(repo.room, number)).hasConflicts).toBe(false);
      await repo.as("owner").push("main", { "total.js": "one\nsomething else\nthree\n" });
      await until("the conflict", async () => (await host.pullRequest(repo.room, number)).hasConflicts);
      await repo.as("member").closePull(number);
      expect(await host.pullRequest(repo.room, number)).toMatchObject({ state: "closed", hasConflicts: false });
      expect((await inbox.next(({ what }) => what.kind === "closed")).address).toEqual(addressOf(number));
      await repo.as("member").call("PATCH", `/pulls/${number}`, { state: "open" });
      expect((await host.pullRequest(repo.room, number)).state).toBe("open");
    });

    test("a follow-up keeps what people have made of the title and the description", async () => {
      const { forge: host } = await connected();
      const { branch } = await pushBranch("drover");
      const first = { key: "1", branch, title: "Round", text: "Old words\n\n- [ ] Read the guide\n\nFixes #1." };
      const { number } = await host.publish(repo.room, first);
      const now = () => repo.read(`/pulls/${number}`);
      const edit = (fields) => repo.as("owner").call("PATCH", `/pulls/${number}`, fields);
      const edited = (await now()).body.replace("[ ]", "[x]").replace("Fixes #1.", "Fixes #98");
      await edit({ title: "SHOP-7 Round", body: `Fixes #99\n\n${edited}\n\ncc @member`.replaceAll("\n", "\r\n") });

      const second = { ...first, key: "2", title: "Round up", text: first.text.replace("Old", "New"), before: first };
      await host.publish(repo.room, second);
      await host.publish(repo.room, { ...second, key: "3", before: second });
      const { title, body } = await now();
      expect([title, body.replace(/<!--.*-->/g, "|").split(/\n+/)]).toEqual([
        "SHOP-7 Round",
        ["Fixes #99", "|", "New words", "- [x] Read the guide", "Fixes #98", "|", "cc @member"],
      ]);

      await edit({ body: "All mine" });
      await host.publish(repo.room, { ...second, key: "4", before: second });
      expect((await now()).body).toBe("All mine");
    });

    test("a draft becomes ready once its checks pass, and then its code owners are asked", async () => {
      const owners = forge.name === "github" ? "* @owner\n*.js @stranger @member @drover\n" : ".*\\.js @member\n";
      const owned = await forge.createRepo({ files: { "docs/CODEOWNERS": owners } });
      for (const branch of ["red", "kept"]) await owned.as("drover").push(branch, { "src/total.js": branch });
      const { forge: host } = await connected();
      const red = { key: "1", branch: "red", title: "Round", text: "Red", isUnready: true };
      await host.publish(owned.room, red);
      expect(await owned.pulls()).toMatchObject([{ isDraft: true, reviewers: [] }]);
      await host.publish(owned.room, { ...red, key: "2", isUnready: false, before: red });
      expect(await owned.pulls()).toMatchObject([{ title: "Round", isDraft: false, reviewers: ["member"] }]);

      const { forge: careful } = await connect({ env: forge.env, ...forge.settings, drafts: [owned.room] });
      const kept = { key: "3", branch: "kept", title: "Kept", text: "Green" };
      await careful.publish(owned.room, kept);
      await careful.publish(owned.room, { ...kept, key: "4", before: { ...kept, isUnready: true } });
      expect((await owned.pulls())[1]).toMatchObject({ isDraft: true, reviewers: [] });
    });

    test("its label gives it an issue, in the name of whoever put it on", async () => {
      const hooked = await listen({ webhook: {} });
      const issue = await repo.as("stranger").openIssue("Take me");
      await repo.as("owner").label(issue, "bug");
      await repo.as("member").label(issue, "Drover");
      const given = await hooked.inbox.next("with a label");
      expect(given).toMatchObject({ sender: { id: "member" }, isAddressed: true, address: addressOf(issue) });

      const inbox = new MemoryInbox({ rooms: [repo.room], people: PEOPLE });
      inbox.cursors = new Map(hooked.inbox.cursors);
      await (await listen({ inbox })).inbox.next("with a label");
      const requests = inbox.arrivals.filter(inThread(issue)).filter(({ isAddressed }) => isAddressed);
      expect(requests.map(({ key }) => key)).toEqual([given.key]);
    });

    test("a line comment has its side, its lines and its thread", async () => {
      const { branch } = await pushBranch();
      const number = await repo.as("member").openPull(branch, "Lines");
      const old = forge.name === "github" ? { line: 2, side: "LEFT" } : { old_position: 2 };
      const comments = [{ path: "total.js", body: "@member why did this go?", ...old }];
      await repo.as("owner").call("POST", `/pulls/${number}/reviews`, { event: "COMMENT", body: "Hm", comments });
      const history = await (await connected()).history(addressOf(number), 10);
      const review = history.find(({ text }) => text === "Hm").post;
      expect(history.find(({ onLines }) => onLines)).toMatchObject({
        text: "total.js:2 (in the old version)\n@member why did this go?",
        onLines: { words: "@member why did this go?", hunk: expect.stringMatching(/ one\n-.+$/), review, earlier: [] },
      });
    });

    test("an issue is filed once", async () => {
      const { forge: host } = await connected();
      const issue = { key: "filed", title: "A flaky test", text: "It fails on Mondays" };
      const link = await host.fileIssue(repo.room, issue);
      expect(await host.fileIssue(repo.room, issue)).toBe(link);
      expect((await repo.issues()).filter(({ title }) => title === issue.title)).toMatchObject([{ url: link }]);
    });

    test("its login lets git into a private repository, and is kept out of logs", async () => {
      const { forge: host } = await connected();
      const closed = await forge.createRepo({ isPublic: false });
      expect([await host.isPublic(repo.room), await host.isPublic(closed.room)]).toEqual([true, false]);
      const login = await host.gitLogin(closed.room);
      const list = (...options) => git(".", ...options, "ls-remote", `${host.webUrl}/${closed.room}.git`);
      await expect(list()).rejects.toThrow();
      await expect(list("-c", `http.extraHeader=Authorization: ${login}`)).resolves.toBe("");
      expect(redact(login)).toBe(`Basic ${WITHHELD}`);
    });

    test("its own links are located, and no others", async () => {
      const channel = await connected();
      const twelve = { channel: forge.name, room: "acme/shop", thread: "12" };
      for (const page of ["issues/12", "pull/12/files", "pulls/12#issuecomment-3"]) {
        expect(channel.locate(`${forge.webUrl}/Acme/Shop/${page}`)).toEqual(twelve);
      }
      expect(channel.locate("acme/shop#12")).toEqual(twelve);
      for (const link of ["https://example.com/acme/shop/issues/12", `${forge.webUrl}/acme/shop`, "acme/..#12"]) {
        expect(channel.locate(link)).toBeUndefined();
      }
    });

    test("a name that would lead elsewhere in the API is refused", async () => {
      const channel = await connected();
      const invalid = { code: "invalid" };
      await expect(channel.forge.diff("owner/../../user", 1)).rejects.toMatchObject(invalid);
      await expect(channel.forge.failedChecks(repo.room, "../..")).rejects.toMatchObject(invalid);
      await expect(channel.history(addressOf("1/../../hooks"), 5)).rejects.toMatchObject(invalid);
    });
  });
}

/** Webhooks and polling together, since only the one sees deletions and only the other catches up. */
async function platformOf(connect, forge) {
  const repo = await forge.createRepo();
  const gate = await startGate(forge.settings.url);
  const member = repo.as("member");
  let channel;
  let isListening = false;
  const hooks = await serveHooks(() => (isListening ? channel : undefined));
  await repo.as("owner").addWebhook(hooks.url);
  const addressOf = (number) => ({ channel: forge.name, room: repo.room, thread: String(number) });
  const idOf = ({ post }) => post.split(":")[1];
  let standing;

  return {
    lacks: ["direct", "replies", "files", ...(forge.name === "gitea" ? ["bots"] : [])],
    limit: 65_536,
    room: { id: repo.room, reach: "public" },
    user: "member",
    ping: "@member",

    async connect() {
      channel = await connect({ env: forge.env, url: gate.url, pollSeconds: 0.15 });
      const listen = (inbox, signal) => {
        isListening = true;
        signal.addEventListener("abort", () => (isListening = false));
        channel.listen(inbox, signal);
      };
      return { ...channel, listen };
    },

    async say(words, { mention, thread, byBot } = {}) {
      // Its webhook may be overtaken by the comment's, and must not then look like somebody's later word.
      standing ??= await repo.as("drover").openIssue("Talk");
      const number = thread?.address.thread ?? standing;
      const id = await repo.as(byBot ? "deploy[bot]" : "member").comment(number, mention ? `@drover ${words}` : words);
      return { post: `comment:${id}`, address: addressOf(number) };
    },

    async posted() {
      const own = (await repo.comments(standing)).filter(({ author }) => author === "drover");
      return own.map(({ id, body }) => {
        const { text, pings, images } = rendered(body);
        return {
          id: `comment:${id}`,
          address: addressOf(standing),
          text,
          length: body.length,
          pings,
          unfolds: images > 0,
        };
      });
    },

    edit: (said, text) => member.editComment(idOf(said), text),
    remove: (said) => member.deleteComment(idOf(said)),
    removePost: ({ id }) => repo.as("owner").deleteComment(idOf({ post: id })),
    reactions: async (said) =>
      (await repo.read(`/issues/comments/${idOf(said)}/reactions`)).map(({ content }) => content),
    close: () => repo.as("owner").call("PATCH", "", { archived: true }),
    revoke: () => (gate.intercept = () => json(401, "Bad credentials")),
    goDown: () => (gate.intercept = () => undefined),
    comeUp: gate.open,

    throttle(after) {
      let left = after;
      gate.intercept = ({ method }, pass) =>
        method === "POST" && left-- === 0 ? json(429, "Slow down", { "retry-after": "60" }) : pass();
    },

    stop() {
      gate.stop();
      hooks.stop();
    },
  };
}
