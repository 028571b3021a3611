import { createHash, timingSafeEqual } from "node:crypto";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { OWNER } from "../core/authority.ts";
import { Refusal, type RefusalCode } from "../core/errors.ts";
import { log } from "../core/log.ts";
import { redact } from "../core/secrets.ts";
import { conversationRoutes } from "./conversation-routes.ts";
import { repoRoutes } from "./repo-routes.ts";
import { type Env, MAX_BODY_BYTES } from "./requests.ts";
import { resultRoutes } from "./result-routes.ts";
import { type StatusParts, statusRoutes } from "./status-routes.ts";
import { workRoutes } from "./work-routes.ts";

const STATUSES: Record<RefusalCode, ContentfulStatusCode> = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  unavailable: 503,
};

export function createApi(token: string, parts: StatusParts): Hono<Env> {
  const api = new Hono<Env>();
  api.get("/healthz", (context) => context.json({ ok: true }));

  // Nobody is trusted for being local: behind a reverse proxy, everybody is.
  api.use("/api/*", async (context, next) => {
    const [, offered = ""] = /^Bearer +(.+)$/i.exec(context.req.header("authorization") ?? "") ?? [];
    if (!timingSafeEqual(digest(offered), digest(token))) {
      context.header("www-authenticate", "Bearer");
      throw new Refusal(
        "unauthorized",
        "Wrong or missing token. Use the server's DROVER_TOKEN, or else the file `token` in its home.",
      );
    }
    context.set("caller", OWNER);
    await next();
  });
  api.use("/api/*", bodyLimit({ maxSize: MAX_BODY_BYTES, onError: refuseLargeBody }));
  api.route(
    "/api",
    conversationRoutes(parts.store, parts.surroundings, () => parts.health().model !== undefined),
  );
  api.route("/api", workRoutes(parts.store));
  api.route("/api", resultRoutes(parts.store, parts.surroundings.home));
  api.route("/api", repoRoutes(parts.store));
  api.route("/api", statusRoutes(parts));

  api.notFound((context) =>
    refuse(context, new Refusal("not_found", `There is no route ${context.req.method} ${context.req.path}.`)),
  );
  api.onError((error, context) => {
    if (error instanceof Refusal) return refuse(context, error);
    log.error(`Serving ${context.req.method} ${context.req.path}`, error);
    const message =
      "Drover could not do that; its log says why. It is safe to try again, with the same `key` for a message.";
    return context.json({ error: { code: "internal", message } }, 500);
  });
  return api;
}

function refuseLargeBody(context: Context): Response {
  // The rest of the body is never read, so the connection cannot be used again.
  context.header("connection", "close");
  return refuse(
    context,
    new Refusal("too_large", "The body is over 1 MB. Put long matter in a file in the repository, and name that."),
  );
}

function refuse(context: Context, { code, message }: Refusal): Response {
  return context.json({ error: { code, message: redact(message) } }, STATUSES[code]);
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
