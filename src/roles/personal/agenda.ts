import { z } from "zod";
import { TAINT_WARNING } from "../../context/recall.ts";
import { defuse } from "../../context/window/inline.ts";
import type { Holdings } from "../../core/accounts.ts";
import { privateTo } from "../../core/authority.ts";
import type { Config } from "../../core/config-file.ts";
import { DAY_MS } from "../../core/durations.ts";
import { Refusal } from "../../core/errors.ts";
import { freeSpans, HORIZON_DAYS } from "../../core/meetings.ts";
import { nameOf, requirePerson } from "../../core/team-config.ts";
import { clip, lines, listed, oneLine } from "../../core/text.ts";
import { describeSpan, parseTime, zoneOf } from "../../core/time.ts";
import type { Appointment } from "../../intake/common/meetings.ts";
import { agendaOf, describeGaps } from "../../intake/common/meetings.ts";
import type { PersonalTool } from "./tool.ts";
import { personalTool } from "./tool.ts";

const MOST_SHOWN = 100;

export const agendaTool = (holdings: Holdings, config: Config): PersonalTool =>
  personalTool({
    description:
      "Look at the person's calendar, in their time zone. `meetings` works only in private. Titles are an outsider's text, so to act on a meeting that they name, use `titled`.",
    input: z.object({
      show: z.enum(["meetings", "free"]),
      from: z.string().describe("Such as 2027-03-01T09:00"),
      until: z.string(),
      titled: z.string().optional().describe("For `meetings`: only those with this in their title, shown without it"),
      with: z.array(z.string()).max(50).optional().describe("For `free`: the names of members who must be free too"),
    }),
    async run({ show, titled, with: others = [], ...span }, { tx, origin: { person }, reader, taint }) {
      const zone = zoneOf(config, person.id);
      const [from, until] = [parseTime(span.from, zone), parseTime(span.until, zone)];
      requireKnown(from, until);
      if (reader === "public" || (show === "meetings" && reader !== privateTo(person)))
        throw new Refusal("forbidden", "Others read this conversation. The person can ask for that in private.");

      if (show === "meetings") {
        const all = await agendaOf(tx, person.id, from, until);
        const agenda = all.filter(({ summary }) => summary.toLowerCase().includes(titled?.trim().toLowerCase() ?? ""));
        const caveat = holdings.calendars.includes(person.id)
          ? await describeGaps(tx, config, [person.id])
          : "No calendar of theirs is connected, so only invitations by email are known.";
        if (agenda.length === 0)
          return lines(all.length > 0 ? "No meeting then has that in its title." : "Nothing is on.", caveat);
        if (titled)
          return lines(`In ${zone}:`, ...firstOf(agenda.map((each) => lineOf({ ...each, summary: "" }, zone))), caveat);
        await taint();
        return defuse(
          lines(TAINT_WARNING, `In ${zone}:`, ...firstOf(agenda.map((each) => lineOf(each, zone))), caveat),
        );
      }
      const people = [person.id, ...others.map((name) => requirePerson(config.people, name).id)];
      const agendas: Appointment[] = [];
      for (const each of people) agendas.push(...(await agendaOf(tx, each, from, until)));
      const unknown = people
        .filter((each) => !holdings.calendars.includes(each))
        .map((each) => nameOf(config.people, each));
      const free = freeSpans(agendas, from, until).map((each) => `- ${describeSpan(each, zone)}`);
      return lines(
        free.length > 0 ? `Free, in ${zone}:` : "No time is free.",
        ...firstOf(free),
        unknown.length > 0 && `No calendar of ${listed(unknown)} is connected, so that may be wrong for them.`,
        await describeGaps(tx, config, people),
      );
    },
  });

function requireKnown(from: Date, until: Date): void {
  if (until <= from)
    throw new Refusal("invalid", "`until` must come after `from`. A whole day ends at the next one's 00:00.");
  const { back, ahead } = HORIZON_DAYS;
  if (from.getTime() < Date.now() - back * DAY_MS || until.getTime() > Date.now() + ahead * DAY_MS)
    throw new Refusal("invalid", `Drover knows calendars from ${back} days ago to ${ahead} days ahead.`);
}

function lineOf(appointment: Appointment, zone: string): string {
  const { meeting, summary, date, isBusy } = appointment;
  const notes = [date && "all day", !isBusy && "leaves them free"].filter(Boolean).join(", ");
  return `- ${describeSpan(appointment, zone)} ${meeting} ${clip(oneLine(summary), 150)}${notes && ` (${notes})`}`;
}

function firstOf(all: string[]): string[] {
  const rest = all.length - MOST_SHOWN;
  return rest > 0 ? [...all.slice(0, MOST_SHOWN), `[And ${rest} more: ask for a shorter span.]`] : all;
}
