import { startJob } from "../../agent/jobs.ts";
import { findDownload, listDownloads } from "../../changes/downloads.ts";
import { orderMerge } from "../../changes/landing/orders.ts";
import { Refusal } from "../../core/errors.ts";
import { nameFrom } from "../../core/repos.ts";
import { labelOf, type Work } from "../../core/work.ts";
import { findPerson } from "../../notices/whereabouts.ts";
import {
  draftOne,
  dropOne,
  leaveEverythingStopped,
  pauseOne,
  resumeEverything,
  resumeOne,
  steerOne,
  stopEverything,
  stopOne,
  undoGo,
} from "../../requests/controls.ts";
import { revertOne } from "../../requests/reverting.ts";
import type { Tx } from "../../store/store.ts";
import { shownRevision } from "../../store/work.ts";
import { detailOf } from "../../views/detail.ts";
import { listWork } from "../../views/overview.ts";
import { viewOfTranscript } from "../../views/transcript.ts";
import { haltingAs } from "../../work/halts.ts";
import { findWork, isHostAway } from "../../work/items.ts";
import type { Call, Handlers, ServerParts } from "./handlers.ts";
import { asDownload } from "./handlers.ts";

type WorkCall = Pick<Call<"GET /work/:id">, "params" | "caller" | "reader" | "transact">;

function withWork<Result>(
  { params, reader, transact }: WorkCall,
  act: (tx: Tx, work: Work) => Promise<Result>,
): Promise<Result> {
  return transact(async (tx) => act(tx, await findWork(tx, params.id, reader)));
}

/** For a control that answers with a line on what it did. */
function control(call: WorkCall, act: typeof stopOne): Promise<{ id: string; state: Work["state"]; text: string }> {
  return withWork(call, async (tx, work) => {
    const text = await haltingAs(tx, call.caller, () => act(tx, work, call.caller));
    return { id: work.id, state: work.state, text };
  });
}

export const workRoutes = ({ budget }: ServerParts) =>
  ({
    "GET /work": async ({ query: { limit, endedSince }, reader, transact }) => ({
      items: await transact((tx) =>
        listWork(tx, reader, { limit, endedSince: endedSince ? new Date(endedSince) : undefined }),
      ),
    }),
    "GET /work/:id": (call) => withWork(call, (tx, work) => detailOf(tx, work, call.caller, call.reader, budget)),
    "GET /work/:id/diff": (call) =>
      withWork(call, async (tx, work) => {
        const { diff = "", isCut = false, files = [] } = (await shownRevision(tx, work)) ?? {};
        return { diff, isCut, files };
      }),
    "GET /work/:id/transcript": (call) => withWork(call, (tx, work) => viewOfTranscript(tx, work, call.reader)),
    "GET /work/:id/files": async (call) => ({ items: await withWork(call, listDownloads) }),

    async "GET /work/:id/files/:path"(call) {
      const download = await withWork(call, (tx, work) => findDownload(tx, work, call.params.path));
      if (!download) throw new Refusal("not_found", "That task has no such file.");
      return asDownload(call.context, download.path, download.content);
    },

    "POST /work/:id/steer": (call) => control(call, (tx, work, person) => steerOne(tx, work, person, call.body.text)),
    "POST /work/:id/pause": (call) => control(call, pauseOne),
    "POST /work/:id/resume": (call) => control(call, resumeOne),
    "POST /work/:id/hold": (call) => control(call, undoGo),
    "POST /work/:id/draft": (call) => control(call, draftOne),
    "POST /work/:id/drop": (call) => control(call, dropOne),
    "POST /work/:id/revert": (call) =>
      control(call, async (tx, work, person) =>
        revertOne(tx, work, { ...(await findPerson(tx, person)), event: work.origin.event }),
      ),
    "POST /merges": ({ body, caller, reader, transact }) =>
      transact(async (tx) => {
        const items: Work[] = [];
        for (const name of body.work) items.push(await findWork(tx, name, reader));
        await orderMerge(tx, items, { to: await findPerson(tx, caller), at: new Date(), seen: body.commits });
        return { work: [...new Set(items.map(({ id }) => id))] };
      }),
    "POST /work/:id/stop": (call) => control(call, stopOne),

    "POST /work/:id/checkout": (call) =>
      withWork(call, async (tx, work) => {
        if (!work.repo)
          throw new Refusal("conflict", `${labelOf(work)} has no repository. Use \`drover download ${work.number}\`.`);
        if (await isHostAway(tx, work.host))
          throw new Refusal("conflict", `${labelOf(work)} is on ${work.host}, which is not connected.`);
        const folder = call.body.folder ?? work.change.checkout ?? `${nameFrom(work.repo.name)}-${work.number}`;
        return { host: work.host, job: await startJob(tx, work, null, { kind: "checkout", folder }) };
      }),

    "POST /stop": ({ caller, reader, transact }) =>
      transact((tx) => haltingAs(tx, caller, () => stopEverything(tx, caller, reader))),
    "POST /resume": async ({ caller, transact }) => ({
      text: await transact((tx) => haltingAs(tx, caller, () => resumeEverything(tx, caller))),
    }),
    "DELETE /resume": ({ transact }) => transact(leaveEverythingStopped).then(() => ({})),
  }) satisfies Partial<Handlers>;
