// Ways to get at a work item's result before, or without, a branch.
import { isAbsolute, join, posix } from "node:path";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { startJob } from "../agent/jobs.ts";
import { privateTo } from "../core/authority.ts";
import { Refusal } from "../core/errors.ts";
import type { Home } from "../core/home.ts";
import { nameFrom } from "../core/repos.ts";
import { labelOf, type Work } from "../core/work.ts";
import type { Store, Tx } from "../store/store.ts";
import { findDownload, listDownloads } from "../work/downloads.ts";
import { findWork } from "../work/items.ts";
import { bodyOf, type Env } from "./requests.ts";

const checkoutBody = z.object({
  folder: z.string("must be text").refine(isAbsolute, "must be an absolute path").optional(),
});

export function resultRoutes(store: Store, home: Home): Hono<Env> {
  const withWork = <Result>(context: Context<Env>, act: (tx: Tx, work: Work) => Promise<Result>): Promise<Result> =>
    store.transact("dispatch", async (tx) =>
      act(tx, await findWork(tx, context.req.param("id") ?? "", privateTo(context.get("caller")))),
    );

  return new Hono<Env>()
    .post("/work/:id/checkout", async (context) => {
      const body = await bodyOf(context, checkoutBody);
      if (context.get("caller").trust !== "owner")
        throw new Refusal("forbidden", "Only the owner can write to this machine.");
      const started = await withWork(context, async (tx, work) => {
        if (!work.repo)
          throw new Refusal("conflict", `${labelOf(work)} has no repository. Use \`drover download ${work.number}\`.`);
        const folder =
          body.folder ?? work.checkout ?? join(home.checkouts, `${nameFrom(work.repo.name)}-${work.number}`);
        return { folder, job: await startJob(tx, work, null, { kind: "checkout", folder }) };
      });
      return context.json(started, 202);
    })
    .get("/work/:id/files", async (context) =>
      context.json({ items: await withWork(context, (tx, { id }) => listDownloads(tx, id)) }),
    )
    .get("/work/:id/files/:path{.+}", async (context) => {
      const path = context.req.param("path");
      const download = await withWork(context, (tx, { id }) => findDownload(tx, id, path));
      if (!download) throw new Refusal("not_found", "That work item has no such file.");
      // A Worker wrote it, so a browser must save it and never show it.
      const name = encodeURIComponent(posix.basename(path)).replace(
        /['()*]/g,
        (mark) => `%${mark.charCodeAt(0).toString(16)}`,
      );
      return context.body(new Uint8Array(download.content), 200, {
        "content-type": "application/octet-stream",
        "content-disposition": `attachment; filename*=UTF-8''${name}`,
        "x-content-type-options": "nosniff",
      });
    });
}
