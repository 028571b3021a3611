// The stand-in must catch what departs from GitHub's description, or the other tests of GitHub prove little.
import { expect, onTestFinished, test, vi } from "vitest";
import { startGitHub } from "../support/github.ts";
import { operationFor } from "../support/github-openapi.ts";

test("a wrong route, parameter or body is refused, and fails the tests that have sent it", async () => {
  const quiet = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => quiet.mockRestore());
  const github = await startGitHub();
  const { room } = await github.createRepo();
  const headers = { "user-agent": "drover", authorization: `Bearer ${github.env.DROVER_GITHUB_TOKEN}` };
  const send = async (method, path, body) =>
    (await fetch(`${github.settings.url}/repos/${room}${path}`, { method, headers, body: JSON.stringify(body) }))
      .status;

  expect(await send("GET", "/issues?state=all&per_page=5")).toBe(200);
  expect(await send("GET", "/isues")).toBe(404);
  expect(await send("GET", "/issues?status=all")).toBe(422);
  expect(await send("GET", "/issues?state=any")).toBe(422);
  expect(await send("POST", "/issues", { body: "No title" })).toBe(422);
  expect(await send("POST", "/issues", { title: "A", text: "B" })).toBe(422);
  await expect(github.stop()).rejects.toThrow(
    /no such route.*no parameter status.*allowed values.*'title'.*has no text/s,
  );
});

test("an answer is made whole, and what it has wrong still shows", () => {
  const operation = operationFor("GET", "/repos/acme/shop/issues/comments/1");
  const { value, fault } = operation.complete(200, { id: 1, user: { login: "ann" } });
  expect(value).toMatchObject({ id: 1, node_id: expect.any(String), user: { login: "ann", site_admin: false } });
  expect(fault).toBeUndefined();
  expect(operation.complete(200, { id: "1" }).fault).toContain("/id must be integer");
  expect(operation.complete(200, []).fault).toContain("must be object");
});
