// The commands that list what is set up, and take from it.

import { describeOverview, describePlan, describeWork } from "../core/api/describe.ts";
import { describeMerge } from "../core/api/describe-changes.ts";
import { clip, lines, oneLine, paragraphs } from "../core/text.ts";
import type { Client } from "./common/client.ts";
import { minuteOf, type Report } from "./common/report.ts";
import { describeHosts } from "./hosts.ts";
import { describeChannels } from "./team.ts";

export async function status({ api }: Client, id?: string): Promise<Report> {
  if (id) {
    const work = await api("GET /work/:id", { params: { id } });
    return { data: work, text: work.tasks ? describePlan({ ...work, tasks: work.tasks }, true) : describeWork(work) };
  }
  const data = await api("GET /status");
  return {
    data,
    text: paragraphs(...data.problems, describeOverview(data), describeChannels(data), describeHosts(data.hosts)),
  };
}

export async function show({ api }: Client, id: string): Promise<Report> {
  const data = await api("GET /objects/:id", { params: { id } });
  const work = data.kind === "work" ? await api("GET /work/:id", { params: { id: data.id } }) : undefined;
  return {
    data: { ...data, merge: work?.merge },
    text: paragraphs(
      data.text,
      work?.merge && `Merge state: ${describeMerge(work)}`,
      work?.changesRequested,
      data.links.length > 0 && `Links: ${data.links.join(" ")}`,
    ),
  };
}

export async function repos({ api }: Client, { forget }: { forget?: string }): Promise<Report> {
  if (forget) await api("DELETE /repos/:name", { params: { name: forget } });
  const data = await api("GET /repos");
  if (data.items.length === 0) return { data, text: "There are no repositories." };
  const isSet = ([, value]: [string, unknown]): boolean => Object.keys(value ?? "").length > 0;
  const entries = data.items.map(({ name, ...all }) => [name, Object.fromEntries(Object.entries(all).filter(isSet))]);
  return { data, text: (await import("yaml")).stringify(Object.fromEntries(entries), { lineWidth: 0 }).trimEnd() };
}

export async function rules({ api }: Client, { remove }: { remove?: string }): Promise<Report> {
  if (remove) await api("DELETE /rules/:id", { params: { id: remove } });
  const data = await api("GET /rules");
  return { data, text: lines(...data.items.map(({ id, text }) => `${id}  ${text}`)) || "There are no standing rules." };
}

export async function skills({ api }: Client, { remove }: { remove?: string }): Promise<Report> {
  if (remove) await api("DELETE /skills/:name", { params: { name: remove } });
  const data = await api("GET /skills");
  const described = data.items.map(
    ({ name, from, description }) => `${name}  ${from}\n  ${clip(oneLine(description), 200)}`,
  );
  return { data, text: paragraphs(...described) || "There are no skills but those in your repositories." };
}

export async function audit(
  { api }: Client,
  { limit = "50", before }: { limit?: string; before?: string },
): Promise<Report> {
  const data = await api("GET /audit", {
    query: { limit: Number(limit), before: before ? Number(before) : undefined },
  });
  const described = data.items.map(({ position, at, kind, person, work, text }) =>
    [position, minuteOf(at), kind, person, work, text].filter(Boolean).join("  "),
  );
  return { data, text: lines(...described) || "Nothing has been approved, overridden or done outside yet." };
}
