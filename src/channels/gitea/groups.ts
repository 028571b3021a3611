// Who is in an organisation or a team.
import { z } from "zod";
import { Refusal } from "../../core/errors.ts";
import type { Api } from "../forges/api.ts";

const Teams = z.object({ id: z.number(), name: z.string() }).array();
const Users = z.object({ login: z.string() }).array();

export async function membersOf(api: Api, group: string, most: number): Promise<string[]> {
  const [org = "", team] = group.split("/");
  let path = `/orgs/${encodeURIComponent(org)}`;
  // Only its own people may ask this. Anybody can take a name that an organisation has given up, and show its members.
  const teams = await api.all(`${path}/teams`, Teams);
  if (team) {
    const found = teams.find(({ name }) => name.toLowerCase() === team);
    if (!found) throw new Refusal("not_found", `Gitea shows Drover no team ${group}. Check its name.`);
    path = `/teams/${found.id}`;
  }
  return (await api.all(`${path}/members`, Users, {}, most + 1)).map(({ login }) => login);
}
