import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { AnswerOf } from "../core/api/routes.ts";
import { Refusal } from "../core/errors.ts";
import { forTerminal } from "../core/text.ts";
import type { Client } from "./common/client.ts";

const POLL_MS = 100;

/** Prints only the folder on standard output, for `cd "$(drover checkout 3)"`. */
export async function checkout({ api }: Client, work: string, typed: string | undefined): Promise<void> {
  const { job, host } = await api("POST /work/:id/checkout", {
    params: { id: work },
    body: { folder: typed && resolve(typed) },
  });
  const look = (): Promise<AnswerOf<"GET /objects/:id">> => api("GET /objects/:id", { params: { id: job } });
  let outcome = await look();
  while (outcome.state !== "ended") outcome = await sleep(POLL_MS).then(look);
  if (!outcome.ok) throw new Refusal("conflict", forTerminal(outcome.text));
  if (outcome.text) console.error(forTerminal(outcome.text));
  const { checkout: folder } = await api("GET /work/:id", { params: { id: work } });
  console.error(
    `Try it or edit it there, on ${host}. What you commit on its branch is taken up when you next steer the work or say go.`,
  );
  console.log(folder);
}

export async function download({ api }: Client, work: string, typed: string | undefined): Promise<void> {
  const { items: files } = await api("GET /work/:id/files", { params: { id: work } });
  if (files.length === 0)
    throw new Refusal("not_found", "That task has no files. For its commits, use `drover checkout`.");
  // A Worker chose the names, so they go into a folder of their own and replace nothing.
  const folder = typed ?? `drover-${work.replace("#", "")}`;
  const taken = files.find(({ path }) => existsSync(join(folder, path)));
  if (taken) throw new Refusal("conflict", `${join(folder, taken.path)} exists already. Name another folder.`);
  for (const { path } of files) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    const response = await api("GET /work/:id/files/:path", { params: { id: work, path } });
    await writeFile(join(folder, path), await response.bytes(), { flag: "wx" });
    console.log(forTerminal(join(folder, path)));
  }
}
