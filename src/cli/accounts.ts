// The commands about email, calendars and timers.

import { readFileSync, statSync } from "node:fs";
import { MAX_FILE_BYTES } from "../core/api/routes.ts";
import { readConfigFile } from "../core/config-file.ts";
import { messageOf, Refusal } from "../core/errors.ts";
import { homeOf } from "../core/home.ts";
import { oneLine, paragraphs } from "../core/text.ts";
import type { Client } from "./common/client.ts";
import { type Report, said } from "./common/report.ts";
import { describeVerdict } from "./team.ts";

const STARTS_SHOWN = 5;

export async function ingest({ api }: Client, file: string, flags: { dryRun?: boolean }): Promise<Report> {
  const content = load(file);
  const isCalendar =
    /\.(ics|ical)$/i.test(file) || /^\s*BEGIN:VCALENDAR/i.test(new TextDecoder().decode(content.subarray(0, 100)));
  if (flags.dryRun) {
    const reading = await (isCalendar ? readAsCalendar(content) : readAsEmail(content));
    return { data: reading, text: (await import("yaml")).stringify(reading, { lineWidth: 0 }).trimEnd() };
  }
  const { items, problems } = await api("POST /files", {
    query: { kind: isCalendar ? "calendar" : "email" },
    body: content,
  });
  const text =
    paragraphs(...items.map(describeVerdict), ...problems) || "It is stored, and holds nothing that is news.";
  return { data: { events: items, problems }, text };
}

export async function timers({ api }: Client, flags: { cancel?: string }): Promise<Report> {
  if (flags.cancel) return said(await api("DELETE /timers/:id", { params: { id: flags.cancel } }));
  const data = await api("GET /timers");
  const described = data.items.map(
    ({ id, text, timing, go, person }) => `${id}  ${timing}  ${person}${go ? ", with a go" : ""}\n  ${oneLine(text)}`,
  );
  const text =
    paragraphs(...described) ||
    'There are no timers. Ask for one, such as "every weekday at nine, check the nightly build".';
  return { data, text };
}

function load(file: string): Buffer {
  try {
    if (statSync(file).size <= MAX_FILE_BYTES) return readFileSync(file);
  } catch (error) {
    throw new Refusal("not_found", `Cannot read ${file} (${messageOf(error)}). Give the path of an .eml or .ics file.`);
  }
  throw new Refusal("too_large", `${file} is over ${MAX_FILE_BYTES / 1e6} MB. Take its large attachments out.`);
}

async function readAsEmail(content: Uint8Array): Promise<object> {
  const { readEmail } = await import("../channels/email/reading/read.ts");
  const { subject, from, text, automatic, forwarded, files, forwardedFiles } = await readEmail(content);
  const attachments = [...files, ...forwardedFiles].map(({ name }) => name);
  return { events: [{ subject, from, text, automatic, forwarded, attachments }] };
}

/** A time that names no zone is read in that of the settings, or else in UTC. */
async function readAsCalendar(content: Uint8Array): Promise<object> {
  const { readCalendar } = await import("../channels/calendar/ical/read.ts");
  const { occurrencesOf } = await import("../channels/calendar/ical/occurrences.ts");
  const zone = readConfigFile(homeOf(process.env).config).config.timezone ?? "UTC";
  const { meetings, problems } = readCalendar(content);
  if (meetings.length === 0 && problems.length > 0) throw new Refusal("invalid", paragraphs(...problems));
  const events = meetings.map((meeting) => ({
    uid: meeting.uid,
    summary: meeting.summary,
    allDay: meeting.isAllDay,
    starts: occurrencesOf(meeting, { limit: STARTS_SHOWN, zone }).map(
      ({ start, date }) => date ?? start.toISOString().replace(".000", ""),
    ),
  }));
  return { events, ...(problems.length > 0 && { problems }) };
}
