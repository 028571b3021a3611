import { posix } from "node:path";
import type { Context } from "hono";
import type { Grants } from "../../channels/accounts/grants.ts";
import type { Connections } from "../../channels/connections.ts";
import type { GitHubApp } from "../../channels/github-app.ts";
import type { Toolbox } from "../../channels/tools/toolbox.ts";
import type { Embeddings } from "../../context/search/embeddings.ts";
import type { AnswerOf, FeatureRoute, Route } from "../../core/api/routes.ts";
import { ROUTES } from "../../core/api/routes.ts";
import { imageTypeOf } from "../../core/images.ts";
import type { ApiCall } from "../../features/api.ts";
import { routeHandlers } from "../../features/api.ts";
import type { Runner } from "../../hosts/runner.ts";
import type { Surroundings } from "../../intake/common/surroundings.ts";
import type { ModelConnection } from "../../model/connect.ts";
import type { Models } from "../../model/models.ts";
import type { Vitals } from "../../roles/watchdog/vitals.ts";
import type { Store } from "../../store/store.ts";
import type { Auth } from "../auth/auth.ts";
import type { Members } from "../auth/members.ts";
import type { TryGate } from "../tries/gate.ts";

/** What the routes need from the rest of Drover. */
export interface ServerParts extends Surroundings {
  store: Store;
  connections: Connections;
  toolbox: Toolbox;
  grants: Grants;
  auth: Auth;
  members: Members;
  gate: TryGate;
  githubApp: GitHubApp;
  embeddings: Embeddings;
  models: Models;
  modelConnection: ModelConnection;
  runner: Runner;
  vitals: Vitals;
  isReady(): boolean;
}

export interface Call<Name extends Route> extends ApiCall<Name> {
  context: Context;
}

export type Handlers = { [Name in Exclude<Route, FeatureRoute>]: (call: Call<Name>) => Promise<AnswerOf<Name>> };

/** Somebody else wrote it, so a browser must save it and never open it as a page. */
export function asDownload(context: Context, path: string, content: Uint8Array): Response {
  const name = encodeURIComponent(posix.basename(path)).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return context.body(new Uint8Array(content), 200, {
    "content-type": imageTypeOf(content) ?? "application/octet-stream",
    "content-disposition": `attachment; filename*=UTF-8''${name}`,
  });
}

/** All but those of features that this Drover lacks. */
export function servedRoutes(store: Store): Route[] {
  const added = routeHandlers.in(store).flatMap(Object.keys);
  return (Object.keys(ROUTES) as Route[]).filter((route) => !("isOfFeature" in ROUTES[route]) || added.includes(route));
}
