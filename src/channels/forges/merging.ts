// Merging a pull request, as far as that is the same on each forge.
import { setTimeout as sleep } from "node:timers/promises";
import type { MergeOrder, MergeOutcome } from "../../core/forge.ts";
import { repoPath } from "./addresses.ts";
import { branchHead } from "./checks.ts";
import type { Dialect } from "./dialect.ts";
import { Pull } from "./shapes.ts";

/** After a push, a forge takes a moment to work out whether a pull request can be merged. */
const LOOKS_AFTER_MS = [0, 300, 700, 2000, 4000];

export async function merge(dialect: Dialect, repo: string, number: number, order: MergeOrder): Promise<MergeOutcome> {
  const { api, title } = dialect;
  const path = `${repoPath(repo)}/pulls/${number}`;
  for (const wait of LOOKS_AFTER_MS) {
    await sleep(wait);
    const pull = await api.get(path, Pull);
    if (pull.state !== "open") return { is: "ended" };
    if (pull.head.sha !== order.head) {
      if (order.formerHeads.includes(pull.head.sha) && wait !== LOOKS_AFTER_MS.at(-1)) continue;
      return { is: "overtaken", head: pull.head.sha };
    }
    if (pull.base.ref !== order.branch) {
      if (pull.base.ref !== order.openedInto)
        return refused(
          `Its pull request now goes into ${pull.base.ref}, and it was checked on ${order.branch}. Change that back, or merge it on ${title}.`,
        );
      await api.write("PATCH", path, Pull, { base: order.branch });
      continue;
    }
    if (pull.draft) return refused(`Its pull request is a draft. Mark it as ready on ${title} first.`);
    if ((await branchHead(api, repo, order.branch)) !== order.tip) return { is: "target-moved" };
    const outcome = await dialect.merger.merge(repo, pull, order);
    if (outcome) return outcome;
  }
  return { is: "waiting", text: `${title} is still working out whether it can be merged`, isScheduled: false };
}

export function refused(text: string): MergeOutcome {
  return { is: "refused", text };
}

export function noMethod(title: string): MergeOutcome {
  return refused(`The repository allows no squash, rebase or merge commit. Allow one, or merge it on ${title}.`);
}

/** Undefined if they may be in one of the teams, which Drover's token cannot read. */
export function isListed(login: string, users?: string[] | null, teams?: unknown[] | null): boolean | undefined {
  if (users?.some((each) => each.toLowerCase() === login)) return true;
  return teams?.length ? undefined : false;
}
