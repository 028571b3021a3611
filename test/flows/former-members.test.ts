import { expect, test } from "vitest";
import { enrolNode, updateHost } from "../../src/cluster/roster.ts";
import { openDecision } from "../../src/decisions/decisions.ts";
import { allRules } from "../../src/decisions/standing-rules.ts";
import { hostAccess, openHostRule } from "../../src/permissions/network.ts";
import { toolCall, toolRule } from "../../src/permissions/tool-use.ts";
import { formerMembers, seeOffFormerMembers, seeOffUnclaimedMembers } from "../../src/server/auth/former-members.ts";
import { emptyStore } from "../support/store.ts";

test("a node removes only the members that it has named, or that no node is left to name", async () => {
  const store = await emptyStore();
  await store.transact("work", async (tx) => {
    async function start(node, ...names) {
      await enrolNode(tx, node, "token", []);
      await seeOffFormerMembers(tx, node, Object.fromEntries(names.map((name) => [name, { role: "member" }])));
      await updateHost(tx, node, { state: "present" });
      return formerMembers(tx);
    }
    async function lose(node) {
      await updateHost(tx, node, { state: "lost" });
      await seeOffUnclaimedMembers(tx);
      return formerMembers(tx);
    }
    await start("one", "dev", "qa");
    await start("stale", "dev", "qa");
    await start("one", "dev", "qa", "ops");
    expect(await start("stale", "dev", "qa")).toEqual([]);
    expect(await lose("one")).toEqual([]);
    expect(await start("one", "dev", "ops")).toEqual(["qa"]);

    expect(await start("replacement", "dev")).toEqual(["qa"]);
    expect(await lose("one")).toEqual(["qa", "ops"]);
    expect(await start("stale", "dev", "ops")).toEqual(["qa"]);
    expect(await lose("stale")).toEqual(["qa"]);
  });
});

test("a former member's standing rules end, but for those that only the owner can make", async () => {
  const store = await emptyStore();
  await store.transact("work", async (tx) => {
    const asked = (person, subject) =>
      openDecision(tx, { person, subject, audience: "team", work: null, text: "May it?", options: [] });
    const member = { role: "member" };
    await enrolNode(tx, "one", "token", []);
    await seeOffFormerMembers(tx, "one", { dev: member, ops: member });
    for (const person of ["dev", "ops"]) {
      const details = { host: `${person}.example` };
      await openHostRule.add(tx, await asked(person, hostAccess.subject(details)), "/shop", details);
    }
    await toolRule.add(tx, await asked("ops", toolCall.subject({})), null, { tool: "wiki" });
    await seeOffFormerMembers(tx, "one", { dev: member });
    expect((await allRules(tx)).map(({ details }) => details)).toEqual([{ host: "dev.example" }, { tool: "wiki" }]);
    expect((await tx.db.selectFrom("notices").select("text").executeTakeFirst()).text).toMatch(
      /the rule .*ops\.example/,
    );
  });
});
