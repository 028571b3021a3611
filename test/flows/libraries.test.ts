// A change that needs an unmerged change to another repository, with the real npm.
import { exec } from "node:child_process";
import { promisify } from "node:util";
import { expect } from "vitest";
import { maker, offer, stands } from "../support/landing.ts";
import { inLibrary, inShop, json, npmRegistry, shopAndLibrary } from "../support/libraries.ts";
import { rarely } from "../support/rarely.ts";
import { bash, done, report, together } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const manifestOf = (version) =>
  json({
    name: "money",
    version,
    main: "dist/index.js",
    files: ["dist"],
    scripts: { build: "mkdir -p dist && cp index.js dist" },
  });
const [OLD, NEW] = ["exports.cents = 100;\n", "exports.vat = 19;\n"];
const ADD_VAT = `echo '${NEW.trim()}' >> index.js; sed -i s/1.0.0/2.0.0/ package.json`;
const USE_VAT = `echo 'require("assert").equal(require("money").vat, 19);' >> test.js`;

async function withNpm(options = {}) {
  const registry = await npmRegistry();
  registry.publish({ "package.json": manifestOf("1.0.0"), "dist/index.js": OLD });
  const env = { npm_config_registry: registry.url };
  const all = await shopAndLibrary({
    files: {
      ".gitignore": "node_modules\n",
      ".npmrc": "audit=false\nupdate-notifier=false\n",
      "package.json": json({ name: "shop", dependencies: { money: "^1.0.0" } }),
      "test.js": 'require("assert").equal(require("money").cents, 100);\n',
    },
    library: { "package.json": manifestOf("1.0.0"), "index.js": OLD, ".gitignore": "dist\n" },
    lock: (cwd) =>
      promisify(exec)("npm install --package-lock-only --cache .git/npm", { cwd, env: { ...process.env, ...env } }),
    repo: { check: "node test.js" },
    env,
    ...options,
  });
  return {
    ...all,
    release: (version) => registry.publish({ "package.json": manifestOf(version), "dist/index.js": OLD + NEW }),
  };
}

/** A Worker that runs `first`, and `then` when it is corrected. */
const corrected =
  (first, then) =>
  ({ step, news }) =>
    step === 0 ? bash(first) : news.includes("A new message") ? bash(then) : done();

rarely("a consumer is checked against its library's unmerged commit, and lands once that is released", async () => {
  const { drover, shop, library, release } = await withNpm();
  const [vat, prices] = await offer(drover, {
    Vat: inLibrary(ADD_VAT),
    Prices: inShop(
      "Vat",
      maker(
        `${USE_VAT}; sed -i s/1.0.0/2.0.0/ package.json; node test.js && echo works`,
        "npm install --prefer-online",
      ),
    ),
  });
  expect(drover.model.requestsOf("Prices")[0].text).toContain("linked, here and in your checks, as money 2.0.0");
  expect(drover.model.resultsOf("Prices")[0]).toContain("works");
  expect((await drover.offerOf(prices)).text).toContain(`checked against unmerged #${vat.number} of money`);
  expect((await drover.decisionOn(prices)).text).toMatch(
    /a release must come between.\nMerging it merges #\d+ of money first/,
  );

  const outcome = await drover.converse(`merge ${prices.number}`);
  expect(outcome.text).toContain(`needs a release of \`money\` that has #${vat.number} of money`);
  expect(library.show("main", "index.js")).toContain("vat");
  expect(shop.changedOn(shop.branches()[0])).toEqual(["package.json", "test.js"]);
  expect(shop.show("main", "test.js")).not.toContain("vat");
  expect(drover.model.requestsOf("Prices")).toHaveLength(2);

  release("2.0.0");
  expect((await drover.converse(`merge ${prices.number}`)).text).toContain("Please review the result");
  await drover.converse(`merge ${prices.number}`);
  expect(shop.show("main", "package-lock.json")).toContain("money-2.0.0.tgz");
});

rarely("a new commit of the library wakes only the Worker that it breaks, also in a stack", async () => {
  const { drover } = await withNpm();
  const [vat, prices, receipt] = await offer(drover, {
    Vat: inLibrary(corrected(`${ADD_VAT}; echo 'exports.tip = 5;' >> index.js`, "sed -i s/tip/bonus/ index.js")),
    Prices: inShop("Vat", USE_VAT),
    Receipt: inShop(
      "Prices",
      maker(
        `echo 'require("money").tip.toFixed();' >> test.js`,
        "sed -i s/tip/bonus/ test.js; node test.js && echo works",
      ),
    ),
  });
  expect((await drover.decisionOn(receipt)).text).toContain(`checked against unmerged #${vat.number} of money`);
  await drover.say("steer Vat: call it bonus");
  await until("its Worker to mend it", () => drover.model.resultsOf("Receipt").some((each) => each.includes("works")));
  await stands(drover, receipt, "clean", ({ waitingOn }) => waitingOn === "go");
  expect(drover.model.requestsOf("Prices")).toHaveLength(2);

  expect((await drover.converse(`stop ${vat.number}`)).text).toContain(`#${prices.number} cannot go on without it`);
  await drover.reaches(prices, "stack");
  expect((await drover.converse(`merge ${prices.number}`)).text).toContain("which was given up");

  drover.model.script("Prices", ({ news }) =>
    news.includes("No library is linked") ? bash("git checkout origin/main test.js; touch a") : done(),
  );
  await drover.converse(`resume ${prices.number}`);
  await stands(drover, prices, "clean", ({ waitingOn }) => waitingOn === "go");
  expect((await drover.decisionOn(prices)).text).not.toContain("of money");
});

rarely(
  "what a library breaks does not count as broken already, and other work gets neither link nor pass",
  async () => {
    const { drover } = await withNpm();
    const script = ({ step }) => [bash("touch a"), done(), bash("sed -i s/cents/pennies/ test.js")][step] ?? done();
    await offer(drover, {
      Rename: inLibrary("sed -i s/cents/pennies/ index.js"),
      Follow: inShop("Rename", script),
    });
    expect(drover.model.resultsOf("Follow")[1]).toContain("`done` is refused");

    const snoop = "grep -rl 'exports.penn[i]es' .. ~ $TMPDIR; echo searched; touch a; sed -i s/cents/pennies/ test.js";
    const stranger = await drover.ask("Stranger", [bash(snoop), done(), bash("git checkout HEAD~1 test.js"), done()], {
      repo: "shop",
    });
    await drover.offerOf(stranger);
    expect(drover.model.resultsOf("Stranger").slice(0, 2)).toEqual([
      expect.stringMatching(/^searched/),
      expect.stringContaining("`done` is refused"),
    ]);
  },
);

rarely("a commit that names the link is refused", async () => {
  const { drover } = await withNpm();
  const steps = [bash("echo ~/linked-libraries/money > where.txt"), done(), bash("echo here > where.txt")];
  await offer(drover, { Vat: inLibrary(ADD_VAT), Where: inShop("Vat", ({ step }) => steps[step] ?? done()) });
  expect(drover.model.resultsOf("Where")[1]).toMatch(/hold the link to the library.*\nwhere.txt/);
});

rarely("with no dependency, only the order of landing holds", async () => {
  const { drover, shop, library } = await shopAndLibrary({
    library: { "package.json": manifestOf("1.0.0") },
    repo: { check: "true" },
  });
  const [first, second] = await offer(drover, {
    First: inLibrary("echo 1 > a"),
    Second: inShop("First", "ls ~; echo 2 > b"),
  });
  expect(drover.model.resultsOf("Second")[0]).not.toContain("linked");
  const { text } = await drover.decisionOn(second);
  expect(text).toContain(`Merging it merges #${first.number} of money first.`);
  expect(text).not.toContain("checked against");
  expect((await drover.converse(`merge ${second.number} except ${first.number}`)).text).toContain("nothing was merged");
  await drover.converse(`merge ${second.number}`);
  expect([library.show("main", "a"), shop.show("main", "b")]).toEqual(["1", "2"]);
});

rarely(
  "two changes to one library are linked together, and again after a merge that came before the release",
  async () => {
    const { drover } = await withNpm();
    const script = ({ step, news }) => {
      if (step === 0) return bash(`${USE_VAT}; cat ~/linked-libraries/money/notes.txt`);
      if (news.includes("must now pass with no link"))
        return together(bash("node test.js; true"), report("failed", "It is not released."));
      return news.includes("A new message") ? bash("node test.js && echo works") : done();
    };
    const [, , prices] = await offer(drover, {
      Vat: inLibrary(ADD_VAT),
      Notes: inLibrary("echo notes > notes.txt"),
      Prices: inShop(["Vat", "Notes"], script),
    });
    expect(drover.model.resultsOf("Prices")[0]).toMatch(/^notes/);
    expect((await drover.converse(`merge ${prices.number}`)).text).toContain("needs a release");
    expect((await drover.converse(`merge ${prices.number}`)).text).toContain("It is not released.");

    await drover.say("steer Prices: try it once more");
    await until("the link to be back", () => drover.model.resultsOf("Prices").some((each) => each.startsWith("works")));
    expect(drover.model.resultsOf("Prices").join()).toContain("undefined == 19");
  },
);
