// Another coding agent has none of Drover's tools, so its screenshots come to it as files.

import { hash } from "node:crypto";
import { getAgent } from "../../agent/agents.ts";
import { loadWindow } from "../../agent/transcript.ts";
import { picturesIn } from "../../context/window/images.ts";
import type { Handout } from "../../core/coding-agents.ts";
import type { WorkId } from "../../core/ids.ts";
import type { Store } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import { handoutSources } from "../common/slots.ts";

export async function handoutsFor(store: Store, work: WorkId, given: Set<string>): Promise<Handout[]> {
  const { pictures, added } = await store.transact("work", async (tx) => {
    const agent = await getAgent(tx, (await getWork(tx, work)).worker);
    const added: Handout[] = [];
    for (const source of handoutSources.in(tx)) added.push(...(await source({ tx, agent }, given)));
    return { pictures: await picturesIn(tx, await loadWindow(tx, agent)), added };
  });
  const handouts = pictures.map(({ mediaType, data }): Handout => {
    const [start, content] = [mediaType.replace("/", "."), Buffer.from(data).toString("base64")];
    const about = "An image that the person attached. Look at it";
    return { folder: `images/${hash("sha256", content).slice(0, 8)}`, files: [{ path: start, content }], start, about };
  });
  return [...handouts, ...added].filter(({ folder }) => !given.has(folder));
}
