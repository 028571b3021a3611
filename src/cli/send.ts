import { text as readAll } from "node:stream/consumers";
import type { NoticeView, Progress } from "../core/api/shapes.ts";
import type { EventId, NoticeId } from "../core/ids.ts";
import { forTerminal, jsonForTerminal, lines } from "../core/text.ts";
import type { Client } from "./common/client.ts";
import { newsOf } from "./common/following.ts";
import { forOutput } from "./common/markdown.ts";

/** How long a finished work item's report may take to pass the Router before `--wait` returns without it. */
const REPORT_GRACE_MS = 20_000;

const SENT =
  "Drover has your message. `drover chat` shows the answer, and `drover status` shows the tasks. To get the answer here, send with --wait.";

export async function send(client: Client, words: string[], { go = false, wait = false, json = false }): Promise<void> {
  const text = words.join(" ") === "-" ? await readAll(process.stdin) : words.join(" ");
  const [latest] = wait ? await client.latestNotices(1) : [];
  const event = await client.send(text, go);
  if (!wait) {
    // Programs read the id, so it stands alone on standard output.
    console.log(json ? JSON.stringify({ id: event }) : event);
    if (!json && process.stderr.isTTY) console.error(SENT);
    return;
  }
  const { model, problems } = await client.api("GET /status");
  if (model) for (const problem of problems) console.error(forTerminal(problem));
  process.exitCode = (await follow(client, event, latest?.id, json)) ? 0 : 1;
}

/** Prints the notices that concern the message until it has settled. Returns whether all went well. */
async function follow(client: Client, event: EventId, since: NoticeId | undefined, isJson: boolean): Promise<boolean> {
  const print = isJson ? printAsJson : printAsText;
  const shown: NoticeView[] = [];
  let restingSince: number | undefined;
  for await (const { progress, notices } of newsOf(client, event, since)) {
    for (const notice of notices.filter((each) => concerns(each, event, progress))) {
      await print(notice);
      shown.push(notice);
    }
    // Kept for a model or a higher cap: it is handled later, and nobody can say when.
    if (progress.held && shown.some(({ replyTo }) => replyTo === event)) break;

    const isResting = progress.answered && !progress.moving;
    restingSince = isResting ? (restingSince ?? Date.now()) : undefined;
    if (restingSince && (!progress.reporting || Date.now() - restingSince > REPORT_GRACE_MS)) {
      if (!isJson) await printUntoldMerges(client, progress, shown);
      return !shown.some(({ kind }) => kind === "failure") && !progress.work.some(({ state }) => state === "failed");
    }
  }
  return false;
}

/** What a rule has merged gets no notice before the day's digest. */
async function printUntoldMerges(client: Client, { work }: Progress, shown: NoticeView[]): Promise<void> {
  const told = shown.flatMap(({ kind, work, works }) => (kind === "acceptance" ? [] : (works ?? work)));
  for (const { id } of work.filter(({ id, state }) => state === "done" && !told.includes(id))) {
    const { merge, target, number, title } = await client.api("GET /work/:id", { params: { id } });
    if (merge === "merged" || merge === "queued")
      console.log(forTerminal(`#${number} ${title} is ${merge} ${merge === "merged" ? "into" : "for"} ${target}.`));
  }
}

function concerns(notice: NoticeView, event: EventId, { work }: Progress): boolean {
  return (
    notice.replyTo === event ||
    work.some(({ id }) => id === notice.work || notice.works?.includes(id)) ||
    (!notice.replyTo && !notice.work)
  );
}

async function printAsText({ details, text, work, url }: NoticeView): Promise<void> {
  console.log(`${lines(await forOutput(details ?? text), work && url)}\n`);
}

function printAsJson(notice: NoticeView): void {
  console.log(jsonForTerminal(notice));
}
