import { afterAll, beforeAll, expect, test } from "vitest";
import { connect } from "../../src/channels/gitea/connect.ts";
import { callApi } from "../support/forge.ts";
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

test("an organisation's and a team's people are listed, if the token may read them", async () => {
  const { apiUrl, tokens } = (await gitea.createRepo()).server;
  const call = (method, path, body) => callApi(apiUrl + path, `token ${tokens.owner}`, method, body);
  await call("POST", "/orgs", { username: "acme" });
  const team = await call("POST", "/orgs/acme/teams", { name: "Core", permission: "read", units: ["repo.code"] });
  for (const login of ["member", "stranger"]) await call("PUT", `/teams/${team.id}/members/${login}`);
  await call("DELETE", "/orgs/acme/members/stranger");
  const membersOf = async (login, group) =>
    (await connect({ env: gitea.envFor(login), ...gitea.settings })).forge.membersOf(group, [], 10);
  expect([await membersOf("member", "acme"), await membersOf("owner", "acme/core")]).toEqual([["owner"], ["member"]]);
  await expect(membersOf("owner", "acme/other")).rejects.toMatchObject({ code: "not_found" });
  await expect(membersOf("drover", "acme")).rejects.toThrow("read:organization");
  await call("DELETE", "/orgs/acme/members/member");
  await expect(membersOf("member", "acme")).rejects.toMatchObject({ code: "forbidden" });
});
