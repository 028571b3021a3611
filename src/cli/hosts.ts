import { describeHost } from "../core/api/describe.ts";
import type { HostView } from "../core/api/shapes.ts";
import { lines, paragraphs } from "../core/text.ts";
import type { Client } from "./common/client.ts";
import { type Report, said } from "./common/report.ts";

export async function hosts(
  { api }: Client,
  { pair, person, remove }: { pair?: string; person?: string; remove?: string },
): Promise<Report> {
  if (pair !== undefined) {
    const { token, server } = await api("POST /hosts", { body: { name: pair, person } });
    const command = `DROVER_DAEMON_TOKEN=${token} drover daemon --server ${server} --name ${pair} --repo .`;
    return {
      data: { token, server },
      text: paragraphs("On the device, in the repository that it is to lend:", `  ${command}`),
    };
  }
  if (remove !== undefined) return said(await api("DELETE /hosts/:name", { params: { name: remove } }));
  const { items } = await api("GET /hosts");
  return { data: items, text: describeHosts(items) };
}

export function describeHosts(all: HostView[]): string {
  return lines("Hosts:", ...all.map((host) => `- ${describeHost(host)}`));
}
