import { afterAll, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/channels/github/connect.ts";
import { logIn } from "../../src/channels/github/login.ts";
import { redact, WITHHELD } from "../../src/core/secrets.ts";
import { serveOnLoopback } from "../support/gate.ts";
import { startGitHub } from "../support/github.ts";

const github = await startGitHub();
afterAll(() => github.stop());

async function serving(answer) {
  const server = await serveOnLoopback(answer);
  onTestFinished(() => server.stop());
  return server.url;
}

test("an App gets a token for a renamed repository, and for that one alone", async () => {
  const repo = await github.createRepo();
  const scopes = [];
  const url = await serving(async (request) => {
    const { pathname } = new URL(request.url);
    if (pathname.includes("/owner/former"))
      return new Response(null, { status: 301, headers: { location: pathname.replace("owner/former", repo.room) } });
    const body = (await request.text()) || undefined;
    if (body) scopes.push(JSON.parse(body));
    return fetch(github.webUrl + pathname, { method: request.method, headers: request.headers, body });
  });
  const token = await logIn(`${url}/api/v3`, github.appEnv).tokenFor("owner/former");
  expect(scopes.at(-1)).toEqual({ repository_ids: [(await repo.read("")).id] });
  expect(redact(token)).toBe(WITHHELD);
});

test.each([403, 404])("a %i says where a fine-grained token cannot work, and only if it is one", async (status) => {
  const url = await serving(() => Response.json({ message: "Resource not accessible" }, { status }));
  const refusalOf = async (token) =>
    (await connect({ env: { DROVER_GITHUB_TOKEN: token }, url })).signIn().catch(({ message }) => message);
  expect(await refusalOf("github_pat_for_tests")).toMatch(/fine-grained.*outside collaborator.*an App or a classic/);
  expect(await refusalOf("ghp_token_for_tests")).not.toContain("fine-grained");
});
