// Pictures before and after, and "Try it". Every address here is one of this test's own Drover, or of a server that it set up.

import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { WebSocket as Client } from "ws";
import { launchBrowser } from "../support/browser.ts";
import { Daemon, hostIs, layCable } from "../support/daemon.ts";
import { shareDrover, startDrover } from "../support/fixtures.ts";
import { serveOnLoopback } from "../support/gate.ts";
import { commitToMain, KEEP_BOTH, stands } from "../support/landing.ts";
import { rarely } from "../support/rarely.ts";
import { Repo } from "../support/repo.ts";
import { bash, call, done, together, write } from "../support/scripted-model.ts";
import { pageWith, SHOP, SHOP_SERVER } from "../support/shop-server.ts";
import { until } from "../support/until.ts";
import { expectAccessible, openForTest, press, shows } from "./pages.ts";

const browser = await launchBrowser();
afterAll(() => browser.close());

const PUBLIC_URL = "https://drover.example.com";
const NEW_PAGE = pageWith(
  `<h1>New shop</h1><button id="add" style="font: inherit" onclick="this.after(' 1 in the cart')">Add</button>`,
);
const config = { people: { member: {} }, tryUrl: "https://tries.example" };

let drover;
shareDrover({ files: SHOP, config, hasClock: true }, (shared) => {
  drover = shared;
  const [plain, closed] = ["plain", "closed"].map((name) => new Repo(join(drover.folder, name), SHOP).path);
  const repos = {
    plain: { path: plain, evidence: { pictures: false } },
    closed: { path: closed, evidence: { pictures: false, tryIt: false } },
    app: { host: "laptop", evidence: { pictures: false } },
  };
  drover.configure({ repos: { ...drover.config.repos, ...repos } });
});

async function offered(title, see, repo = "plain") {
  const work = await drover.ask(title, [write("index.html", NEW_PAGE), done({ see })], { repo });
  return drover.reaches(work, "go");
}

function seenOf({ id }) {
  return until("it to be seen", async () => {
    const { evidence } = await drover.get(`/work/${id}`);
    return evidence?.findings.findLast(({ kind }) => kind === "seen")?.text;
  });
}

async function contentOf({ id }, path) {
  const headers = { authorization: `Bearer ${drover.env.DROVER_TOKEN}` };
  return Buffer.from(await (await fetch(`${drover.url}/api/work/${id}/files/${path}`, { headers })).arrayBuffer());
}

/** Asks this Drover under the address's name, as a browser or a proxy does. */
async function send(address, { body, headers, method } = {}) {
  const { host, pathname, search } = new URL(address);
  return (
    await once(
      request(`${drover.url}${pathname}${search}`, { method, headers: { host, ...headers } }).end(body),
      "response",
    )
  )[0];
}

async function visit(address, options) {
  const response = await send(address, options);
  const content = await buffer(response);
  return { status: response.statusCode, headers: response.headers, content, text: String(content) };
}

/** Starts a try, and enters it. */
async function enter({ id }, headers) {
  const { url } = (await drover.api("POST", `/work/${id}/try`, undefined, headers)).body;
  const [setCookie] = (await visit(url)).headers["set-cookie"];
  const [{ origin, host }, [cookie]] = [new URL(url), setCookie.split(";")];
  const withCookie = (options = {}) => ({ ...options, headers: { cookie, ...options.headers } });
  const get = (path, options) => visit(`${origin}${path}`, withCookie(options));
  await until("its server", async () => !(await get("/")).headers.refresh);
  const socket = (more) => new Client(drover.url, { headers: { host, cookie, ...more } }).on("error", () => {});
  return { url, origin, setCookie, get, socket, stream: (path) => send(`${origin}${path}`, withCookie()) };
}

async function pressTryIt(page, work) {
  await page.goto(`${drover.url}/work/${work.id}`);
  const opened = page.context().waitForEvent("page");
  await press(page, "Try it");
  const tab = await opened;
  await shows(tab, "New shop");
  return tab;
}

const echo = (tab) =>
  tab.evaluate(
    () =>
      new Promise((resolve) => {
        globalThis.socket = new WebSocket("/live");
        socket.onopen = () => socket.send("hello");
        socket.onmessage = ({ data }) => resolve(data);
        socket.onclose = () => resolve("closed");
      }),
  );

// On a busy machine, a browser at a sandbox's low priority can take minutes to start.
rarely("code takes pictures of the base and of the commit, even if the base lacks a step's button", async () => {
  const steps = [
    ["goto", "/cart"],
    ["click", "#add"],
    ["screenshot", "A full cart"],
  ];
  const work = await offered("Pictured", { ...SHOP_SERVER, steps }, "shop");
  expect(await seenOf(work)).toMatch(
    /^Code took 1 picture of `node server.cjs` on \w+ and on its base\. On the base: The step \["click","#add"\] failed/,
  );

  const page = await openForTest(browser, drover);
  await page.goto(`${drover.url}/work/${work.id}`);
  const pair = page.getByRole("region", { name: "Before and after" });
  await shows(pair, "After: A full cart");
  expect(await pair.locator("figcaption").allTextContents()).toEqual(["Before: A full cart", "After: A full cart"]);
  await until("both pictures", () =>
    pair.locator("img").evaluateAll((all) => all.filter((each) => each.naturalWidth > 0).length === 2),
  );
  await expectAccessible(page);
});

test("code takes a command's output for each revision, and nothing older, nor a Worker's own file, stands for it", async () => {
  const [before, after] = ["before", "after"].map((side) => `before-and-after/1-${side}.txt`);
  const steps = [
    together(
      write(after, "Total: 100"),
      call("show", { path: after, caption: "After: sh total.sh" }),
      bash("rm -r before-and-after"),
    ),
    write("total.sh", "echo Total: 2"),
    done({ see: { command: "sh total.sh" } }),
    // This commit is never seen to its end.
    write("total.sh", "sleep 77"),
    done(),
    write("total.sh", "echo Total: 4; exit 1"),
    done(),
  ];
  const work = await drover.ask("Totals", steps, { repo: "shop" });
  const files = async () =>
    (await drover.get(`/work/${work.id}/files`)).map(({ path, caption, taken }) => ({ path, caption, taken }));
  const outputs = () => Promise.all([before, after].map(async (path) => String(await contentOf(work, path))));
  expect(await seenOf(work)).toMatch(/^Code took the output of `sh total.sh` on \w+ and on its base\.$/);
  const { commit } = await drover.get(`/work/${work.id}`);
  const workers = { path: `worker/${after}`, caption: "After: sh total.sh" };
  expect(await files()).toEqual([
    { path: after, caption: "After: sh total.sh", taken: { commit, side: "after", number: 1 } },
    { path: before, caption: "Before: sh total.sh", taken: { commit, side: "before", number: 1 } },
    workers,
  ]);
  expect(await outputs()).toEqual(["Total: 1\n[Exit code 0.]", "Total: 2\n[Exit code 0.]"]);
  expect(await drover.get(`/work/${work.id}/try`)).toEqual({});

  await drover.api("POST", `/work/${work.id}/steer`, { text: "Make it slow." });
  await drover.runs("sleep 77");
  await drover.reaches(work, "go");
  expect(await files()).toEqual([workers]);
  expect((await drover.get(`/work/${work.id}`)).evidence.findings.map(({ kind }) => kind)).not.toContain("seen");

  await drover.api("POST", `/work/${work.id}/steer`, { text: "Make it four." });
  await seenOf(work);
  expect(await outputs()).toEqual(["Total: 1\n[Exit code 0.]", "Total: 4\n[Exit code 1.]"]);
  await drover.stopsRunning("sleep 77");
  const page = await openForTest(browser, drover);
  await page.goto(`${drover.url}/work/${work.id}`);
  await shows(page.getByRole("region", { name: "Before and after" }), "Total: 4");
  await expectAccessible(page);
});

rarely("a change that is mended is seen again, against the new base", async () => {
  const repo = new Repo(join(drover.folder, "moving"), { ...SHOP, "list.txt": "# Changes\n" });
  repo.git("switch", "--quiet", "--detach");
  await drover.api("POST", "/repos", { location: repo.path });
  const steps = [
    write("list.txt", "# Changes\n- Ours\n"),
    done({ see: { command: "cat list.txt" } }),
    bash(KEEP_BOTH),
    done(),
  ];
  const work = await drover.ask("Moved", steps, { repo: "moving" });
  await seenOf(work);
  commitToMain(repo, { "list.txt": "# Changes\n- Theirs\n" });
  await drover.api("POST", "/merges", { work: [work.id] });
  const { commit } = await stands(drover, work, "merged", ({ files }) => files.length > 0);
  expect((await drover.get(`/work/${work.id}/files`)).map(({ taken }) => taken.commit)).toEqual([commit, commit]);
  expect(String(await contentOf(work, "before-and-after/1-before.txt"))).toContain("- Theirs");
});

rarely(
  "a server that does not start is said, in the evidence and in a try, and its change is still delivered",
  async () => {
    const see = { command: "echo '<b>No database</b>'; exit 1", port: 3000 };
    const work = await drover.ask("Broken", [write("index.html", NEW_PAGE), done({ see })], { repo: "shop", go: true });
    await drover.reaches(work, "done");
    expect(await seenOf(work)).toMatch(/^Code could take no pictures .* Its server ended: <b>No database/);
    const { text, headers } = await (await enter(work)).get("/");
    expect([text, headers["content-type"]]).toEqual([
      expect.stringContaining("<b>No database</b>"),
      "text/plain; charset=utf-8",
    ]);
  },
);

test("a try's page works, with its WebSocket, and gets nothing of Drover's", async () => {
  const work = await offered("Tried", SHOP_SERVER);
  const page = await openForTest(browser, drover);
  const cookiesOfConsole = async () =>
    (await page.context().cookies()).filter(({ domain }) => !domain.startsWith("try-"));
  // On `localhost` the console is as near to the try's name as it can be.
  const onLocalhost = drover.url.replace("127.0.0.1", "localhost");
  const near = await page.context().newPage();
  await near.goto((await drover.api("POST", "/sign-in-links", {})).body.url.replace(drover.url, onLocalhost));
  await near
    .getByRole("link", { name: /^Drover/ })
    .first()
    .waitFor();
  const before = await cookiesOfConsole();
  expect(before.map(({ domain }) => domain).sort()).toEqual(["127.0.0.1", "localhost"]);

  const tab = await pressTryIt(page, work);
  expect(tab.url()).toMatch(/^http:\/\/try-\w{32}\.localhost:\d+\/$/);
  expect(await echo(tab)).toBe("hello");
  let reached = 0;
  const neighbour = await serveOnLoopback(() => new Response(String(++reached)));
  onTestFinished(() => neighbour.stop());
  const seen = await tab.evaluate(
    async ([others, name]) => {
      const outcome = (attempt) =>
        attempt.then(
          () => "worked",
          () => "refused",
        );
      await fetch("/cookies");
      const ofDrovers = window.open("/hang-up");
      while (!ofDrovers.document.body?.textContent) await new Promise((resolve) => setTimeout(resolve, 20));
      await outcome(ofDrovers.fetch(others[2], { mode: "no-cors" }));
      // biome-ignore lint/suspicious/noDocumentCookie: as a page would
      for (const domain of ["localhost", "127.0.0.1"]) document.cookie = `${name}=forged; Domain=${domain}; Path=/api`;
      return {
        opener: window.opener,
        cookie: document.cookie,
        sent: (await (await fetch("/headers")).json()).cookie,
        underItsName: await (await fetch("/api/work")).text(),
        worker: await outcome(navigator.serviceWorker.register("/worker.js")),
        others: await Promise.all(
          others.map((url) =>
            outcome(fetch(`${url}/api/stop`, { method: "POST", mode: "no-cors", credentials: "include" })),
          ),
        ),
      };
    },
    [[drover.url, onLocalhost, neighbour.url], before[0].name],
  );
  expect(seen).toEqual({
    opener: null,
    cookie: "own=1",
    sent: "own=1",
    underItsName: NEW_PAGE,
    worker: "refused",
    others: ["refused", "refused", "refused"],
  });
  expect([await cookiesOfConsole(), reached]).toEqual([before, 0]);

  // No policy stops a page from leaving, but it arrives as nobody.
  const { origin } = new URL(tab.url());
  const arrived = tab.waitForResponse(`${onLocalhost}/api/work`);
  await tab.evaluate((url) => void location.assign(url), `${onLocalhost}/api/work`);
  expect((await arrived).status()).toBe(401);
  // Nor would the cookie count, if a browser sent it.
  const headers = { cookie: `${before[0].name}=${before[0].value}`, origin };
  expect((await visit(`${drover.url}/api/stop`, { method: "POST", headers })).status).toBe(403);
  expect((await drover.get(`/work/${work.id}`)).state).toBe("waiting");

  await press(page, "End the try");
  await drover.stopsRunning("node server.cjs");
  await tab.goto(origin);
  await shows(tab, "This try has ended");
});

test("a link lets one browser in, on an origin of its own, for those who may read the work, until the try expires", async () => {
  const work = await offered("Private", SHOP_SERVER);
  const ofMember = await openForTest(browser, drover, { person: "member" });
  const statusOf = (method) =>
    ofMember.evaluate(
      async ([url, method]) => (await fetch(url, { method })).status,
      [`/api/work/${work.id}/try`, method],
    );
  expect([await statusOf("GET"), await statusOf("POST"), await statusOf("DELETE")]).toEqual([404, 404, 404]);

  const [one, other] = [await enter(work), await enter(work, { origin: PUBLIC_URL })];
  expect(other.origin).toMatch(/^https:\/\/try-\w{32}\.tries\.example$/);
  expect(other.setCookie).toMatch(/^__Host-drover-try=\w+; Path=\/; HttpOnly; SameSite=Lax; Max-Age=\d+; Secure$/);
  expect(drover.processes((line) => line === "node server.cjs")).toHaveLength(1);
  const refused = [
    await visit(one.url),
    await visit(one.origin),
    await other.get("/", { headers: { cookie: one.setCookie.split(";")[0] } }),
    await other.get("/", { headers: { origin: one.origin } }),
    await visit(one.origin.replace(/try-\w+/, `try-${"0".repeat(32)}`)),
  ];
  expect(refused.map(({ status }) => status)).toEqual([401, 401, 401, 403, 404]);
  for (const [headers, status] of [
    [{ cookie: "" }, 401],
    [{ origin: other.origin }, 403],
  ])
    expect((await once(one.socket(headers), "unexpected-response"))[1].statusCode).toBe(status);

  expect((await other.get("/away")).headers.location).toBe(`${other.origin}/cart`);
  expect((await one.get("/ask", { headers: { "x-ask": `${drover.url}/healthz` } })).text).toBe("refused");
  expect((await one.get("/hang-up")).text).toMatch(/did not answer/);
  const socket = one.socket();
  await once(socket, "open");
  const closed = once(socket, "close");
  await drover.clock.advance(30 * 60_000);
  await closed;
  await drover.stopsRunning("node server.cjs");
  expect([(await one.get("/")).status, await drover.get(`/work/${work.id}/try`)]).toEqual([
    404,
    { command: SHOP_SERVER.command },
  ]);
});

test("no server is started in a sandbox that shares the machine's loopback", async () => {
  const shared = drover;
  onTestFinished(() => {
    drover = shared;
  });
  drover = await startDrover({
    files: SHOP,
    repo: { evidence: { pictures: false } },
    config: { sandbox: { enabled: false } },
  });
  const work = await offered("Unconfined", { command: "true", port: 3000 }, "shop");
  expect((await (await enter(work)).get("/")).text).toMatch(/share that machine's loopback/);
});

rarely("a node that has no connection to the work's host says where to go", async () => {
  const work = await offered("Elsewhere", SHOP_SERVER);
  const other = await drover.sibling("other").start();
  onTestFinished(() => other.kill("SIGINT"));
  expect((await other.api("POST", `/work/${work.id}/try`)).body.error.message).toMatch(/at that node's own address/);
  expect(await drover.get(`/work/${work.id}/try`)).toEqual({ command: SHOP_SERVER.command });
});

rarely("a change can be tried once its workspace is reclaimed, until it is corrected", async () => {
  const work = await offered("Rested", SHOP_SERVER);
  await drover.clock.advance(3 * 3600_000);
  // A few are reclaimed each minute.
  await until("its workspace to go", () => drover.clock.advance(60_000).then(() => !drover.hasWorkspace(work)));
  expect((await (await enter(work)).get("/")).text).toBe(NEW_PAGE);
  await drover.api("POST", `/work/${work.id}/steer`, { text: "Make it blue." });
  await drover.stopsRunning("node server.cjs");
});

rarely("each kind of step works, and text stays text", async () => {
  const typed = `--help $(echo "it's") #1`;
  const form =
    pageWith(`<input id="name"><select><option>a<option>b</select><a onmouseover="this.id = 'hovered'">Help</a><script>
    onkeydown = () => setTimeout(() => document.querySelector("select").value === "b" && innerWidth === 390 && hovered &&
      document.querySelector("input").value === ${JSON.stringify(typed)} && document.body.insertAdjacentHTML("beforeend", "<p>Done</p>"), 1500)</script>`);
  const steps = [
    ["screenshot", "Empty"],
    ["resize", "390", "600"],
    ["fill", "#name", typed],
    ["select", "select", "b"],
    ["hover", "text=Help"],
    ["press", "Enter"],
    ["wait", "p"],
    ["screenshot", "Filled"],
  ];
  const repo = new Repo(join(drover.folder, "form"), { ...SHOP, "index.html": form });
  await drover.api("POST", "/repos", { location: repo.path });
  const work = await drover.ask("Steps", [write("notes.txt"), done({ see: { ...SHOP_SERVER, steps } })], {
    repo: "form",
  });
  expect(await seenOf(work)).toMatch(/^Code took 2 pictures of .* and on its base\.( They show no difference\.)?$/);
  expect((await contentOf(work, "before-and-after/2-after.png")).readUInt32BE(16)).toBe(390);
});

test("nothing is started where a try is turned off, or could not be kept apart from the console", async () => {
  const [closed, work] = await Promise.all([
    offered("Closed", SHOP_SERVER, "closed"),
    offered("Too near", SHOP_SERVER),
  ]);
  expect((await drover.api("POST", `/work/${closed.id}/try`)).body.error.message).toMatch(/has nothing to try/);
  const { body } = await drover.api("POST", `/work/${work.id}/try`, undefined, {
    origin: "https://drover.tries.example",
  });
  expect(body.error.message).toMatch(/both end in tries\.example/);
  expect([await drover.get(`/work/${work.id}/try`), await drover.get(`/work/${work.id}/files`)]).toEqual([
    { command: SHOP_SERVER.command },
    [],
  ]);
});

rarely("a change on a device is tried through its daemon, which may lose its connection meanwhile", async () => {
  const app = new Repo(join(drover.folder, "code"), SHOP);
  const cable = await layCable(drover.url);
  const daemon = (await Daemon.pair(drover, "laptop", { server: cable.url, args: ["--repo", app.path] })).start();
  onTestFinished(() => daemon.kill());
  await hostIs(drover, "laptop", "present");
  const work = await offered("On the laptop", SHOP_SERVER, "app");
  const tab = await pressTryIt(await openForTest(browser, drover), work);
  expect(await echo(tab)).toBe("hello");
  expect(daemon.journal()).toContainEqual(expect.objectContaining({ kind: "serve", ...SHOP_SERVER }));

  const { get, stream } = await enter(work);
  const body = Buffer.alloc(3_000_000, "cart");
  expect((await get("/echo", { method: "POST", body })).content.equals(body)).toBe(true);
  // A server that sends without end is held back by a reader that takes nothing, and holds up no other request.
  const flood = (await stream("/flood")).on("error", () => {});
  const sent = [];
  await until(
    "the flood to stand still",
    async () => sent.unshift(Number((await get("/sent")).text)) && sent[0] === sent[1],
  );
  expect(sent[0]).toBeLessThan(50_000_000);

  cable.pull();
  await once(flood.resume(), "error");
  await tab.waitForFunction(() => socket.readyState === WebSocket.CLOSED);
  await hostIs(drover, "laptop", "away");
  expect((await drover.api("POST", `/work/${work.id}/try`)).body.error.message).toMatch(
    /on laptop, which is not connected/,
  );
  await tab.reload();
  await shows(tab, "Waiting for laptop");
  cable.plugIn();
  await shows(tab, "New shop");
  expect(await echo(tab)).toBe("hello");

  await get("/crash");
  await until("the try to end", async () => (await get("/")).text.includes("Out of stock"));
});
