import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { MeetingAction } from "../../core/actions.ts";
import { privateTo } from "../../core/authority.ts";
import { Refusal } from "../../core/errors.ts";
import { isId } from "../../core/ids.ts";
import { clip, lines, listed, oneLine } from "../../core/text.ts";
import type { Zones } from "../../core/time.ts";
import { describeSpan, parseTime, zoneOf } from "../../core/time.ts";
import { agendaOf, getMeeting } from "../../intake/common/meetings.ts";
import { proposeAction } from "../../permissions/actions.ts";
import { addressesOf } from "./recipients.ts";
import type { Asker, PersonalTool } from "./tool.ts";
import { personalTool } from "./tool.ts";

const ANSWERS = {
  accept: ["accepted", "accept"],
  decline: ["declined", "decline"],
  tentative: ["tentative", "tentatively accept"],
} as const;

const input = z.object({
  action: z.enum(["accept", "decline", "tentative", "move", "create"]),
  meeting: z.string().optional().describe("Its mtg_ id, unless you create one"),
  occurrence: z.string().optional().describe("For only one of a series: its start"),
  start: z.string().optional().describe("To move or create: their local time, as 2027-03-01T09:00"),
  end: z.string().optional(),
  title: z.string().trim().max(250).optional(),
  description: z.string().max(10_000).optional(),
  attendees: z.array(z.string()).max(100).optional().describe("Email addresses, or members' names"),
});

type Input = z.output<typeof input>;

interface Worded {
  action: MeetingAction;
  what: string;
  words: string;
}

export const changeMeetingTool = (zones: Zones): PersonalTool =>
  personalTool({
    description:
      "Answer, move or create a meeting of the person's. Code shows them exactly what, and waits for their go.",
    input,
    proposes: true,
    async run(request, asker) {
      const { tx, origin, reader, work } = asker;
      if (reader === "public") throw new Refusal("forbidden", "Calendars are not for the public.");
      const zone = zoneOf(zones, origin.person.id);
      const { words, ...worded } =
        request.action === "create" ? creation(request, zones, zone) : await change(request, asker, zone);
      return proposeAction(tx, { ...worded, origin, work }, words);
    },
  });

function creation(request: Input, zones: Zones, zone: string): Worded {
  const { title, description = "" } = request;
  if (!title) throw new Refusal("invalid", "A new meeting needs a `title`.");
  const span = spanOf(request, zone);
  const attendees = addressesOf(request.attendees ?? [], zones.people);
  const summary = oneLine(title);
  return {
    action: {
      kind: "create-meeting",
      uid: randomUUID(),
      summary,
      description,
      attendees,
      start: +span.start,
      end: +span.end,
    },
    what: "create this meeting",
    words: lines(
      summary,
      `${describeSpan(span, zone)} (${zone})`,
      attendees.length > 0 && `Invites ${listed(attendees)}`,
      description,
    ),
  };
}

async function change(request: Input, { tx, origin: { person }, reader }: Asker, zone: string): Promise<Worded> {
  const { action, meeting: id = "" } = request;
  const stored = isId("mtg", id) && reader === privateTo(person) ? await getMeeting(tx, id) : undefined;
  if (stored?.person !== person.id || stored.isGone)
    throw new Refusal("not_found", "There is no such meeting here. `calendar` lists them, in private.");
  const { summary, sequence, isRecurring, organizer, attendees } = stored.meeting;
  const at = request.occurrence && isRecurring ? parseTime(request.occurrence, zone) : undefined;
  const around = at ? await agendaOf(tx, person.id, at, new Date(+at + 1)) : [];
  const one = around.find(({ meeting, start }) => meeting === id && +start === +(at ?? 0));
  if (at && !one) throw new Refusal("not_found", "That series has no meeting that starts then.");
  const named = { meeting: stored.id, sequence, occurrence: at?.getTime() };
  const shown = lines(clip(oneLine(summary), 250), one ? `${describeSpan(one, zone)} (${zone})` : stored.when);

  if (action === "accept" || action === "decline" || action === "tentative") {
    const [attendance, verb] = ANSWERS[action];
    const what = `${verb} this ${isRecurring && !one ? "whole series" : "meeting"}`;
    return {
      action: { kind: "answer-meeting", ...named, attendance },
      what,
      words: lines(shown, organizer && `Tells ${organizer}`),
    };
  }
  if (!stored.isTheirs)
    throw new Refusal("forbidden", "Only its organiser can move it. Draft an email to them instead.");
  if (isRecurring && !one) throw new Refusal("invalid", "It is a series. Give the `occurrence` to move.");
  const span = spanOf(request, zone);
  const told = attendees.map(({ address }) => address).filter((address) => address !== organizer);
  return {
    action: { kind: "move-meeting", ...named, start: +span.start, end: +span.end },
    what: "move this meeting",
    words: lines(shown, `Moves to ${describeSpan(span, zone)}`, told.length > 0 && `Tells ${listed(told)}`),
  };
}

function spanOf(typed: Input, zone: string): { start: Date; end: Date } {
  if (!typed.start || !typed.end) throw new Refusal("invalid", "Give its `start` and its `end`.");
  const [start, end] = [parseTime(typed.start, zone), parseTime(typed.end, zone)];
  if (end <= start) throw new Refusal("invalid", "Its `end` must come after its `start`.");
  return { start, end };
}
