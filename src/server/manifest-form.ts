// GitHub takes a manifest only as a browser's form. The console may post no form, so this one page has a policy of its own.

import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { html } from "hono/html";
import { APP_FORM_PATH } from "../core/api/github-app-routes.ts";
import { Refusal } from "../core/errors.ts";
import { STATUSES } from "./common/statuses.ts";
import type { ServerParts } from "./routes/handlers.ts";

/** The cookie is only for the API. Here `state` shows that the owner has begun this. */
export function manifestForm({ auth, githubApp }: Pick<ServerParts, "auth" | "githubApp">): Hono {
  return new Hono()
    .get(APP_FORM_PATH, async (context) => {
      auth.requireKnownHost(context);
      const { action, manifest } = await githubApp.draftWith(context.req.query("state"));
      const nonce = randomUUID();
      const page = html`<!doctype html>
<html lang="en">
<title>Drover</title>
<form method="post" action="${action}">
<input type="hidden" name="manifest" value="${JSON.stringify(manifest)}">
<button>Continue to GitHub</button>
</form>
<script nonce="${nonce}">document.forms[0].submit()</script>`;
      return context.html(page, 200, {
        // It has no `form-action`, which would also stop GitHub's redirect to a company's sign-in.
        "content-security-policy": `default-src 'none'; script-src 'nonce-${nonce}'; base-uri 'none'; frame-ancestors 'none'`,
        "cache-control": "no-store",
      });
    })
    .onError((error, context) => {
      if (!(error instanceof Refusal)) throw error;
      return context.text(error.message, STATUSES[error.code]);
    });
}
