// `drover merge` says the word, so that it has the word's rules.

import { describeMerge } from "../core/api/describe-changes.ts";
import type { NoticeView, WorkView } from "../core/api/shapes.ts";
import { Refusal } from "../core/errors.ts";
import type { WorkId } from "../core/ids.ts";
import { forTerminal } from "../core/text.ts";
import { labelOf } from "../core/work.ts";
import { parseCommand } from "../intake/commands/parse.ts";
import type { Client } from "./common/client.ts";
import { newsOf } from "./common/following.ts";
import type { Report } from "./common/report.ts";

export async function merge(client: Client, words: string[]): Promise<Report> {
  const text = `merge ${words.join(" ")}`;
  const command = parseCommand(text);
  // Any other message would go to a model.
  if (command?.kind !== "merge" || command.which === "only")
    throw new Refusal(
      "invalid",
      "That is no selection of changes, or is too long for one. Give numbers, ranges or all, as in `drover merge 3 5-9` or `drover merge all except 7`. `drover status` lists the numbers.",
    );
  const [latest] = await client.latestNotices(1);
  const event = await client.send(text);
  const shown = new Map<WorkId, string>();
  let notice: NoticeView | undefined;
  for await (const { progress, notices } of newsOf(client, event, latest?.id)) {
    notice ??= notices.find(({ replyTo }) => replyTo === event);
    for (const work of progress.merging) {
      const line = `${labelOf(work)}: ${describeMerge(work) ?? work.state}`;
      if (shown.get(work.id) !== line) console.error(forTerminal(line));
      shown.set(work.id, line);
    }
    if (notice || progress.answered) break;
  }

  const work: Pick<WorkView, "id" | "number" | "title" | "merge">[] = [];
  // One that was taken back meanwhile is not in the notice.
  for (const named of new Set([...shown.keys(), ...(notice?.works ?? [])])) {
    const { id, number, title, merge } = await client.api("GET /work/:id", { params: { id: named } });
    work.push({ id, number, title, merge });
  }
  const hasLanded = work.length > 0 && work.every(({ merge }) => merge === "merged");
  return {
    data: { hasLanded, work, notice },
    text: notice
      ? (notice.details ?? notice.text)
      : "It was taken back, or a later `merge` has taken its place. `drover status` shows what is not merged.",
    isMarkdown: true,
    isBad: !hasLanded,
  };
}
