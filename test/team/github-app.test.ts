// A Drover with no login for GitHub gets an App through its API, and then meets the rulesets of a repository.
import { createHmac } from "node:crypto";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { Drover } from "../support/drover.ts";
import { git, WEBHOOK_SECRET } from "../support/forge.ts";
import { startGitHub } from "../support/github.ts";
import { rarely } from "../support/rarely.ts";
import { bash, done, write } from "../support/scripted-model.ts";
import { PEOPLE, signIn } from "../support/team.ts";
import { until } from "../support/until.ts";

const PUBLIC_URL = "https://drover.example.com";
let github, shop, drover;

beforeAll(async () => {
  github = await startGitHub();
  shop = await github.createRepo({ isPublic: false, files: { "README.md": "# Shop\n" } });
  const config = { people: PEOPLE, publicUrl: PUBLIC_URL, repos: { shop: { url: shop.gitUrl } } };
  drover = await (await Drover.prepare(inject("backend"), { config })).start();
});
afterAll(async () => {
  await drover?.dispose();
  await github?.stop();
});

const attribute = (page, name) =>
  page
    .match(new RegExp(`${name}="(.*?)"`))[1]
    .replaceAll("&quot;", '"')
    .replaceAll("&amp;", "&");

/** Does what the owner's browser would, and resolves to what GitHub sends it back with. */
async function register(wishes) {
  const { body } = await drover.api("POST", "/github-app/drafts", { name: "Herder", url: github.webUrl, ...wishes });
  const form = await (await fetch(drover.url + body.path)).text();
  const fields = new URLSearchParams({ manifest: attribute(form, "value") });
  const page = await (await fetch(attribute(form, "action"), { method: "POST", body: fields })).text();
  return Object.fromEntries(new URL(attribute(page, "href")).searchParams);
}

/** `mend` gets the commit up to which nothing may be rewritten. */
function askWith(title, first, mend) {
  const steps = ({ news }) => {
    const [, settled] = /every commit after (\w+)/.exec(news) ?? [];
    if (settled) return mend(settled);
    return news.includes("Your task") ? first : done();
  };
  return drover.ask(title, steps, { go: true, repo: "shop" });
}

const refusalsHeardBy = (title) =>
  drover.model.requestsOf(title).filter(({ news }) => news.includes("refused your push"));
const pullTitled = (title) =>
  until(`the pull request "${title}"`, async () => (await shop.pulls()).find((pull) => pull.title === title));

test("only the owner creates the App, and only an answer to their own latest request is taken", async () => {
  const asMember = await signIn(drover, "dev");
  expect((await asMember("POST", "/github-app/drafts", { name: "Mine" })).status).toBe(403);
  const odd = await drover.api("POST", "/github-app/drafts", { name: "Herder", organisation: "../acme" });
  expect(odd.body.error.message).toContain("organisation's login");

  const replaced = await register({});
  const { manifest } = github.registrations.at(-1);
  expect(manifest.default_permissions).not.toHaveProperty("workflows");
  expect(manifest).not.toHaveProperty("hook_attributes");
  const answer = await register({});
  expect((await asMember("POST", "/github-app", answer)).status).toBe(403);
  expect((await drover.api("POST", "/github-app", replaced)).status).toBe(403);
  expect((await fetch(`${drover.url}/connections/github?state=${replaced.state}`)).status).toBe(403);
  const unknown = await drover.api("POST", "/github-app", { ...answer, code: "0".repeat(40) });
  expect(unknown.body.error.message).toContain("no longer knows that code");
  expect((await drover.get("/github-app")).app).toBeUndefined();
});

test("an organisation's App works at once, and its Worker mends what a ruleset refuses", async () => {
  const answer = await register({ organisation: "acme", takesWebhooks: true });
  expect(github.registrations.at(-1)).toMatchObject({
    organisation: "acme",
    manifest: { default_permissions: { members: "read" }, hook_attributes: { url: `${PUBLIC_URL}/hooks/github` } },
  });
  const { body } = await drover.api("POST", "/github-app", answer);
  expect(body.app).toEqual({ name: "Herder", installUrl: `${github.webUrl}/github-apps/herder/installations/new` });
  expect((await drover.api("POST", "/github-app", answer)).status).toBe(403);
  await until("the channel", async () => (await drover.get("/status")).channels.some(({ name }) => name === "github"));
  expect(await sendWebhook()).toBe(true);

  shop.as("owner").setRuleset({ message: "^SHOP-[0-9]+", path: "deploy.key" });
  const work = await askWith("Ticketed", bash("echo a > a.txt; echo k > deploy.key"), (settled) =>
    bash(`git reset --soft ${settled} && git rm -qf deploy.key && git commit -qm "SHOP-7 Add a"`),
  );
  const pull = await pullTitled("Ticketed");
  expect(pull.author).toBe("herder[bot]");
  expect(await git(shop.path, "log", "--format=%s", "--name-only", `main..${pull.branch}`)).toBe(
    "SHOP-7 Add a\n\na.txt",
  );
  const [refusal, ...more] = refusalsHeardBy("Ticketed");
  expect(refusal.news).toMatch(/must match a given regex pattern: \^SHOP.*File path is restricted/s);
  expect(more).toEqual([]);
  expect((await drover.resultOf(work)).kind).toBe("answer");
});

test("a rule that no Worker can meet goes to the person, whose remedy works; the App outlasts a restart, encrypted", async () => {
  shop.as("owner").setRuleset({ authorEmail: "@acme.example" });
  const work = await askWith("Signed off", write("b.txt", "b\n"), () => done());
  const { kind, text } = await drover.resultOf(work);
  expect(kind).toBe("failure");
  expect(text).toMatch(/must end with a matching pattern: @acme.example.*`commits.author`/s);
  expect(refusalsHeardBy("Signed off")).toEqual([]);

  drover.configure({
    commits: { author: "Drover <drover@acme.example>" },
    repos: { shop: { github: shop.room } },
  });
  await drover.whileDown(async (db) => {
    const stored = (await db.selectFrom("settings").select("value").execute()).map(({ value }) => Buffer.from(value));
    expect(stored.join() + drover.log).not.toMatch(new RegExp(`PRIVATE KEY|${WEBHOOK_SECRET}`));
  });
  await drover.say(`resume ${work.number}`);
  expect(await shop.show((await pullTitled("Signed off")).branch, "b.txt")).toBe("b");
  expect(await sendWebhook()).toBe(true);
});

rarely("the doctor tries the App, unless a running server has its key", async () => {
  const findings = async () => (await drover.cli(["doctor"])).stdout;
  expect(await findings()).toMatch(/^ok +repositories +Found shop\. Only the running server/m);
  await drover.kill("SIGINT");
  expect(await findings()).toMatch(/^ok +repositories +Found shop\.\nok +github +Signed in/m);
  await drover.start();
});

rarely("a Worker that cannot meet a rule gets three repairs, and then its person hears the reason", async () => {
  shop.as("owner").setRuleset({ message: "^SHOP-[0-9]+" });
  const work = await askWith("Stubborn", write("c.txt"), () => bash("git commit -q --allow-empty -m Again"));
  expect((await drover.resultOf(work)).text).toMatch(/regex pattern.*3 repairs/s);
  expect(refusalsHeardBy("Stubborn")).toHaveLength(3);
});

/** As GitHub does once the App is installed. Resolves to whether it was taken. */
async function sendWebhook() {
  const body = JSON.stringify({ action: "created", installation: { id: 1 }, sender: { login: "owner" } });
  const signature = `sha256=${createHmac("sha256", WEBHOOK_SECRET).update(body).digest("hex")}`;
  const headers = { "x-github-event": "installation", "x-hub-signature-256": signature };
  return (await fetch(`${drover.url}/hooks/github`, { method: "POST", headers, body })).ok;
}
