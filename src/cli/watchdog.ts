import { setTimeout as sleep } from "node:timers/promises";
import { lines, paragraphs } from "../core/text.ts";
import type { Client } from "./common/client.ts";
import { minuteOf, type Report, said } from "./common/report.ts";

const LOOK_EVERY_MS = 300;
const INCIDENTS_SHOWN = 15;

export async function watchdog(client: Client, words: string[], { revert }: { revert?: string }): Promise<Report> {
  const { api } = client;
  if (revert) return said(await api("DELETE /amendments/:id", { params: { id: revert } }));
  if (words.length > 0) return said({ text: await ask(client, words.join(" ")) });
  const { incidents, amendments } = await api("GET /watchdog");
  const text = paragraphs(
    lines(...incidents.slice(0, INCIDENTS_SHOWN).map(({ at, state, text }) => `${minuteOf(at)}  ${state}: ${text}`)) ||
      "There has been no incident.",
    ...amendments.map(({ id, name, at, diff }) => `${id}  ${minuteOf(at)}  changed ${name}\n${diff}`),
  );
  return { data: { incidents, amendments }, text };
}

async function ask({ api }: Client, text: string): Promise<string> {
  const { id } = await api("POST /watchdog", { body: { text } });
  for (;;) {
    await sleep(LOOK_EVERY_MS);
    const { answer } = (await api("GET /watchdog")).consultations.find((each) => each.id === id) ?? {};
    if (answer === undefined) continue;
    const changes = (await api("GET /decisions")).items.filter(({ kind }) => kind === "amendment");
    return paragraphs(answer, ...changes.map((each) => `${each.text}\n\nTo apply it: drover send go ${each.number}`));
  }
}
