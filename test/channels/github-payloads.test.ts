// Real payloads, from octokit/webhooks. They are not in this repository: DROVER_TEST_DATA names their folder.
import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/channels/github/connect.ts";
import { WEBHOOK_SECRET } from "../support/forge.ts";
import { serveOnLoopback } from "../support/gate.ts";
import { MemoryInbox } from "../support/inbox.ts";
import { deliver } from "./forge-suite.ts";

const DATA = process.env.DROVER_TEST_DATA;
const FOLDER = join(DATA ?? "", "github-webhooks");

const payloadOf = (file) => JSON.parse(readFileSync(join(FOLDER, file), "utf8"));
const ignored = (words) => () => ({ what: { kind: "noise", reason: expect.stringContaining(words) } });
const opening = (kind, { number, title, body }) => ({
  what: { kind },
  post: `issue:${number}`,
  text: `${title}\n\n${body}`,
  thread: number,
});
const commenting = (kind, { issue, comment }) => ({
  what: { kind },
  post: `comment:${comment.id}`,
  text: comment.body,
  thread: issue.number,
});
const passed = (name, commit, isOnDefaultBranch) => ({
  what: { kind: "check", name, commit, hasPassed: true, isFork: false, isOnDefaultBranch },
  sender: { id: "[ci]", isBot: true },
});

/** What each payload must become. Its texts and ids are read from the payload itself. */
const EXPECTED = {
  "check_run/completed.payload.json": ({ check_run: run }) => passed(run.name, run.head_sha, false),
  "check_run/created.payload.json": ignored("has not finished"),
  "check_suite/completed.payload.json": ignored("only sums up its check runs"),
  "check_suite/requested.payload.json": ignored("only sums up its check runs"),
  "issue_comment/created.payload.json": (payload) => commenting("message", payload),
  "issue_comment/edited.payload.json": (payload) => commenting("edit", payload),
  "issues/assigned.payload.json": ignored("the assignment is not for an account of Drover's own"),
  "issues/edited.payload.json": ({ issue }) => opening("edit", issue),
  "issues/labeled.payload.json": ignored("nothing follows when an issue is labeled"),
  "issues/opened.payload.json": ({ issue }) => opening("message", issue),
  "ping/payload.json": ignored("only tests the webhook"),
  "pull_request/closed.payload.json": ({ number }) => ({ what: { kind: "closed" }, thread: number }),
  "pull_request/opened.payload.json": ({ pull_request }) => opening("message", pull_request),
  "pull_request/review_requested.payload.json": ignored("the review request is not for an account of Drover's own"),
  "pull_request/synchronize.payload.json": ({ number }) => ({ what: { kind: "push" }, thread: number }),
  "pull_request_review/submitted.payload.json": ({ pull_request }) => ({
    ...ignored("the review has no text")(),
    thread: pull_request.number,
  }),
  "pull_request_review_comment/created.payload.json": ({ pull_request, comment }) => ({
    what: { kind: "message" },
    post: `line:${comment.id}`,
    text: `${comment.path}:${comment.line}\n${comment.body}`,
    thread: pull_request.number,
  }),
  "push/payload.json": ignored("a tag was pushed or deleted"),
  "push/with-new-branch.payload.json": () => ({ what: { kind: "push" } }),
  "status/payload.json": ({ context, sha }) => passed(context, sha, true),
  "workflow_job/completed.failure.with-organization.payload.json": ignored("comes with its workflow run"),
  "workflow_run/completed.payload.json": ({ workflow_run: run }) => passed("A workflow", run.head_sha, true),
  "workflow_run/requested.payload.json": ignored("has not finished"),
};

/** Delivers the payload twice to a Drover with that login, and gives the one arrival that is stored. */
async function arrivalOf(file, { login = "drover", payload = payloadOf(file) } = {}) {
  const api = await serveOnLoopback(() => Response.json({ login }));
  const stopping = new AbortController();
  onTestFinished(() => {
    stopping.abort();
    api.stop();
  });
  const env = { DROVER_GITHUB_TOKEN: "a-token-for-tests", DROVER_GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET };
  const channel = await connect({ env, url: api.url });
  const inbox = new MemoryInbox({ people: [] });
  channel.listen(inbox, stopping.signal);
  await deliver(channel, dirname(file), JSON.stringify(payload));
  await deliver(channel, dirname(file), JSON.stringify(payload));
  expect(inbox.arrivals).toHaveLength(1);
  return inbox.arrivals[0];
}

describe.skipIf(!DATA)("GitHub's own payloads", () => {
  test("every one has an expectation", () => {
    expect(globSync("*/*.json", { cwd: FOLDER }).sort()).toEqual(Object.keys(EXPECTED).sort());
  });

  test.each(Object.keys(EXPECTED))("%s", async (file) => {
    const payload = payloadOf(file);
    const { thread, ...expected } = EXPECTED[file](payload);
    const arrival = await arrivalOf(file);
    expect(arrival).toMatchObject({ reach: "public", sender: { id: payload.sender.login.toLowerCase() }, ...expected });
    const room = payload.repository.full_name.toLowerCase();
    expect(arrival.address).toEqual({ channel: "github", room, thread: thread?.toString() });
    expect(arrival.isAddressed).toBeFalsy();
  });

  test.each([
    ["issues/assigned.payload.json", "assignee", "Assigned this issue to you."],
    ["pull_request/review_requested.payload.json", "requested_reviewer", "Asked you to review this pull request."],
  ])("%s is a request when it names Drover's account", async (file, field, text) => {
    const arrival = await arrivalOf(file, { login: payloadOf(file)[field].login });
    expect(arrival).toMatchObject({ what: { kind: "message" }, isAddressed: true, text });
  });

  test("a workflow run of a fork is not on the default branch, whatever its branch is called", async () => {
    const file = "workflow_run/completed.payload.json";
    const payload = payloadOf(file);
    payload.workflow_run.head_repository.full_name = "stranger/fork";
    expect((await arrivalOf(file, { payload })).what).toMatchObject({ isFork: true, isOnDefaultBranch: false });
  });
});
