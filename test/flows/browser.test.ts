// With the machine's own Chromium. Every target is a server that the test itself set up.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findProgram } from "../../src/hosts/sandbox/view.ts";
import { shareDrover } from "../support/fixtures.ts";
import { bash, call, done, report, say } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const PAGE = `<title>Shop</title>
<form><input name="email" aria-label="Email"><input name="name"><input name="address"><input type="password"></form>
<button onclick="this.textContent = 'Sent to ' + document.forms[0].email.value; console.error('No stock')">Order</button>`;
const SERVER = `require("http").createServer((_, out) => require("fs").createReadStream("index.html").pipe(out)).listen(3000)`;
const SERVE = "node server.cjs &>/dev/null & until curl -so /dev/null localhost:3000; do sleep 0.1; done";

let drover;
shareDrover({ files: { "index.html": PAGE, "server.cjs": SERVER } }, (shared) => {
  drover = shared;
});

async function serve(...address) {
  const server = createServer((_, response) => response.end("<title>From outside</title>")).listen(...address);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server.address();
}

function processesWith(variable) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, "utf8").includes(variable);
    } catch {
      return false;
    }
  });
}

// Drover prefers the shell, so the first half asks for the harder case.
const fullest = ["chromium", "google-chrome", "chromium-headless-shell"].find(findProgram);

test.runIf(process.env.ALL_TESTS)(
  "a Worker uses its page in a browser that reaches only what the sandbox may, and ends with it",
  async () => {
    const host = `127.0.0.2:${(await serve(0, "127.0.0.2")).port}`;
    const mark = `MARK=${crypto.randomUUID()}`;
    const open = `${mark} PLAYWRIGHT_MCP_EXECUTABLE_PATH=$(command -v ${fullest}) playwright-cli open http://${host}/`;
    let running;
    const steps = [
      call("skill", { name: "browser" }),
      bash(open),
      // By now the browser has the proxy's login, and would ask Google about the form.
      bash(`${SERVE}; playwright-cli goto http://localhost:3000 && playwright-cli snapshot`),
      ({ results }) => {
        running = processesWith(mark);
        const ref = /"Email" \[ref=(\w+)/.exec(results[0])?.[1];
        return bash(`playwright-cli fill ${ref} ada && playwright-cli click button`);
      },
      bash("playwright-cli snapshot && playwright-cli console error"),
      bash('playwright-cli screenshot --filename "$TMPDIR/a.png" >/dev/null; head -c 4 "$TMPDIR/a.png" | tail -c 3'),
      bash(`node -e 'net.createServer().listen("/tmp/own.sock", process.exit)'`),
      say("Waiting."),
      bash(`${mark} playwright-cli open http://${host}/`),
      bash("git status --porcelain --ignored"),
      report("answer"),
    ];
    const work = await drover.ask("Browse", steps, { verb: "think" });
    await drover.reaches(work, "question");
    await drover.decide(work, "go", new RegExp(`tried to reach ${host}`));
    await drover.reaches(work, "done");

    const briefing = drover.model.requestsOf("Browse")[0].text;
    expect(briefing).toContain("- browser: ");
    expect(briefing).not.toContain("accessibility tree");
    expect(drover.model.resultsOf("Browse")).toEqual([
      expect.stringContaining("accessibility tree"),
      expect.stringContaining("403"),
      expect.stringContaining('button "Order"'),
      expect.stringContaining("Exit code 0"),
      expect.stringMatching(/"Sent to ada".*\[ERROR\] No stock/s),
      expect.stringMatching(/^PNG/),
      expect.stringContaining("EPERM"),
      expect.stringContaining("From outside"),
      "[Exit code 0.]",
    ]);
    expect((await drover.noticesOf(work)).filter(({ kind }) => kind === "decision")).toHaveLength(1);
    expect(running).not.toEqual([]);
    await until("the browser to end", () => processesWith(mark).length === 0);
  },
);

test.runIf(process.env.ALL_TESTS)(
  "work in a scratch folder has the skill, and a plain `chromium` takes a picture",
  async () => {
    const shot = bash(`echo Hello > a.html; chromium --headless --screenshot=a.png "file://$PWD/a.html" 2>/dev/null`);
    const work = await drover.ask("Picture", [shot, done()], { verb: "scratch" });
    await drover.reaches(work, "done");
    expect(drover.model.requestsOf("Picture")[0].text).toMatch(/There is no repository.*- browser: /s);
    expect(readFileSync(join(drover.workspaceOf(work), "a.png"), "latin1")).toMatch(/^.PNG/);
  },
);
