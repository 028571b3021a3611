import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { SLOW } from "../support/ecosystem.ts";
import { prepareDrover } from "../support/fixtures.ts";
import { offer, stands } from "../support/landing.ts";
import { until } from "../support/until.ts";

test(
  "two changes that each add an npm dependency land with no model and no question",
  async () => {
    const manifest = { name: "shop", version: "1.0.0", scripts: { test: "npm ls --all" } };
    const drover = await prepareDrover({
      files: { "package.json": `${JSON.stringify(manifest, null, 2)}\n`, ".gitignore": "node_modules\n" },
      repo: { setup: "npm ci", check: "npm test" },
    });
    const { repo } = drover;
    execFileSync("npm", ["install", "--package-lock-only", "--no-audit", "escape-html@1.0.3"], { cwd: repo.path });
    repo.git("add", "--all");
    repo.git("commit", "--quiet", "--message", "Lock");
    repo.git("switch", "--quiet", "--detach");
    await drover.start();
    const items = await offer(drover, { Time: "npm install ms@2.1.2", Odd: "npm install is-odd@3.0.1" });
    const requests = drover.model.requests.length;

    const { body } = await drover.api("POST", "/messages", {
      text: `merge ${items.map(({ number }) => number).join(" ")}`,
    });
    const isAnswer = ({ replyTo }) => replyTo === body.id;
    const told = await until("the answer", async () => (await drover.get("/notices")).find(isAnswer), SLOW);
    expect([await drover.get("/decisions"), drover.model.requests.length], told.text).toEqual([[], requests]);
    for (const work of items) await stands(drover, work, "merged");
    const read = (path) => JSON.parse(repo.show("main", path));
    expect(Object.keys(read("package.json").dependencies)).toEqual(["escape-html", "is-odd", "ms"]);
    expect(read("package-lock.json").packages).toMatchObject({
      "node_modules/is-number": {},
      "node_modules/is-odd": { version: "3.0.1" },
      "node_modules/ms": { version: "2.1.2" },
    });
  },
  SLOW,
);
