import { APP_FORM_PATH } from "../../core/api/github-app-routes.ts";
import type { Handlers, ServerParts } from "./handlers.ts";

export const githubAppRoutes = ({ githubApp, auth }: ServerParts) =>
  ({
    "GET /github-app": async () => githubApp.standing(),

    async "POST /github-app/drafts"({ body, context, transact }) {
      // GitHub must send the browser back to the address at which it is signed in.
      const consoleUrl = URL.parse(context.req.header("origin") ?? "")?.origin ?? auth.url;
      return { path: `${APP_FORM_PATH}?state=${await transact((tx) => githubApp.begin(tx, body, consoleUrl))}` };
    },

    async "POST /github-app"({ body, transact }) {
      await githubApp.finish(body.state, body.code, transact);
      return githubApp.standing();
    },
  }) satisfies Partial<Handlers>;
