// Registering an App from a manifest: what GitHub is asked for, and what it hands back.

import { z } from "zod";
import type { AppWishes } from "../../core/api/github-app-routes.ts";
import { messageOf, Refusal } from "../../core/errors.ts";
import { keepSecret } from "../../core/secrets.ts";
import { USER_AGENT } from "../common/user-agent.ts";

const TIMEOUT_MS = 30_000;

const PERMISSIONS = {
  metadata: "read",
  // Pushes and merges.
  contents: "write",
  // Each covers its comments, reactions and labels, and the second also reviewers and review threads.
  issues: "write",
  pull_requests: "write",
  // Logs and reruns.
  actions: "write",
  checks: "read",
  statuses: "read",
  merge_queues: "read",
  // Who may push to a protected branch. Rulesets need only `metadata`.
  administration: "read",
};

const EVENTS = [
  "issues",
  "issue_comment",
  "pull_request",
  "pull_request_review",
  "pull_request_review_comment",
  "pull_request_review_thread",
  "push",
  "status",
  "check_run",
  "workflow_run",
  "merge_group",
  "repository",
];

const Registered = z.object({
  id: z.number(),
  name: z.string(),
  html_url: z.url({ protocol: /^https?$/ }),
  pem: z.string(),
  webhook_secret: z.string().nullish(),
});

/** The page to which the owner's browser posts the manifest. */
export function registrationUrl(webUrl: string, organisation: string | undefined, state: string): string {
  return `${webUrl}${organisation ? `/organizations/${organisation}` : ""}/settings/apps/new?state=${state}`;
}

export function manifestFor(wishes: AppWishes, consoleUrl: string, hookUrl: string | undefined): object {
  return {
    name: wishes.name,
    url: consoleUrl,
    redirect_url: `${consoleUrl}/connections`,
    public: false,
    default_permissions: {
      ...PERMISSIONS,
      ...(wishes.organisation && { members: "read" }),
      ...(wishes.mayChangeWorkflows && { workflows: "write" }),
    },
    // GitHub refuses a webhook with no public address, even an inactive one, and events with no webhook.
    ...(hookUrl && { hook_attributes: { url: hookUrl }, default_events: EVENTS }),
  };
}

/** It needs no login, so whoever has the code has the App's key. */
export async function redeem(apiUrl: string, code: string): Promise<z.infer<typeof Registered>> {
  keepSecret(code);
  const response = await fetch(`${apiUrl}/app-manifests/${code}/conversions`, {
    method: "POST",
    headers: { "user-agent": USER_AGENT, accept: "application/vnd.github+json" },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error) => {
    const cause = messageOf(error.cause ?? error);
    throw new Refusal(
      "unavailable",
      `GitHub does not answer at ${apiUrl} (${cause}). Check the network, and try again.`,
    );
  });
  const { data } = Registered.safeParse(await response.json().catch(() => undefined));
  if (data) return data;
  if (response.status === 404)
    throw new Refusal(
      "invalid",
      "GitHub no longer knows that code: it lasts an hour, and works once. Delete the App on GitHub, and create it again.",
    );
  throw new Refusal("unavailable", `GitHub did not hand over the App's key (HTTP ${response.status}). Try again.`);
}
