// No channel brings a team room or an outsider yet, so these checks are driven from inside.
import { expect, test } from "vitest";
import { createAgent, getAgent } from "../../src/agent/agents.ts";
import { takeMail } from "../../src/agent/mailbox.ts";
import { loadWindow } from "../../src/agent/transcript.ts";
import { recall } from "../../src/context/recall.ts";
import { ROUTER } from "../../src/core/ids.ts";
import { receive } from "../../src/intake/receive.ts";
import { boardFor } from "../../src/roles/router/board.ts";
import { giveGo } from "../../src/work/delivery.ts";
import { allowedHosts } from "../../src/work/network.ts";
import { startWork } from "../../src/work/start.ts";
import { openStore } from "../support/store.ts";

const member = { id: "a", trust: "member" };
const address = { channel: "api" };

const inStore = async (act) =>
  (await openStore()).transact("work", async (tx) => {
    await createAgent(tx, { id: ROUTER, role: "router", audience: "team" });
    await act(tx);
  });

const order = (tx, audience, tainted) => {
  const cause = {
    kind: "event",
    id: "evt_1",
    go: false,
    tainted,
    origin: { event: "evt_1", person: member, address, audience },
  };
  return startWork(tx, cause, {
    title: "Secret plan",
    brief: "Hush.",
    intent: "execute",
    repo: { name: "shop", path: "/shop" },
    start: { kind: "default" },
    urgent: false,
  });
};

test("a turn holds one audience's mail, in that audience's own transcript", () =>
  inStore(async (tx) => {
    for (const [audience, text] of [
      ["person:a", "private one"],
      ["team", "for all"],
      ["person:a", "private two"],
    ]) {
      await receive(tx, { key: null, address, sender: member, audience, text, go: false }, {});
    }
    const router = await getAgent(tx, ROUTER);
    const nextTurn = async () => {
      await takeMail(tx, router);
      return (await loadWindow(tx, router)).map(({ text }) => text.split("] ")[1]);
    };
    expect(await nextTurn()).toEqual(["private one", "private two"]);
    expect(await nextTurn()).toEqual(["for all"]);
  }));

test("privately ordered work stays private until its go, and its transcript even then", () =>
  inStore(async (tx) => {
    const work = await order(tx, "person:a", false);
    const readAs = (audience, id) => recall(tx, { audience, tainted: false }, id, 0);
    expect(await boardFor(tx, "person:a")).toContain("Secret plan");
    for (const audience of ["team", "person:owner"]) {
      expect(await boardFor(tx, audience)).not.toContain(work.id);
      await expect(readAs(audience, work.id)).rejects.toThrow("There is nothing");
    }
    await giveGo(tx, work, undefined);
    expect(await readAs("team", work.id)).toContain("Hush.");
    await expect(readAs("team", work.worker)).rejects.toThrow("There is nothing");
    await expect(readAs("public", work.id)).rejects.toThrow("There is nothing");
  }));

test("tainted work stands on the board by id, cannot be recalled into a clean window, and has no network", () =>
  inStore(async (tx) => {
    const work = await order(tx, "team", true);
    const board = await boardFor(tx, "team");
    expect(board).toContain(work.id);
    expect(board).not.toContain("Secret plan");
    await expect(recall(tx, { audience: "team", tainted: false }, work.id, 0)).rejects.toThrow("outsider's text");
    expect((await allowedHosts(tx, [work.id], ["registry.example:443"], [])).get(work.id)).toEqual([]);
  }));
