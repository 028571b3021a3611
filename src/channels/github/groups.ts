// Who is in an organisation, or in a team with the teams below it.
import { z } from "zod";
import { Refusal } from "../../core/errors.ts";
import { repoPath } from "../forges/addresses.ts";
import type { Api } from "../forges/api.ts";
import { PageInfo } from "./mutations.ts";

const PAGE = "(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { login } }";
const OF_ORG = `query($org: String!, $after: String) { organization(login: $org) { members: membersWithRole${PAGE} } }`;
const OF_TEAM = `query($org: String!, $team: String!, $after: String) { organization(login: $org) { team(slug: $team) { members${PAGE} } } }`;

const Members = z.object({ pageInfo: PageInfo, nodes: z.object({ login: z.string() }).array() });
const Answer = z
  .object({ organization: z.object({ members: Members.optional(), team: z.object({ members: Members }).nullish() }) })
  .transform(({ organization }) => organization.members ?? organization.team?.members);

export async function membersOf(api: Api, group: string, repos: string[], most: number): Promise<string[]> {
  const [org, team] = group.split("/");
  const repo = repos.find((each) => each.startsWith(`${org}/`)) ?? repos[0];
  if (!repo) throw new Refusal("not_found", `Drover has no repository on GitHub. Add one of ${org}'s under \`repos\`.`);
  const logins: string[] = [];
  let after: string | null = null;
  do {
    const page: z.infer<typeof Answer> = await api.graphql(repoPath(repo), Answer, team ? OF_TEAM : OF_ORG, {
      org,
      team,
      after,
    });
    if (!page)
      throw new Refusal(
        "not_found",
        `GitHub shows Drover no team ${group}. Check its slug, and that Drover may read the organisation's members.`,
      );
    logins.push(...page.nodes.map(({ login }) => login));
    after = page.pageInfo.hasNextPage ? page.pageInfo.endCursor : null;
  } while (after && logins.length <= most);
  return logins;
}
