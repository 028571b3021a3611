import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import PQueue from "p-queue";
import { createApi, pathOf } from "../core/api/client.ts";
import type { RouteSpec } from "../core/api/route-spec.ts";
import { MAX_BODY_BYTES, ROUTES, type Route } from "../core/api/routes.ts";
import { OWNER_BY_API, relayOf } from "../core/authority.ts";
import { requireRoom } from "../core/disk.ts";
import { Interruption, Refusal } from "../core/errors.ts";
import { log } from "../core/log.ts";
import { redact } from "../core/secrets.ts";
import type { FeatureHandlers } from "../features/api.ts";
import { routeHandlers } from "../features/api.ts";
import { requireNotRemoved } from "../intake/people.ts";
import { record } from "../store/audit.ts";
import { probeOf } from "../store/probe.ts";
import type { Identified } from "./auth/auth.ts";
import { STATUSES } from "./common/statuses.ts";
import { consolePages } from "./console.ts";
import { hookRoutes } from "./hooks.ts";
import { bodyOf, queryOf } from "./requests.ts";
import { conversationRoutes } from "./routes/conversation.ts";
import { decisionRoutes } from "./routes/decisions.ts";
import { diagnosticsRoutes } from "./routes/diagnostics.ts";
import { fileRoutes } from "./routes/files.ts";
import { githubAppRoutes } from "./routes/github-app.ts";
import type { Call, Handlers, ServerParts } from "./routes/handlers.ts";
import { servedRoutes } from "./routes/handlers.ts";
import { hostRoutes } from "./routes/hosts.ts";
import { keepingRoutes } from "./routes/keeping.ts";
import { managingRoutes } from "./routes/managing.ts";
import { memoryRoutes } from "./routes/memory.ts";
import { reviewRoutes } from "./routes/review.ts";
import { sessionRoutes } from "./routes/sessions.ts";
import { setupRoutes } from "./routes/setup.ts";
import { statusRoutes } from "./routes/status.ts";
import { teamRoutes } from "./routes/team.ts";
import { toolServerRoutes } from "./routes/tool-servers.ts";
import { trialRoutes } from "./routes/trial.ts";
import { watchingRoutes } from "./routes/watching.ts";
import { workRoutes } from "./routes/work.ts";

type Env = { Variables: { identified: Identified } };

/** Looks go ahead of Workers, but one at a time, so that eager clients cannot starve them. */
const looks = new PQueue({ concurrency: 1 });

const NOBODY: Identified = { caller: { id: "nobody", trust: "outsider" }, reader: "public" };

/** Even if some text did become markup, it could load nothing and run nothing. */
const HEADERS = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'self'"],
    baseUri: ["'none'"],
    objectSrc: ["'none'"],
    frameAncestors: ["'none'"],
    formAction: ["'none'"],
  },
  // With no referrer at all, browsers send no usable Origin either.
  referrerPolicy: "same-origin",
  strictTransportSecurity: false,
});

export function createServer(parts: ServerParts): Hono<Env> {
  const own: Handlers = {
    ...conversationRoutes(parts),
    ...workRoutes(parts),
    ...reviewRoutes(parts),
    ...managingRoutes(parts),
    ...teamRoutes(parts),
    ...fileRoutes(parts),
    ...memoryRoutes(parts),
    ...decisionRoutes,
    ...watchingRoutes,
    ...hostRoutes(parts),
    ...keepingRoutes(parts),
    ...statusRoutes(parts),
    ...setupRoutes(parts),
    ...githubAppRoutes(parts),
    ...toolServerRoutes(parts),
    ...trialRoutes(parts),
    ...diagnosticsRoutes(parts),
    ...sessionRoutes(parts),
  };
  const handlers: Handlers & FeatureHandlers = Object.assign(own, ...routeHandlers.in(parts.store));
  const server = new Hono<Env>().use(HEADERS);
  const databaseAnswers = probeOf(parts.store);
  server.get("/livez", (context) => context.json({ ok: true }));
  server.get("/healthz", async (context) => {
    if (!parts.isReady() || !(await databaseAnswers()))
      throw new Refusal("unavailable", "This node is draining, or cannot reach the database.");
    return context.json({ ok: true });
  });
  server.get("/metrics", async (context) => {
    if ((await parts.auth.identify(context)).caller.trust !== "owner")
      throw new Refusal("forbidden", "Only the owner can do that.");
    const { text, contentType } = await (await import("./metrics.ts")).renderMetrics(parts);
    return context.body(text, 200, { "content-type": contentType });
  });
  for (const route of servedRoutes(parts.store))
    mount(server, parts, route, handlers[route] as (call: Call<Route>) => Promise<object>);

  server.all("/api/*", async (context) => {
    await parts.auth.identify(context);
    return context.notFound();
  });
  server.all("/mcp", async (context) => {
    await parts.auth.identify(context);
    const headers = { authorization: context.req.header("authorization") ?? "" };
    const api = createApi(async (path, request) => server.request(path, { ...request, headers }));
    const [{ createMcpHandler }, { mcpServerOn }] = await Promise.all([
      import("@modelcontextprotocol/server"),
      import("./mcp.ts"),
    ]);
    return createMcpHandler(() => mcpServerOn(api)).fetch(context.req.raw);
  });
  server.route("/hooks", hookRoutes(parts.connections));
  server.route("/", consolePages(parts.auth));
  server.notFound((context) =>
    refuse(context, new Refusal("not_found", `There is no route ${context.req.method} ${context.req.path}.`)),
  );
  return server.onError((error, context) => {
    if (error instanceof Refusal) return refuse(context, error);
    if (error instanceof Interruption)
      return refuse(
        context,
        new Refusal("unavailable", `${error.message} Try again, with the same \`key\` for a message.`),
      );
    log.error(`Serving ${context.req.method} ${context.req.path}`, error);
    const message =
      "Drover could not do that; its log says why. It is safe to try again, with the same `key` for a message.";
    return context.json({ error: { code: "internal", message } }, 500);
  });
}

function mount(
  server: Hono<Env>,
  { store, auth, gate, home }: ServerParts,
  route: Route,
  handle: (call: Call<Route>) => Promise<object>,
): void {
  const spec: RouteSpec = ROUTES[route];
  const [method = "", path = ""] = route.split(" ");
  const maxSize = spec.maxBytes ?? MAX_BODY_BYTES;
  server.on(
    method,
    `/api${path.replace(":path", ":path{.+}")}`,
    async (context, next) => {
      if (spec.access === "anyone") auth.requireOwnPage(context);
      const identified = spec.access === "anyone" ? NOBODY : await auth.identify(context);
      if (spec.access === "token" && identified.reader !== OWNER_BY_API)
        throw new Refusal(
          "forbidden",
          "Only the owner can do that, with their token. A browser's sign-in is not enough.",
        );
      if (spec.access === "owner" && identified.caller.trust !== "owner")
        throw new Refusal("forbidden", "Only the owner can do that.");
      if (spec.needsRoom && !store.isShared) requireRoom(home.root);
      context.set("identified", identified);
      context.header("cache-control", "no-store");
      await next();
    },
    bodyLimit({ maxSize, onError: (context) => refuseLargeBody(context, maxSize) }),
    async (context) => {
      const { caller, reader: ownReader } = context.get("identified");
      const input = {
        params: context.req.param(),
        query: queryOf(context, spec.query),
        body: await bodyOf(context, spec.body),
      };
      const transact: Call<Route>["transact"] = (act) =>
        method === "GET"
          ? looks.add(() => store.transact("dispatch", act))
          : store.transact("conversation", async (tx) => {
              await requireNotRemoved(tx, caller);
              if (spec.isAudited) await record(tx, "override", { person: caller.id }, describeCall(route, input));
              return act(tx);
            });
      const reader = context.req.query("relayed") === "true" ? relayOf(caller.id) : ownReader;
      // Behind a proxy, only the browser knows where it has reached the console.
      const linkTo: Call<Route>["linkTo"] = (served) =>
        gate.linkTo(served, URL.parse(context.req.header("origin") ?? "") ?? new URL(context.req.url));
      const answer = await handle({ ...input, caller, reader, context, transact, linkTo } as Call<Route>);
      return answer instanceof Response ? answer : context.json(answer, spec.status ?? 200);
    },
  );
}

function describeCall(route: Route, { params, body }: { params: Record<string, string>; body: unknown }): string {
  const { name } = (body ?? {}) as { name?: string };
  return [pathOf(route, { params }).replace("/api", `${route.split(" ")[0]} /api`), name].filter(Boolean).join(" ");
}

function refuseLargeBody(context: Context, maxSize: number): Response {
  // The rest of the body is never read, so the connection cannot be used again.
  context.header("connection", "close");
  const remedy =
    maxSize === MAX_BODY_BYTES
      ? "Send long matter as an attachment."
      : "Send it in parts, or only the part that matters.";
  return refuse(context, new Refusal("too_large", `The body is over ${maxSize / 1e6} MB. ${remedy}`));
}

function refuse(context: Context, { code, message }: Refusal): Response {
  return context.json({ error: { code, message: redact(message) } }, STATUSES[code]);
}
