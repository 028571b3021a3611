import { afterAll, beforeAll, expect, test } from "vitest";
import { connect } from "../../src/channels/gitea/connect.ts";
import { startGitea } from "../support/gitea.ts";
import { describeForge } from "./forge-suite.ts";

let gitea;

beforeAll(async () => {
  gitea = await startGitea();
});

afterAll(() => gitea?.stop());

describeForge("Gitea", connect, () => gitea);

async function connectedTo(repo) {
  const channel = await connect({ env: gitea.env, ...gitea.settings });
  const number = await repo.as("member").openIssue("Talk");
  const address = { channel: "gitea", room: repo.room, thread: String(number) };
  return { channel, number, send: (text) => channel.send({ key: text, address, text }) };
}

test("Gitea itself finds no mention in what Drover relays", async () => {
  const repo = await gitea.createRepo();
  const { channel, number, send } = await connectedTo(repo);
  const forms = ["@stranger", "(@stranger)", "> @stranger", "`@stranger`", "```\n@stranger", "    @stranger"];
  const disguises = ["&#64;stranger", "\\@stranger", "<b>@stranger</b>", "`a\n@stranger`", "a**b** @stranger"];
  for (const text of [...forms, ...disguises]) await send(text);
  await channel.forge.fileIssue(repo.room, { key: "issue", title: "@stranger", text: "@stranger" });
  const mentioning = () => repo.read("/issues?mentioned_by=stranger");
  expect(await mentioning()).toEqual([]);

  await repo.as("member").comment(number, "@stranger");
  expect(await mentioning()).toMatchObject([{ number }]);
});

test("a long text that is not ASCII arrives intact", async () => {
  const repo = await gitea.createRepo();
  const { number, send } = await connectedTo(repo);
  const text = "羊🐑é".repeat(4000);
  await send(text);
  expect((await repo.comments(number))[0].body.split("\n")[0]).toBe(text);
});
