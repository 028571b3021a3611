import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { startLoopback } from "../support/loopback.ts";
import { startProxy } from "../support/proxy.ts";

const ROOT = join(import.meta.dirname, "../..");
const UNDICI_COPIES = Object.keys(JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8")).packages)
  .filter((folder) => folder.endsWith("node_modules/undici"))
  .map((folder) => join(ROOT, folder, "index.js"));
const CHANNELS = globSync(join(ROOT, "src/channels/*/connect.ts"));

const PROGRAM = `
import https from "node:https";
import { once } from "node:events";
import { useProxyOf } from "./src/core/proxy.ts";
const [url, copies, channels] = JSON.parse(process.argv[1]);
await useProxyOf(process.env);
for (const channel of channels) await import(channel);
const libraries = await Promise.all(copies.map((copy) => import(copy)));
const attempts = libraries.map((undici) => () => undici.setGlobalDispatcher(new undici.Agent()));
for (const attempt of [...attempts, () => (https.globalAgent = new https.Agent())]) try { attempt(); } catch {}
console.log((await fetch(url)).status, (await once(https.get(url), "response"))[0].statusCode);
for (const undici of libraries) console.log((await undici.request(url)).statusCode);
process.exit();`;

test("every client keeps to the proxy, whatever libraries load later, and even if they try to replace it", async () => {
  const [proxy, site] = [await startProxy(), await startLoopback(async () => new Response("reached"))];
  onTestFinished(site.close);
  const input = JSON.stringify([proxy.behind(site.origin), UNDICI_COPIES, CHANNELS]);
  const { stdout } = await execa(process.execPath, ["--input-type=module", "--eval", PROGRAM, input], {
    cwd: ROOT,
    env: proxy.env,
  });
  expect(UNDICI_COPIES.length).toBeGreaterThan(0);
  expect(stdout.split(/\s/)).toEqual(Array(2 + UNDICI_COPIES.length).fill("200"));
});
