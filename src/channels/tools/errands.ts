// A Worker's search for an outside tool, and its call of one: at once if it may, and otherwise after a person's go.

import { requireArgumentsOf } from "../../agent/arguments.ts";
import { TAINT_WARNING } from "../../context/recall.ts";
import { defuse } from "../../context/window/inline.ts";
import type { ToolUse } from "../../core/errands.ts";

import { messageOf } from "../../core/errors.ts";
import type { Errand, Job, JobResult } from "../../core/jobs.ts";
import { listed, paragraphs } from "../../core/text.ts";
import { askToUse, leaveToUse } from "../../permissions/tool-use.ts";
import { record } from "../../store/audit.ts";
import type { Store } from "../../store/store.ts";
import { getWork } from "../../store/work.ts";
import { taint } from "../../work/writer.ts";
import type { Toolbox } from "./toolbox.ts";

/** A server's descriptions are its own text. So that a mere search taints nothing, one that is no source must be asked for by name. */
export async function findTools(
  { query, server }: Errand & { kind: "find-tools" },
  job: Job,
  store: Store,
  toolbox: Toolbox,
): Promise<string> {
  const names = server === undefined ? [...toolbox.servers.keys()] : [server];
  const strangers = names.filter((name) => !toolbox.serverNamed(name).isSource);
  const readsStrangers = await store.transact("work", async (tx) => {
    const work = await getWork(tx, job.work);
    if (strangers.length === 0 || (server === undefined && !work.tainted)) return false;
    await taint(tx, work);
    return true;
  });
  const leftOut = readsStrangers ? [] : strangers;
  const found = await toolbox.search(
    query,
    names.filter((name) => !leftOut.includes(name)),
  );
  return defuse(
    paragraphs(
      readsStrangers && TAINT_WARNING,
      found,
      leftOut.length > 0 &&
        `Not searched: ${listed(leftOut)}. To search one, name it as \`server\`. What it says counts as an outsider's text and closes your network, so install what you need first.`,
    ),
  );
}

export async function useTool(
  use: ToolUse,
  isApproved: boolean,
  job: Job,
  store: Store,
  toolbox: Toolbox,
): Promise<JobResult<never>> {
  const tool = await toolbox.find(use.server, use.tool);
  const { isReadOnly, isSource } = tool;
  try {
    requireArgumentsOf(use.input, tool.input);
  } catch (error) {
    // The error lists the server's own names, and nothing has tainted the work yet.
    return {
      ok: false,
      text: isSource ? messageOf(error) : `${use.tool} lacks an argument that you gave. Look with \`find_tools\`.`,
    };
  }
  const waiting = await store.transact("work", async (tx) => {
    const work = await getWork(tx, job.work);
    const leave = isApproved ? {} : await leaveToUse(tx, work, use, tool);
    if (!leave) return askToUse(tx, work, use, tool);
    const why = isReadOnly ? ", to read" : leave.rule ? `, under ${leave.rule}` : "";
    // Even an error may quote the other side.
    if (!isSource) await taint(tx, work);
    await record(tx, "effect", { work: work.id }, `${use.tool} on ${use.server} was called${why} (${job.id}).`);
    return undefined;
  });
  if (waiting) return { ok: true, text: waiting };
  const { ok, text } = await toolbox
    .serverNamed(use.server)
    .call(use.tool, use.input)
    .catch((error: unknown) => ({
      ok: false,
      text: paragraphs(messageOf(error), !isReadOnly && "It may have had its effect all the same."),
    }));
  return { ok, text: defuse(paragraphs(!isSource && TAINT_WARNING, text)) };
}
