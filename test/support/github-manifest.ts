// Registering an App from a manifest, with what GitHub refuses. Every registration gives the App that the emulator has.
import { randomBytes } from "node:crypto";
import { html } from "hono/html";
import { WEBHOOK_SECRET } from "./forge.ts";
import { faultInSchema } from "./github-openapi.ts";

/** The permission that each event needs. */
const NEEDS = {
  issues: "issues",
  issue_comment: "issues",
  pull_request: "pull_requests",
  pull_request_review: "pull_requests",
  pull_request_review_comment: "pull_requests",
  pull_request_review_thread: "pull_requests",
  push: "contents",
  status: "statuses",
  check_run: "checks",
  workflow_run: "actions",
  merge_group: "merge_queues",
  repository: "metadata",
};

function faultIn({ url, redirect_url, hook_attributes: hook, default_events = [], default_permissions }) {
  if (!url || !redirect_url || (hook && !hook.url)) return '"url" wasn\'t supplied';
  if (!hook && default_events.length > 0) return "Hook url cannot be blank";
  if (/^(localhost|127\.)/.test(URL.parse(hook?.url ?? "")?.hostname ?? "")) return "Hook url is not reachable";
  const unpermitted = default_events.filter((event) => !default_permissions[NEEDS[event]]);
  if (unpermitted.length > 0) return `Default events are not supported by permissions: ${unpermitted}`;
  return faultInSchema("app-permissions", default_permissions);
}

export function addManifests(app, { webUrl, answer, refuse, userOf }, { app_id, slug, private_key }) {
  /** Each is `{ organisation, manifest }`. */
  const registrations = [];
  const byCode = new Map();

  app.on("POST", ["/settings/apps/new", "/organizations/:organisation/settings/apps/new"], async (c) => {
    const manifest = JSON.parse((await c.req.parseBody()).manifest);
    const fault = faultIn(manifest);
    if (fault) return c.text(`Invalid GitHub App configuration: ${fault}`, 422);
    const code = randomBytes(20).toString("hex");
    registrations.push({ organisation: c.req.param("organisation"), manifest });
    byCode.set(code, manifest);
    const back = `${manifest.redirect_url}?${new URLSearchParams({ code, state: c.req.query("state") })}`;
    return c.html(html`<a href="${back}">Create GitHub App</a>`);
  });

  app.post("/api/v3/app-manifests/:code/conversions", (c) => {
    const manifest = byCode.get(c.req.param("code"));
    if (!byCode.delete(c.req.param("code"))) throw refuse(404, "Not Found");
    return answer(c, {
      id: app_id,
      slug,
      name: manifest.name,
      owner: userOf("owner"),
      html_url: `${webUrl}/github-apps/${slug}`,
      pem: private_key,
      webhook_secret: manifest.hook_attributes ? WEBHOOK_SECRET : null,
    });
  });

  return { registrations };
}
