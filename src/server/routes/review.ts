import { fetchFile } from "../../changes/review/files.ts";
import { lookedAtBefore, lookOf, noteLook } from "../../changes/review/looks.ts";
import { asCorrection } from "../../changes/review/remarks.ts";
import type { Revision } from "../../core/changes.ts";
import { Refusal } from "../../core/errors.ts";
import { labelOf, mayControl, type Work } from "../../core/work.ts";
import { steerOne } from "../../requests/controls.ts";
import { answerQuestion } from "../../roles/worker/explaining.ts";
import type { Tx } from "../../store/store.ts";
import { isInsider } from "../../views/detail.ts";
import { reviewQueueOf } from "../../views/review-queue.ts";
import { comparisonOf, findRevision, requireRevision, revisionsFor } from "../../views/revisions.ts";
import { findWork } from "../../work/items.ts";
import { asDownload, type Call, type Handlers, type ServerParts } from "./handlers.ts";

async function named(
  tx: Tx,
  { params, reader }: Pick<Call<"GET /work/:id">, "params" | "reader">,
  commit: string,
): Promise<{ work: Work; revision: Revision }> {
  const work = await findWork(tx, params.id, reader);
  return { work, revision: await requireRevision(tx, work, reader, commit) };
}

export const reviewRoutes = ({ store, models }: ServerParts) =>
  ({
    "GET /reviews": async ({ caller, reader, transact }) => ({
      items: await transact((tx) => reviewQueueOf(tx, caller, reader)),
    }),

    "GET /work/:id/revisions": ({ params, caller, reader, transact }) =>
      transact(async (tx) => {
        const work = await findWork(tx, params.id, reader);
        const { viewed } = await lookOf(tx, work, caller);
        return { commits: [...(await revisionsFor(tx, work, reader)).keys()], viewed };
      }),

    async "GET /work/:id/revisions/:commit"(call) {
      const { params, query, caller, reader } = call;
      const { revision, earlier } = await call.transact(async (tx) => {
        const { work, revision } = await named(tx, call, params.commit);
        if (query.since !== "looked")
          return { revision, earlier: query.since ? await requireRevision(tx, work, reader, query.since) : undefined };
        const looked = lookedAtBefore(await lookOf(tx, work, caller), params.commit);
        return { revision, earlier: looked ? await findRevision(tx, work, reader, looked) : undefined };
      });
      return comparisonOf(revision, earlier);
    },

    async "GET /work/:id/revisions/:commit/file"(call) {
      const { path, side } = call.query;
      const { work, revision } = await call.transact((tx) => named(tx, call, call.params.commit));
      if (!isInsider(work, call.reader))
        throw new Refusal("forbidden", `${labelOf(work)} was asked for in private, so only its diff is shown to you.`);
      const commit = side === "before" ? revision.base : revision.commit;
      if (!commit || !revision.files.includes(path))
        throw new Refusal("not_found", "That commit changes no such file.");
      return asDownload(call.context, path, await fetchFile(store, work, commit, path));
    },

    "POST /work/:id/looks": (call) =>
      call.transact(async (tx) => {
        const { work } = await named(tx, call, call.body.commit);
        await noteLook(tx, work, call.caller, call.body.commit, call.body.file);
        return {};
      }),

    "POST /work/:id/comments": ({ params, body, caller, reader, transact }) =>
      transact(async (tx) => ({
        text: await steerOne(tx, await findWork(tx, params.id, reader), caller, asCorrection(body.comments)),
      })),

    async "POST /work/:id/questions"(call) {
      const { work, revision } = await call.transact((tx) => named(tx, call, call.body.commit));
      if (!mayControl(work, call.caller))
        throw new Refusal("forbidden", `Only its requester or the owner can ask about ${labelOf(work)}.`);
      return { answer: await answerQuestion(models, work, revision, call.body, call.caller) };
    },
  }) satisfies Partial<Handlers>;
