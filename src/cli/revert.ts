// `drover revert` makes the change that undoes a merged one. Landing it takes a `merge`, as for any other.

import { setTimeout as sleep } from "node:timers/promises";
import { describeWork } from "../core/api/describe.ts";
import type { WorkDetail } from "../core/api/shapes.ts";
import { forTerminal, paragraphs } from "../core/text.ts";
import type { Client } from "./common/client.ts";
import { type Report, said } from "./common/report.ts";

const POLL_MS = 200;

export async function revert({ api }: Client, name: string): Promise<Report> {
  const find = (id: string): Promise<WorkDetail> => api("GET /work/:id", { params: { id } });
  const started = await api("POST /work/:id/revert", { params: { id: name } });
  const { revertedBy } = await find(started.id);
  if (!revertedBy) return said(started);
  console.error(forTerminal(started.text));

  let work = await find(revertedBy);
  while (work.state === "queued" || work.state === "running") {
    await sleep(POLL_MS);
    work = await find(revertedBy);
  }
  const { id, number, title, state, merge, commit, decisions, failure } = work;
  const isReady = merge === "clean";
  return {
    data: { id, number, title, state, merge, commit },
    text: paragraphs(
      describeWork(work),
      failure,
      ...decisions.filter((decision) => !decision.commit).map(({ text }) => text),
      isReady && `\`drover show ${number}\` prints its diff, and \`drover merge ${number}\` merges it.`,
    ),
    isBad: !isReady && merge !== "queued" && merge !== "merged",
  };
}
