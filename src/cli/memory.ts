// The commands that search, list memories and forget.

import type { PartOf } from "../core/api/routes.ts";
import { Refusal } from "../core/errors.ts";
import { clip, oneLine, paragraphs } from "../core/text.ts";
import type { Client } from "./common/client.ts";
import { type Report, said } from "./common/report.ts";

type SearchFlags = Omit<NonNullable<PartOf<"GET /search", "query", "input">>, "q"> & { json?: boolean };

export async function search({ api }: Client, words: string[], { json: _, ...filters }: SearchFlags): Promise<Report> {
  const { items } = await api("GET /search", { query: { limit: 10, ...filters, q: words.join(" ") } });
  const described = items.map(
    ({ id, at, title, text }) => `${id}  ${dayOf(at)}  ${title}\n  ${clip(oneLine(text), 300)}`,
  );
  return { data: { items }, text: paragraphs(...described) || "Nothing that you may see matches." };
}

export async function memories({ api }: Client): Promise<Report> {
  const { items } = await api("GET /memories");
  const described = items
    .filter(({ supersededBy }) => !supersededBy)
    .map(
      ({ id, at, kind, by, repo, text }) =>
        `${id}  ${dayOf(at)}  ${kind}, from ${by}${repo ? `, about ${repo}` : ""}\n  ${oneLine(text)}`,
    );
  return { data: { items }, text: paragraphs(...described) || 'Nothing is remembered yet. Say "remember that…".' };
}

export async function forget({ api }: Client, what: string, { yes }: { yes?: boolean }): Promise<Report> {
  if (what.startsWith("evt_")) return said(await api("DELETE /events/:id", { params: { id: what } }));
  if (what.startsWith("mem_")) return said(await api("DELETE /memories/:id", { params: { id: what } }));
  if (!yes)
    throw new Refusal(
      "invalid",
      `That erases all that ${what} has said, and all that was private to them, for good. Add --yes to go on.`,
    );
  return said(await api("DELETE /people/:name", { params: { name: what } }));
}

function dayOf(time: string): string {
  return new Date(time).toLocaleDateString("sv");
}
