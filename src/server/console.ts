// The console's built files. They hold no data, so they need no sign-in.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { compress } from "hono/compress";
import { Refusal } from "../core/errors.ts";
import type { Auth } from "./auth/auth.ts";

const BUILT = join(import.meta.dirname, "../../web/dist");

export function consolePages(auth: Auth): Hono {
  const pages = new Hono().use(compress(), async (context, next) => {
    auth.requireKnownHost(context);
    // An asset's name holds the hash of its content.
    context.header(
      "cache-control",
      context.req.path.startsWith("/assets/") ? "max-age=31536000, immutable" : "no-cache",
    );
    await next();
  });
  if (!existsSync(BUILT)) {
    return pages.get("*", () => {
      throw new Refusal(
        "unavailable",
        "The console has not been built. Start Drover with `npm start` or scripts/drover.",
      );
    });
  }
  return pages
    .on("GET", ["/assets/*", "/app/*", "/service-worker.js"], serveStatic({ root: BUILT }), (context) =>
      context.notFound(),
    )
    .get("*", serveStatic({ path: join(BUILT, "index.html") }));
}
