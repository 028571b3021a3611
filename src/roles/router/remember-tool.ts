import { z } from "zod";
import { findMemory, remember } from "../../context/memory.ts";
import { LONGEST_MEMORY, MEMORY_KINDS } from "../../core/memories.ts";
import { postNotice } from "../../notices/notices.ts";
import { contactOf } from "../../notices/whereabouts.ts";
import { getEvent } from "../../store/events.ts";
import { chooseRepo } from "../../work/repos.ts";
import { actingTool, causeId } from "./acting.ts";

export const rememberTool = actingTool({
  description:
    "Keep a preference or a decision for good: when they ask, or settle something that later work must heed.",
  input: z.object({
    cause: causeId,
    text: z.string().trim().min(1).max(LONGEST_MEMORY).describe("Complete in itself, with its reason"),
    kind: z.enum(MEMORY_KINDS).optional(),
    repo: z.string().optional(),
    replaces: z.string().optional().describe("The mem_ id of one that no longer holds"),
  }),
  needsNoLook: true,
  act: "remember",
  async run({ text, kind = "preference", repo, replaces }, { tx, cause }) {
    const { event, audience, person } = cause.origin;
    const old = replaces ? await findMemory(tx, replaces, audience) : undefined;
    const { senderName: by } = await getEvent(tx, event);
    const fields = {
      kind,
      text,
      repo: repo ? (await chooseRepo(tx, repo)).name : null,
      audience,
      person: person.id,
      by,
      source: event,
    };
    const { id } = await remember(tx, fields, old);
    const isForTeam = kind === "decision" || repo !== undefined;
    const isKeptFromTeam = isForTeam && audience.startsWith("person:") && !(await contactOf(tx, person)).isAlone;
    await postNotice(tx, {
      kind: "answer",
      to: cause.origin,
      lead: `Remembered: ${text}`,
      body: old && `It replaces: ${old.text}`,
      closing: isKeptFromTeam
        ? "It holds for what you ask in private. Say it where the team reads, if it is for all work."
        : undefined,
    });
    return `Kept as ${id}.`;
  },
});
